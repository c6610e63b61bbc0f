#pragma once

#include "gpucost/core/range.hpp"
#include "gpucost/core/verdict.hpp"
#include "gpucost/planner/request.hpp"
#include "gpucost/planner/search/best_layout.hpp"

namespace gpucost {

// A job on one rental in one layout.
struct Plan {
  Machine machine;
  Software software;
  Estimate estimate;
  bool fits = false;  // more likely than not
  double chance_of_fitting = 0;
  Range<Bytes> needed;
  Spread spread;
  double utilisation = 0;
  Range<TokenRate> rate;
  Range<Seconds> step;
  Bill bill;

  // The rest need a token count. Unpriced hardware is ranked as if a GPU-hour cost a dollar, and shown no
  // cost.
  Repeats repeats;  // which the times and costs count, and `training` and the bill do not
  Seconds training;
  Range<Seconds> time;
  Range<Dollars> cost;
  Seconds judged_time;  // at the goal's confidence
  Dollars judged_cost;

  [[nodiscard]] int gpus() const { return estimate.layout.all_gpus(); }
  [[nodiscard]] int nodes() const { return bill.rental().nodes; }
  [[nodiscard]] bool is_priced() const { return machine.offer.has_value(); }
  [[nodiscard]] bool is_timed() const { return training > Seconds{}; }

  [[nodiscard]] bool meets(const Goal& goal) const {
    return fits && (!goal.budget || !is_priced() || judged_cost <= *goal.budget) &&
           judged_time <= goal.time_allowed();
  }
};

Cluster cluster_of(const Machine& machine, int gpus);
Rental rental_of(const Machine& machine, int gpus);

Plan make_plan(const Request& request, Evaluator& evaluator, const Machine& machine, const Layout& layout);

// The best layout on this many of the machine's GPUs, fitting or not. Nothing if none is legal.
std::optional<Plan> plan_on(const Request& request, Evaluator& evaluator, const Machine& machine, int gpus);

// The plan's machine at each of a few doublings and halvings of the GPU count, where the job fits.
std::vector<Plan> scaling_of(const Inquiry& inquiry, const Plan& plan);

// Whether the plan fits and meets the goal. A budget cannot be judged without a price.
Verdict verdict_on(const Plan& plan, const Goal& goal);

}  // namespace gpucost
