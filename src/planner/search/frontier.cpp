#include "gpucost/planner/search/frontier.hpp"

#include <algorithm>

namespace gpucost {
namespace {

auto tie_break(const Plan& plan) {
  const Instance* instance = plan.machine.instance;
  return std::tuple(plan.judged_cost, plan.judged_time, plan.gpus(),
                    instance != nullptr ? instance->name : plan.machine.hardware.accelerator.name);
}

bool beats(const Plan& a, const Plan& b) {
  return a.time.expected <= b.time.expected && a.cost.expected <= b.cost.expected &&
         a.judged_time <= b.judged_time && a.judged_cost <= b.judged_cost && faster(a, b);
}

}  // namespace

bool faster(const Plan& a, const Plan& b) {
  if (a.time.expected != b.time.expected) return a.time.expected < b.time.expected;
  return a.cost.expected != b.cost.expected ? a.cost.expected < b.cost.expected : tie_break(a) < tie_break(b);
}

bool cheaper(const Plan& a, const Plan& b) {
  return a.cost.expected != b.cost.expected ? a.cost.expected < b.cost.expected : faster(a, b);
}

void Contenders::add(const Plan& plan) {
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

Seconds Contenders::longest_useful_training(const TrainingLimits& limits) const {
  Seconds longest = forever;
  Seconds to_beat = forever;  // the expected time of the rival that set it
  for (const Plan& rival : plans_) {
    const Seconds expected = std::max(rival.time.expected, limits.time_for(rival.cost.expected));
    const Seconds judged = std::max(rival.judged_time, limits.time_for(rival.judged_cost));
    // Any rival gives a true limit, so those that promise no tighter one are passed over.
    if (expected >= to_beat) continue;
    to_beat = expected;
    longest = std::min(longest, std::max(limits.expected(expected), limits.judged(judged)));
  }
  return longest;
}

std::vector<Plan> frontier_of(std::vector<Plan> plans) {
  std::ranges::sort(plans, cheaper);
  std::vector<Plan> frontier;
  for (const Plan& plan : plans) {
    if (frontier.empty() || plan.time.expected < frontier.back().time.expected) frontier.push_back(plan);
  }
  return frontier;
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
