#include "gpucost/planner/search/named_hardware.hpp"

#include <map>
#include <set>

#include "gpucost/core/prefer.hpp"
#include "gpucost/planner/search/layouts.hpp"

namespace gpucost {
namespace {

int gpus_on(const Machine& machine, const HardwareChoice& choice, const Pins& pins) {
  if (choice.gpus) return *choice.gpus;
  const double gpus = choice.means_whole_nodes() && machine.partition == nullptr
                          ? 1.0 * choice.nodes.value_or(machine.limits().min_nodes) * machine.gpus_per_node()
                          : pins.fewest_gpus();
  return static_cast<int>(std::min<double>(gpus, most_gpus + 1));
}

// Someone who asks for 4 GPUs means one machine with 4, not four machines with one, nor half of one with 8.
void keep_natural_sizes(std::vector<Placement>& found, bool count_is_given) {
  static constexpr int usual_node = 8;
  const auto misfit = [count_is_given](const Placement& each) {
    const int size = each.machine.gpus_per_node();
    const int nodes = (each.gpus + std::min(size, usual_node) - 1) / std::min(size, usual_node);
    if (!count_is_given) return std::pair(-std::min(size, usual_node), 0);
    return std::pair(nodes, each.machine.nodes_for(each.gpus) * size - each.gpus);
  };
  prefer(found, [](const Placement& each) { return each.machine.has_whole_gpus(); });
  std::map<std::string_view, std::pair<int, int>> least;
  for (const Placement& each : found) {
    auto& value = least.try_emplace(each.machine.hardware.accelerator.name, misfit(each)).first->second;
    value = std::min(value, misfit(each));
  }
  std::erase_if(found, [&](const Placement& each) {
    return misfit(each) != least[each.machine.hardware.accelerator.name];
  });
}

double cost_of(const Plan& plan, Dollars whole_job) {
  return plan.is_timed() ? whole_job.in(usd)
                         : (plan.bill.rental().price / plan.rate.expected).in(usd / token);
}

double overflow_of(const Plan& plan) {
  return plan.fits ? 0 : plan.estimate.memory.needed / plan.estimate.memory.capacity;
}

const Plan& cheapest_of(const std::vector<Plan>& plans) {
  return *std::ranges::min_element(plans, {}, [](const Plan& plan) {
    return std::tuple(overflow_of(plan), plan.chance_of_fitting < likely, cost_of(plan, plan.cost.expected));
  });
}

// The job may land on any of the GPUs, so one on which it never fits comes before the dearest.
const Plan& worst_of(const std::vector<Plan>& plans) {
  std::set<std::string_view> fitting;
  for (const Plan& plan : plans) {
    if (plan.fits) fitting.insert(plan.machine.hardware.accelerator.name);
  }
  return *std::ranges::min_element(plans, {}, [&](const Plan& plan) {
    return std::tuple(fitting.contains(plan.machine.hardware.accelerator.name), overflow_of(plan),
                      -cost_of(plan, plan.judged_cost));
  });
}

std::vector<Plan> plans_for(const Inquiry& inquiry, const std::vector<Placement>& found,
                            SearchEffort& effort) {
  std::vector<Plan> plans;
  std::map<std::string_view, Evaluator> evaluators;
  for (const auto& [machine, gpus] : found) {
    const Accelerator& accelerator = machine.hardware.accelerator;
    Evaluator& evaluator =
        evaluators
            .try_emplace(machine.has_whole_gpus() ? accelerator.name : machine.instance->name, inquiry.job,
                         accelerator, inquiry.grounds.pilots, *inquiry.grounds.constants)
            .first->second;
    // Offers of the same hardware share one layout search, unless it came down to the host's memory.
    const auto twin = std::ranges::find_if(plans, [&](const Plan& plan) {
      return plan.machine.hardware == machine.hardware && plan.gpus() == gpus &&
             plan.chance_of_fitting >= likely && plan.estimate.layout.offload == Offload::none;
    });
    const auto layout = twin != plans.end() ? twin->estimate.layout
                                            : best_layout(evaluator, cluster_of(machine, gpus), effort);
    if (layout) plans.push_back(make_plan(inquiry, evaluator, machine, *layout));
  }
  return plans;
}

}  // namespace

OrRefused<std::vector<Placement>> placements(const std::vector<Machine>& machines,
                                             const HardwareChoice& choice, const Pins& pins) {
  std::vector<Placement> found;
  for (const Machine& machine : machines) {
    const int gpus = gpus_on(machine, choice, pins);
    const bool nodes_agree = !choice.nodes || machine.nodes_for(gpus) == *choice.nodes;
    const bool holds_a_worker =
        machine.instance == nullptr || machine.gpus_sold() >= choice.gpus_per_worker.value_or(1);
    if (gpus <= most_gpus && nodes_agree && holds_a_worker && machine.can_supply(gpus))
      found.push_back({machine, gpus});
  }
  if (found.empty()) {
    return Refused{refusal::NotSoldInThatNumber{
        .largest = *std::ranges::max_element(machines, {}, &Machine::gpus_per_node),
        .by_nodes = choice.nodes.has_value()}};
  }
  if (!choice.instances.empty()) return found;
  // Nobody lands on a contract of weeks by leaving the instance unnamed, so it is not the worst case.
  if (choice.price.choice == PriceChoice::dearest)
    prefer(found, [](const Placement& each) { return each.machine.limits().min_term == Seconds{}; });
  keep_natural_sizes(found, choice.gpus || !choice.nodes);
  return found;
}

OrRefused<Plan> plan_on_named_hardware(Inquiry& inquiry, SearchEffort& effort) {
  const auto found = placements(inquiry.machines, inquiry.hardware, inquiry.job.pins);
  if (!found) return found.refused();
  const auto& [machine, gpus] = found->front();
  std::vector<Plan> plans = plans_for(inquiry, *found, effort);
  if (plans.empty() && raise_own_batch(inquiry, gpus)) plans = plans_for(inquiry, *found, effort);
  if (plans.empty())
    return Refused{why_no_layout(inquiry.grounds.evaluator(inquiry.job, machine.hardware.accelerator), gpus)};
  return inquiry.hardware.price.choice == PriceChoice::dearest ? worst_of(plans) : cheapest_of(plans);
}

}  // namespace gpucost
