#pragma once

#include <vector>

#include "gpucost/planner/plan.hpp"

namespace gpucost {

// Total orders, so that ties always fall the same way.
bool faster(const Plan& a, const Plan& b);
bool cheaper(const Plan& a, const Plan& b);
inline bool is_same(const Plan& a, const Plan& b) { return !faster(a, b) && !faster(b, a); }

// The longest training with which a plan on one rental could end by a time, or stay within a cost. A plan
// takes at least its training, start-up and upload, and costs at least the price of that time.
class TrainingLimits {
 public:
  // `least_risk` is the least factor by which the judged training time can exceed the expected one.
  TrainingLimits(const Bill& bill, double least_risk, bool is_priced);

  [[nodiscard]] Seconds expected(Seconds time) const;
  [[nodiscard]] Seconds expected(Dollars cost) const { return expected(time_for(cost)); }
  template <class Limit>
  [[nodiscard]] Seconds judged(Limit limit) const {
    return expected(limit) / least_risk_;
  }

  [[nodiscard]] Seconds time_for(Dollars cost) const {
    return cost < least_cost_ ? Seconds{} : cost / price();
  }
  [[nodiscard]] Price price() const { return bill_.rental().price; }
  [[nodiscard]] bool is_priced() const { return is_priced_; }

 private:
  const Bill& bill_;
  double least_risk_;
  bool is_priced_;
  Seconds fixed_;
  Dollars least_cost_;
};

// The plans that no other beats on both expected time and expected cost.
class Frontier {
 public:
  void add(const Plan& plan);
  [[nodiscard]] const std::vector<Plan>& plans() const { return plans_; }

  // The training time beyond which a plan is sure to be beaten.
  [[nodiscard]] Seconds longest_useful_training(const TrainingLimits& limits) const;

 private:
  std::vector<Plan> plans_;
};

// Cheapest first.
std::vector<Plan> frontier_of(const std::vector<Plan>& plans);

// Fastest within a budget; cheapest within a deadline; with neither, the least in cost and the value of its
// hours, of those that end within `patience` if any do.
bool is_better(const Plan& a, const Plan& b, const Goal& goal);
// The best of those that meet the goal.
std::optional<Plan> pick_from(const std::vector<Plan>& plans, const Goal& goal);

template <class Keep>
std::vector<Plan> those(const std::vector<Plan>& plans, Keep keep) {
  std::vector<Plan> kept;
  std::ranges::copy_if(plans, std::back_inserter(kept), keep);
  return kept;
}

template <class Key>
std::optional<Plan> least(const std::vector<Plan>& plans, Key key) {
  return plans.empty() ? std::nullopt : std::optional(*std::ranges::min_element(plans, {}, key));
}

}  // namespace gpucost
