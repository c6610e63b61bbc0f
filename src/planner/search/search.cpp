#include "gpucost/planner/search/search.hpp"

#include <bit>
#include <deque>
#include <map>
#include <numeric>

#include "gpucost/core/text.hpp"
#include "gpucost/planner/search/layouts.hpp"
#include "gpucost/planner/search/leader.hpp"

namespace gpucost {
namespace {

constexpr int highest_automatic_cap = 16384;

// Every count of nodes up to 16, then four for each doubling: 20, 24, 28, 32, 40...
int next_node_count(int nodes) {
  return nodes < 16 ? nodes + 1 : nodes + static_cast<int>(std::bit_floor(static_cast<unsigned>(nodes)) / 4);
}

// A machine, and the leaders that its plans compete with.
struct Entrant {
  const Machine* machine = nullptr;
  bool is_ported = false;
  std::vector<Leader*> leaders;
};

// Machines that differ only in price, host memory and terms of sale.
struct SameHardware {
  Evaluator* evaluator = nullptr;
  Payload payload;
  std::vector<Entrant> entrants;
  double least_risk = 1;  // see TrainingLimits
  double value = 0;       // peak FLOPs for a dollar, at the best of their prices

  [[nodiscard]] const Machine& first() const { return *entrants.front().machine; }
  [[nodiscard]] const Hardware& hardware() const { return first().hardware; }
};

// Of two machines with the same hardware, whether the first is cheaper on the same terms.
bool undersells(const Machine& a, const Machine& b) {
  return a.offer && b.offer && a.offer->price < b.offer->price && a.offer->pricing == b.offer->pricing &&
         a.cloud() == b.cloud() && a.host_memory() == b.host_memory() && a.limits() == b.limits() &&
         a.partition == b.partition && a.gpus_sold() == b.gpus_sold();
}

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

  // Adds the rentals of more than `above` and at most `cap` GPUs. Powers of two come first, as they mostly
  // win.
  void extend(int above, int cap) {
    for (const bool round_ones : {true, false}) {
      for (const SameHardware& group : groups_) {
        std::vector<int> sizes = counts(group, cap);
        if (!inquiry_.goal.deadline) std::ranges::reverse(sizes);
        for (const int gpus : sizes) {
          if (std::has_single_bit(static_cast<unsigned>(gpus)) == round_ones) visit(group, gpus, above, cap);
        }
      }
    }
  }

  // From now on only plans that may be picked, meet the goal and cost less than this are of use.
  void undercut(Dollars cost) { to_undercut_ = cost; }

  [[nodiscard]] const std::optional<Plan>& best_with_port() const { return ported_.plan(); }

  [[nodiscard]] std::vector<Plan> contenders() const {
    std::vector<const Plan*> all;
    for (const Plan& plan : frontier_.plans()) all.push_back(&plan);
    for (const auto& [name, leader] : leaders_) {
      if (const auto& plan = leader.plan()) all.push_back(&*plan);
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
      const Payload payload = payload_of(evaluator.setup().workload);
      const Bill bill(payload, rental_of(machine, 1), inquiry_.billing, openness_of(evaluator, 1));
      const Spread narrowest = bill.for_a_team(evaluator.narrowest_spread());
      group = groups_.insert(group, {.evaluator = &evaluator,
                                     .payload = payload,
                                     .least_risk = narrowest.factor(inquiry_.goal.confidence)});
    }
    if (!inquiry_.exhaustive) {
      if (std::ranges::any_of(group->entrants,
                              [&](const Entrant& each) { return undersells(*each.machine, machine); }))
        return;
      std::erase_if(group->entrants, [&](const Entrant& each) { return undersells(machine, *each.machine); });
    }
    group->entrants.push_back(entrant_of(machine));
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
    if (!group.evaluator->abilities().multi_gpu || group.first().partition != nullptr) return {1};
    std::vector<int> found;
    const bool own = group.first().instance == nullptr;
    for (int gpus = 1; gpus < size; ++gpus) {
      if (size % gpus == 0 && (own || cap < size || gpus == std::gcd(size, inquiry_.job.rows_per_update())))
        found.push_back(gpus);
    }
    for (int nodes = 1; nodes * size <= cap; nodes = next_node_count(nodes)) found.push_back(nodes * size);
    return found;
  }

  [[nodiscard]] bool is_wanted(const Entrant& entrant, int gpus, int above, int cap) const {
    const Machine& machine = *entrant.machine;
    const int nodes = machine.limits().rented(machine.nodes_for(gpus));
    const int rented = nodes > 1 ? nodes * machine.gpus_per_node() : gpus;
    return !(to_undercut_ && entrant.is_ported) && rented > above && rented <= cap &&
           machine.can_supply(gpus) && inquiry_.hardware.nodes.value_or(nodes) == nodes;
  }

  // The report shows the best of each cloud, of each GPU that it lists, on CUDA, and of all that need a port.
  Entrant entrant_of(const Machine& machine) {
    const Accelerator& gpu = machine.hardware.accelerator;
    if (!all_need_a_port_ && needs_port(inquiry_, gpu)) return {&machine, true, {&ported_}};
    Entrant entrant{&machine};
    const Goal& goal = inquiry_.goal;
    const auto enter = [&](std::string_view name, const Goal& its_goal, bool keeps_a_miss) {
      entrant.leaders.push_back(&leaders_.try_emplace(name, its_goal, keeps_a_miss).first->second);
    };
    enter("the pick", goal, true);
    if (machine.cloud() != nullptr) enter(machine.cloud()->name, goal, false);
    if (machine.runs_cuda()) enter("the best on CUDA", goal, false);
    if (is_always_listed(inquiry_, gpu)) enter(gpu.name, goal, true);
    if (!goal.budget) return entrant;
    Goal at_no_cost = goal;
    at_no_cost.budget = Dollars{};
    enter("the least budget that would do", at_no_cost, true);
    if (goal.deadline || goal.longest) enter("the fastest within the budget", {.budget = goal.budget}, false);
    return entrant;
  }

  void keep(const Entrant& entrant, const Plan& plan) {
    if (to_undercut_ && (plan.cost.expected >= *to_undercut_ || !plan.meets(inquiry_.goal))) return;
    if (!entrant.is_ported) frontier_.add(plan);
    for (Leader* leader : entrant.leaders) leader->add(plan);
  }

  // The longest step that would still make a contender.
  Seconds slowest_wanted(const SameHardware& group, const Entrant& entrant, int gpus) {
    if (inquiry_.exhaustive) return forever;
    const Evaluator& evaluator = *group.evaluator;
    const Machine& machine = *entrant.machine;
    const Bill bill(group.payload, rental_of(machine, gpus), inquiry_.billing, openness_of(evaluator, gpus));
    const TrainingLimits limits(bill, group.least_risk, machine.offer.has_value());
    Seconds training = entrant.is_ported ? Seconds{} : frontier_.longest_useful_training(limits);
    for (const Leader* leader : entrant.leaders)
      training = std::max(training, leader->longest_useful_training(limits));
    if (to_undercut_)
      training =
          std::min({training, limits.expected(*to_undercut_), limits.judged(inquiry_.goal.time_allowed())});
    return evaluator.before_overrides(training / steps_);
  }

  void visit(const SameHardware& group, int gpus, int above, int cap) {
    Evaluator& evaluator = *group.evaluator;
    if (gpus > cap || (!inquiry_.exhaustive && !may_have_a_mesh(evaluator, gpus))) return;
    std::vector<std::pair<const Entrant*, Seconds>> hopeful;
    LayoutQuery query{.slowest_wanted = {}, .exhaustive = inquiry_.exhaustive};
    for (const Entrant& entrant : group.entrants) {
      if (!is_wanted(entrant, gpus, above, cap)) continue;
      const Seconds wanted = slowest_wanted(group, entrant, gpus);
      if (!inquiry_.exhaustive && evaluator.least_step(group.hardware().topology, gpus) > wanted) continue;
      hopeful.emplace_back(&entrant, wanted);
      query.slowest_wanted = std::max(query.slowest_wanted, wanted);
    }
    if (hopeful.empty()) return;

    query.cluster = {group.hardware().topology, gpus};
    const bool host_matters = inquiry_.job.pins.offload.value_or(Offload::none) != Offload::none;
    const auto shared = host_matters ? std::nullopt : fastest_layout(evaluator, query, effort_);
    // Whoever can rent more than this would rent enough memory.
    const bool may_offload = gpus <= usual_max_gpus || inquiry_.hardware.gives_a_count();
    const bool offloads = !shared && may_offload && needs_offload(evaluator, query, effort_);
    for (const auto& [entrant, wanted] : hopeful) {
      const Machine* machine = entrant->machine;
      std::optional<Layout> layout = shared;
      query = {cluster_of(*machine, gpus), wanted, inquiry_.exhaustive};
      if (host_matters && (machine->host_memory() || machine->instance == nullptr)) {
        layout = fastest_layout(evaluator, query, effort_);
      } else if (offloads) {
        layout = fastest_with_offload(evaluator, query, effort_);
      }
      if (layout) keep(*entrant, make_plan(inquiry_, evaluator, *machine, *layout));
    }
  }

  const Inquiry& inquiry_;
  double steps_ = inquiry_.job.tokens().value_or(token) / inquiry_.job.tokens_per_step();
  bool all_need_a_port_;
  std::optional<Dollars> to_undercut_;
  std::deque<Evaluator> evaluators_;
  std::vector<SameHardware> groups_;
  Frontier frontier_;
  std::map<std::string_view, Leader> leaders_;
  Leader ported_{inquiry_.goal, false};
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
  result.best_with_port = search.best_with_port();
  result.effort = search.effort();
  return result;
}

}  // namespace gpucost
