#include "gpucost/planner/alternatives.hpp"

#include <map>

namespace gpucost {
namespace {

template <class Key>
auto grouped(const std::vector<Plan>& plans, Key key) {
  std::map<std::invoke_result_t<Key, const Plan&>, std::vector<Plan>> groups;
  for (const Plan& plan : plans) groups[key(plan)].push_back(plan);
  return groups;
}

GpuOption option_of(std::string_view gpu, const std::vector<Plan>& plans, const Goal& goal) {
  Leader leader(goal, true);
  for (const Plan& plan : plans) leader.add(plan);
  return {gpu, leader.standing(), leader.plan()};
}

// The search keeps a GPU's own best only if it is always listed. Another is here if it leads in some cloud.
std::vector<GpuOption> by_gpu(const SearchResult& search, const Inquiry& inquiry,
                              const std::vector<Plan>& leaders) {
  const auto gpu_of = [](const Plan& plan) { return plan.machine.hardware.accelerator.name; };
  auto groups = grouped(leaders, gpu_of);
  auto all = grouped(search.contenders, gpu_of);
  for (const Machine& machine : inquiry.machines) {
    const Accelerator& gpu = machine.hardware.accelerator;
    if (auto plans = all.extract(gpu.name); is_always_listed(inquiry, gpu)) {
      std::vector<Plan>& listed = groups[gpu.name];
      if (plans) listed = std::move(plans.mapped());
    }
  }
  std::vector<GpuOption> options;
  options.reserve(groups.size());
  for (const auto& [gpu, plans] : groups) options.push_back(option_of(gpu, plans, inquiry.goal));
  std::ranges::stable_sort(options, [&](const GpuOption& a, const GpuOption& b) {
    if (a.standing != b.standing || !a.plan || !b.plan) return a.standing < b.standing;
    return is_better(*a.plan, *b.plan, inquiry.goal);
  });
  return options;
}

std::vector<Plan> ties_with(const Plan& pick, const std::vector<Plan>& plans, const Goal& goal) {
  return those(plans, [&](const Plan& plan) {
    const bool is_pick = plan.machine.is_like(pick.machine);
    const bool as_cheap = plan.cost.expected <= (1 + tie_margin) * pick.cost.expected;
    const bool as_fast = plan.time.expected <= (1 + tie_margin) * pick.time.expected;
    return !is_pick && plan.meets(goal) && (goal.deadline ? as_cheap : as_fast && (goal.budget || as_cheap));
  });
}

std::optional<Plan> far_cheaper_than(const Plan& pick, const std::vector<Plan>& plans, const Goal& goal) {
  constexpr double far_less = 0.75;
  if (!goal.budget || goal.deadline) return std::nullopt;
  const auto value = pick_from(those(plans, [&](const Plan& plan) { return plan.meets(goal); }),
                               {.hour_value = goal.hour_value});
  return value && value->cost.expected <= far_less * pick.cost.expected ? value : std::nullopt;
}

}  // namespace

Alternatives alternatives_in(const SearchResult& search, const Inquiry& inquiry) {
  const Goal& goal = inquiry.goal;
  const std::vector<Plan>& all = search.contenders;
  Alternatives found{.best_with_port = search.best_with_port};
  for (const auto& [cloud, plans] : grouped(all, [](const Plan& plan) { return plan.machine.cloud(); })) {
    if (const auto best = pick_from(plans, goal)) found.best_of_each_cloud.push_back(*best);
  }
  std::ranges::sort(found.best_of_each_cloud,
                    [&](const Plan& a, const Plan& b) { return is_better(a, b, goal); });
  found.by_gpu = by_gpu(search, inquiry, found.best_of_each_cloud);
  if (!search.pick) return found;
  found.ties = ties_with(*search.pick, all, goal);
  std::ranges::sort(found.ties, cheaper);
  found.best_value = far_cheaper_than(*search.pick, all, goal);
  if (!search.pick->machine.runs_cuda())
    found.best_on_nvidia =
        pick_from(those(all, [](const Plan& plan) { return plan.machine.runs_cuda(); }), goal);
  return found;
}

}  // namespace gpucost
