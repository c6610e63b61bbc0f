#include "gpucost/planner/search/leader.hpp"

namespace gpucost {

bool Leader::is_ahead(const Plan& plan, const Plan& leader) const {
  if (standing_ == Standing::qualifies) return is_better(plan, leader, goal_);
  const auto miss = [&](const Plan& each) {
    return standing_ == Standing::too_slow ? each.judged_time.in(second) : each.judged_cost.in(usd);
  };
  return miss(plan) != miss(leader) ? miss(plan) < miss(leader) : cheaper(plan, leader);
}

void Leader::add(const Plan& plan) {
  Standing standing = plan.meets(goal_.at_any_cost()) ? Standing::over_budget : Standing::too_slow;
  if (plan.meets(goal_)) standing = Standing::qualifies;
  if (standing > standing_ || (standing != Standing::qualifies && !keeps_a_miss_)) return;
  if (plan_ && standing == standing_ && !is_ahead(plan, *plan_)) return;
  plan_ = plan;
  standing_ = standing;
}

Seconds Leader::longest_useful_training(const TrainingLimits& limits) const {
  if (keeps_a_miss_ && standing_ == Standing::too_slow)
    return plan_ ? limits.judged(plan_->judged_time) : forever;
  const Seconds in_time = limits.judged(goal_.time_allowed());
  if (plan_ && standing_ == Standing::over_budget)
    return std::min(in_time, limits.judged(plan_->judged_cost));
  const bool has_budget = goal_.budget && limits.is_priced();
  const Seconds qualifying = has_budget ? std::min(in_time, limits.judged(*goal_.budget)) : in_time;
  if (!plan_) return qualifying;
  if (goal_.deadline) return std::min(qualifying, limits.expected(plan_->cost.expected));
  if (has_budget) return std::min(qualifying, limits.expected(plan_->time.expected));
  const Seconds as_good =
      (plan_->cost.expected + goal_.hour_value * plan_->time.expected) / (limits.price() + goal_.hour_value);
  return std::min(qualifying, limits.expected(plan_->time.expected > patience ? std::max(as_good, patience)
                                                                              : std::min(as_good, patience)));
}

}  // namespace gpucost
