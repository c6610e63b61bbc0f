#include "gpucost/planner/search/search.hpp"

#include <bit>
#include <deque>
#include <map>
#include <numeric>

#include "gpucost/core/text.hpp"

namespace gpucost {
namespace {

constexpr int highest_automatic_cap = 16384;

// Every count of nodes up to 16, then four for each doubling: 20, 24, 28, 32, 40...
int next_node_count(int nodes) {
  return nodes < 16 ? nodes + 1 : nodes + static_cast<int>(std::bit_floor(static_cast<unsigned>(nodes)) / 4);
}

// Machines that differ only in price, host memory and terms of sale.
struct SameHardware {
  Evaluator* evaluator = nullptr;
  Payload payload;
  std::vector<const Machine*> machines;
  double value = 0;  // peak FLOPs for a dollar, at the best of their prices

  [[nodiscard]] const Hardware& hardware() const { return machines.front()->hardware; }
};

class Search {
 public:
  explicit Search(const Inquiry& inquiry)
      : inquiry_(inquiry),
        all_need_a_port_(std::ranges::all_of(inquiry.machines, [&](const Machine& machine) {
          return needs_port(inquiry, machine.hardware.accelerator);
        })) {
    for (const Machine& machine : inquiry.machines) add(machine);
    // Good plans found early prune the most.
    std::ranges::stable_sort(groups_, std::greater{}, &SameHardware::value);
  }

  // Adds the rentals of more than `above` and at most `cap` GPUs.
  void extend(int above, int cap) {
    for (const SameHardware& group : groups_) {
      for (const int gpus : counts(group, cap)) visit(group, gpus, above, cap);
    }
  }

  // From now on only plans that may be picked, meet the goal and cost less than this are of use.
  void undercut(Dollars cost) { to_undercut_ = cost; }

  [[nodiscard]] std::vector<Plan> contenders(bool ported = false) const {
    std::vector<const Plan*> all;
    for (const auto& [key, lane] : lanes_) {
      if (key.second != ported) continue;
      for (const Plan& plan : lane.plans()) all.push_back(&plan);
    }
    std::ranges::sort(all, [](const Plan* a, const Plan* b) { return cheaper(*a, *b); });
    std::vector<Plan> plans;
    for (const Plan* plan : all) {
      if (plans.empty() || !is_same(plans.back(), *plan)) plans.push_back(*plan);
    }
    return plans;
  }
  [[nodiscard]] SearchEffort effort() const { return effort_; }

 private:
  void add(const Machine& machine) {
    const Accelerator& accelerator = machine.hardware.accelerator;
    auto group = std::ranges::find(groups_, machine.hardware, &SameHardware::hardware);
    if (group == groups_.end()) {
      const auto known = std::ranges::find(
          evaluators_, accelerator,
          [](const Evaluator& each) -> const Accelerator& { return each.setup().accelerator; });
      Evaluator& evaluator =
          known != evaluators_.end()
              ? *known
              : evaluators_.emplace_back(inquiry_.job, accelerator, inquiry_.grounds.pilots,
                                         *inquiry_.grounds.constants);
      group =
          groups_.insert(group, {.evaluator = &evaluator, .payload = payload_of(evaluator.setup().workload)});
    }
    group->machines.push_back(&machine);
    const int gpus = machine.gpus_per_node();
    group->value = std::max(
        group->value, (gpus * accelerator.peak_16_bit() / rental_of(machine, gpus).price).in(flop / usd));
  }

  // Whole nodes, and part of one where the batch cannot fill it or the hardware is the user's own.
  [[nodiscard]] std::vector<int> counts(const SameHardware& group, int cap) const {
    const int size = group.hardware().topology.gpus_per_node;
    if (inquiry_.hardware.gpus) return {*inquiry_.hardware.gpus};
    if (inquiry_.hardware.nodes)
      return {static_cast<int>(std::min<double>(1.0 * *inquiry_.hardware.nodes * size, most_gpus + 1))};
    if (!group.evaluator->abilities().multi_gpu || group.machines.front()->partition != nullptr) return {1};
    std::vector<int> found;
    const bool own = group.machines.front()->instance == nullptr;
    for (int gpus = 1; gpus < size; ++gpus) {
      if (size % gpus == 0 && (own || cap < size || gpus == std::gcd(size, inquiry_.job.rows_per_update())))
        found.push_back(gpus);
    }
    for (int nodes = 1; nodes * size <= cap; nodes = next_node_count(nodes)) found.push_back(nodes * size);
    return found;
  }

  [[nodiscard]] bool is_wanted(const Machine& machine, int gpus, int above, int cap) const {
    const int nodes = machine.limits().rented(machine.nodes_for(gpus));
    const int rented = nodes > 1 ? nodes * machine.gpus_per_node() : gpus;
    return !(to_undercut_ && is_ported(machine)) && rented > above && rented <= cap &&
           machine.can_supply(gpus) && inquiry_.hardware.nodes.value_or(nodes) == nodes;
  }

  [[nodiscard]] bool is_ported(const Machine& machine) const {
    return !all_need_a_port_ && needs_port(inquiry_, machine.hardware.accelerator);
  }

  // The report shows the best of each cloud, of each GPU that it lists, and of all that need a port.
  std::array<Contenders*, 2> lanes(const Machine& machine) {
    if (is_ported(machine)) return {&lanes_[{"", true}], nullptr};
    const Accelerator& gpu = machine.hardware.accelerator;
    return {&lanes_[{machine.cloud() != nullptr ? machine.cloud()->name : "", false}],
            is_always_listed(inquiry_, gpu) ? &lanes_[{gpu.name, false}] : nullptr};
  }

  void keep(const Plan& plan) {
    if (to_undercut_ && (plan.cost.expected >= *to_undercut_ || !plan.meets(inquiry_.goal))) return;
    for (Contenders* lane : lanes(plan.machine)) {
      if (lane != nullptr) lane->add(plan);
    }
  }

  // The longest step that would still make a contender.
  Seconds slowest_wanted(Evaluator& evaluator, const Payload& payload, const Machine& machine, int gpus) {
    if (inquiry_.exhaustive) return forever;
    const Job& job = inquiry_.job;
    const Bill bill(payload, rental_of(machine, gpus), inquiry_.billing, openness_of(evaluator, gpus));
    const double least_risk = evaluator.narrowest_spread().factor(inquiry_.goal.confidence);
    Seconds training;
    for (const Contenders* lane : lanes(machine)) {
      if (lane != nullptr) training = std::max(training, lane->longest_useful_training(bill, least_risk));
    }
    if (to_undercut_)
      training = std::min(training, bill.most_training(*to_undercut_ / bill.rental().price - bill.startup()));
    return evaluator.before_overrides(training * (job.tokens_per_step() / job.tokens().value_or(token)));
  }

  void visit(const SameHardware& group, int gpus, int above, int cap) {
    Evaluator& evaluator = *group.evaluator;
    std::vector<std::pair<const Machine*, Seconds>> hopeful;
    LayoutQuery query{.slowest_wanted = {}, .exhaustive = inquiry_.exhaustive};
    for (const Machine* machine : group.machines) {
      if (!is_wanted(*machine, gpus, above, cap)) continue;
      const Seconds wanted = slowest_wanted(evaluator, group.payload, *machine, gpus);
      if (evaluator.least_step(gpus) > wanted) continue;
      hopeful.emplace_back(machine, wanted);
      query.slowest_wanted = std::max(query.slowest_wanted, wanted);
    }
    if (hopeful.empty()) return;

    query.cluster = {group.hardware().topology, gpus};
    const bool host_matters = inquiry_.job.pins.offload.value_or(Offload::none) != Offload::none;
    const auto shared = host_matters ? std::nullopt : fastest_layout(evaluator, query, effort_);
    const bool offloads = !shared && needs_offload(evaluator, query, effort_);
    for (const auto& [machine, wanted] : hopeful) {
      std::optional<Layout> layout = shared;
      query = {cluster_of(*machine, gpus), wanted, inquiry_.exhaustive};
      if (host_matters && (machine->host_memory() || machine->instance == nullptr)) {
        layout = fastest_layout(evaluator, query, effort_);
      } else if (offloads) {
        layout = fastest_with_offload(evaluator, query, effort_);
      }
      if (layout) keep(make_plan(inquiry_, evaluator, *machine, *layout));
    }
  }

  const Inquiry& inquiry_;
  bool all_need_a_port_;
  std::optional<Dollars> to_undercut_;
  std::deque<Evaluator> evaluators_;
  std::vector<SameHardware> groups_;
  std::map<std::pair<std::string_view, bool>, Contenders> lanes_;
  SearchEffort effort_;
};

bool is_fast_enough(const std::vector<Plan>& plans, const Goal& goal) {
  return std::ranges::any_of(plans, [&](const Plan& plan) {
    return plan.meets(goal.at_any_cost()) && (goal.deadline || plan.time.expected <= patience);
  });
}

// A tighter deadline would have raised the cap, so a looser one has to see any cheaper plan above it.
void look_for_cheaper_above_cap(Search& search, SearchResult& result, const Goal& goal) {
  const auto rival = result.pick ? std::optional(result.pick->cost.expected) : goal.budget;
  if (!rival) return;
  search.undercut(*rival);
  search.extend(result.max_gpus, highest_automatic_cap);
  result.contenders = search.contenders();
  result.pick = pick_from(result.contenders, goal);
  while (result.pick && result.pick->gpus() > result.max_gpus) result.max_gpus *= 2;
}

}  // namespace

// An Arm host lacks many of the wheels that fine-tuning relies on. Pretraining stacks come in containers.
bool needs_port(const Request& request, const Accelerator& accelerator) {
  if (request.hardware.names_hardware() || request.hardware.vendor.value_or(Vendor::nvidia) != Vendor::nvidia)
    return false;
  if (accelerator.runs_cuda()) return accelerator.arm_host && request.job.fine_tunes;
  const SoftwareChoice& software = request.job.software;
  return software.trainer == nullptr ||
         !software.trainer->required_on.has(accelerator.generation->stack, software.year);
}

bool is_always_listed(const Request& request, const Accelerator& accelerator) {
  return request.hardware.names_hardware() || is_one_of(accelerator.name, "a100-80gb h100 h200 b200");
}

SearchResult search(const Inquiry& inquiry) {
  const bool count_is_given = inquiry.hardware.gives_a_count();
  SearchResult result{.max_gpus = inquiry.max_gpus.value_or(count_is_given ? most_gpus : usual_max_gpus)};
  Search search(inquiry);
  search.extend(0, result.max_gpus);
  result.contenders = search.contenders();
  while (!inquiry.max_gpus && result.max_gpus < highest_automatic_cap &&
         !is_fast_enough(result.contenders, inquiry.goal)) {
    search.extend(result.max_gpus, 2 * result.max_gpus);
    result.max_gpus *= 2;
    result.contenders = search.contenders();
  }
  result.pick = pick_from(result.contenders, inquiry.goal);
  if (inquiry.goal.deadline && !inquiry.max_gpus && !count_is_given)
    look_for_cheaper_above_cap(search, result, inquiry.goal);
  result.ported = search.contenders(true);
  result.effort = search.effort();
  return result;
}

}  // namespace gpucost
