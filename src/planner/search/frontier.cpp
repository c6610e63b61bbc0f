#include "gpucost/planner/search/frontier.hpp"

#include <algorithm>

namespace gpucost {
namespace {

auto tie_break(const Plan& plan) {
  const Instance* instance = plan.machine.instance;
  return std::tuple(plan.judged_cost, plan.judged_time, plan.gpus(),
                    instance != nullptr ? instance->name : plan.machine.hardware.accelerator.name);
}

bool beats(const Plan& a, const Plan& b) { return a.cost.expected <= b.cost.expected && faster(a, b); }

}  // namespace

bool faster(const Plan& a, const Plan& b) {
  if (a.time.expected != b.time.expected) return a.time.expected < b.time.expected;
  return a.cost.expected != b.cost.expected ? a.cost.expected < b.cost.expected : tie_break(a) < tie_break(b);
}

bool cheaper(const Plan& a, const Plan& b) {
  return a.cost.expected != b.cost.expected ? a.cost.expected < b.cost.expected : faster(a, b);
}

void Frontier::add(const Plan& plan) {
  if (std::ranges::any_of(plans_, [&](const Plan& other) { return beats(other, plan); })) return;
  std::erase_if(plans_, [&](const Plan& other) { return beats(plan, other); });
  plans_.push_back(plan);
}

TrainingLimits::TrainingLimits(const Bill& bill, double least_risk, bool is_priced)
    : bill_(bill),
      least_risk_(least_risk),
      is_priced_(is_priced),
      fixed_(bill.startup() + bill.upload()),
      least_cost_(bill.cost(fixed_)) {}

Seconds TrainingLimits::expected(Seconds time) const {
  constexpr double margin = 1 + 1e-9;
  return time == forever ? forever : bill_.most_training(margin * time - fixed_);
}

Seconds Frontier::longest_useful_training(const TrainingLimits& limits) const {
  Seconds longest = forever;
  for (const Plan& rival : plans_)
    longest = std::min(longest, std::max(rival.time.expected, limits.time_for(rival.cost.expected)));
  return limits.expected(longest);
}

std::vector<Plan> frontier_of(const std::vector<Plan>& plans) {
  Frontier frontier;
  for (const Plan& plan : plans) frontier.add(plan);
  std::vector<Plan> sorted = frontier.plans();
  std::ranges::sort(sorted, cheaper);
  return sorted;
}

bool is_better(const Plan& a, const Plan& b, const Goal& goal) {
  if (goal.deadline) return cheaper(a, b);
  const auto weighed = [&goal](const Plan& plan) {
    return std::pair(plan.time.expected > patience,
                     plan.cost.expected + goal.hour_value * plan.time.expected);
  };
  return (goal.budget && a.is_priced()) || weighed(a) == weighed(b) ? faster(a, b) : weighed(a) < weighed(b);
}

std::optional<Plan> pick_from(const std::vector<Plan>& plans, const Goal& goal) {
  const Plan* pick = nullptr;
  for (const Plan& plan : plans) {
    if (plan.meets(goal) && (pick == nullptr || is_better(plan, *pick, goal))) pick = &plan;
  }
  return pick != nullptr ? std::optional(*pick) : std::nullopt;
}

}  // namespace gpucost
