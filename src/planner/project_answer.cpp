#include "gpucost/planner/project_answer.hpp"

#include <cmath>
#include <map>
#include <tuple>

#include "gpucost/planner/billing/allowances.hpp"

namespace gpucost {
namespace {

// Jobs of one model, method, trainer and GPU err together. Other jobs share a part of their error: the team's
// software, its network and its habits.
template <class T>
class Sum {
 public:
  void add(const EstimateAnswer& job, T expected, T other) {
    const Job& asked = job.request.job;
    expected_ += expected;
    deviations_[{asked.model->shape, asked.method, job.plan.software.trainer,
                 job.plan.machine.hardware.accelerator.name}] += other - expected;
  }

  [[nodiscard]] T expected() const { return expected_; }

  // The sum at the quantile that each `other` was at.
  [[nodiscard]] T other() const {
    const double shared = allowance(Allowance::shared_error);
    double sum = 0;
    double squares = 0;
    for (const auto& [kind, deviation] : deviations_) {
      sum += deviation.in(T::base_unit());
      squares += std::pow(deviation.in(T::base_unit()), 2);
    }
    return expected_ +
           std::copysign(std::sqrt(shared * sum * sum + (1 - shared) * squares), sum) * T::base_unit();
  }

 private:
  T expected_;
  std::map<std::tuple<std::string_view, Method, const Trainer*, std::string_view>, T> deviations_;
};

template <class T, class RangeOf>
Range<T> total_of(const std::vector<const EstimateAnswer*>& jobs, RangeOf range_of) {
  Sum<T> low;
  Sum<T> high;
  for (const EstimateAnswer* job : jobs) {
    const Range<T> range = range_of(job->plan);
    low.add(*job, range.expected, range.low);
    high.add(*job, range.expected, range.high);
  }
  return {low.other(), low.expected(), high.other()};
}

}  // namespace

Range<Seconds> gpu_time_of(const Plan& plan) {
  const double at_once = plan.gpus() * plan.repeats.runs / plan.repeats.rounds;
  return {at_once * plan.time.low, at_once * plan.time.expected, at_once * plan.time.high};
}

OrRefused<ProjectAnswer> answer_to(const ProjectQuery& query, const Knowledge& knowledge) {
  ProjectAnswer answer;
  answer.jobs.resize(query.jobs.size());
  std::vector<const EstimateAnswer*> timed;
  std::vector<const EstimateAnswer*> priced;
  bool any_fails = false;
  bool any_is_unjudged = false;
  for (std::size_t i = 0; i < query.jobs.size(); ++i) {
    if (query.jobs[i].alternatives.empty()) continue;
    auto found = answer_to(query.jobs[i], knowledge);
    if (!found) return Refused{found.refused().why, found.refused().alternative, i};
    const EstimateAnswer& job = answer.jobs[i].emplace(std::move(*found));
    timed.push_back(&job);
    if (job.plan.is_priced()) priced.push_back(&job);
    any_fails = any_fails || job.verdict == Verdict::no;
    any_is_unjudged = any_is_unjudged || job.verdict == Verdict::cannot_tell;
  }
  answer.has_every_time = timed.size() == query.jobs.size();
  answer.has_every_cost = priced.size() == query.jobs.size();
  answer.gpu_time = total_of<Seconds>(timed, gpu_time_of);
  answer.cost = total_of<Dollars>(priced, std::mem_fn(&Plan::cost));
  answer.judged_cost = total_of<Dollars>(priced, [&](const Plan& plan) {
                         const Dollars judged =
                             plan.repeats.runs * plan.bill.cost(plan.bill.wall_time(
                                                     plan.training, plan.spread, query.confidence));
                         return Range<Dollars>{judged, plan.cost.expected, judged};
                       }).high;
  answer.is_over_budget = query.budget && answer.judged_cost > *query.budget;
  if (any_is_unjudged || !answer.has_every_time || (query.budget && !answer.has_every_cost))
    answer.verdict = Verdict::cannot_tell;
  if (any_fails || answer.is_over_budget) answer.verdict = Verdict::no;
  return answer;
}

}  // namespace gpucost
