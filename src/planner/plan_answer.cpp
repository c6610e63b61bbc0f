#include "gpucost/core/bisect.hpp"

#include "gpucost/planner/search/layouts.hpp"
#include "gpucost/planner/search/named_hardware.hpp"

namespace gpucost {
namespace {

// A batch that cannot be split further caps the GPUs. A larger one learns from the same tokens in fewer
// steps.
void look_beyond_batch(PlanAnswer& answer, const Inquiry& inquiry, const Plan& plan) {
  constexpr int growth = 4;
  constexpr int most_growth = 64;
  constexpr double clearly_faster = 1.5;
  const Job& job = inquiry.job;
  const bool is_spent =
      2.0 * plan.estimate.layout.dp * job.pins.micro_batch.value_or(1) > job.rows_per_update();
  const bool matters = inquiry.batch == BatchOrigin::given || !answer.search.pick;
  if (!is_spent || !matters || inquiry.hardware.gives_a_count() || job.global_batch > most_gpus ||
      job.steps() < growth)
    return;
  Inquiry larger = inquiry;
  larger.job.amount = {.tokens = job.tokens(), .error = job.amount.error};

  std::erase_if(larger.machines, [&](const Machine& each) {
    return each.hardware.accelerator.name != plan.machine.hardware.accelerator.name;
  });
  std::optional<Plan> better;
  while (!better &&
         larger.job.global_batch / job.global_batch < (answer.search.pick ? growth : most_growth)) {
    larger.job.global_batch *= growth;
    better = search(larger).pick;
  }
  if (!better || better->gpus() <= plan.gpus()) return;
  const bool gains = inquiry.goal.deadline ? clearly_faster * better->cost.expected < plan.cost.expected
                                           : clearly_faster * better->time.expected < plan.time.expected;
  if (gains || !answer.search.pick)
    answer.caveats.emplace_back(caveat::BatchHoldsBack{
        .batch = job.global_batch, .larger = larger.job.global_batch, .beyond = *better});
}

void look_beyond_cap(PlanAnswer& answer, const Inquiry& inquiry, const Plan& pick) {
  const int more = 2 * pick.gpus();
  if (inquiry.hardware.gives_a_count() || inquiry.goal.deadline || more <= answer.search.max_gpus ||
      !pick.machine.can_supply(more)) {
    return;
  }
  Evaluator evaluator = inquiry.grounds.evaluator(inquiry.job, pick.machine.hardware.accelerator);
  const auto plan =
      evaluator.abilities().multi_gpu ? plan_on(inquiry, evaluator, pick.machine, more) : std::nullopt;
  if (!plan || plan->time.expected * (1 + tie_margin) > pick.time.expected) return;
  std::vector<Plan> plans = answer.frontier;
  plans.push_back(*plan);
  if (const auto better = pick_from(plans, inquiry.goal); !better || better->gpus() != more) return;
  answer.beyond_cap = plan;
  answer.caveats.emplace_back(caveat::CapHoldsBack{.cap = answer.search.max_gpus, .beyond = *plan});
}

void find_what_would_do(PlanAnswer& answer) {
  const Goal& goal = answer.request.goal;
  const auto meeting = [&](const Goal& looser) {
    return those(answer.search.contenders, [&](const Plan& plan) { return plan.meets(looser); });
  };
  const bool is_timed = goal.deadline || goal.longest;
  if (goal.budget) answer.with_more_budget = least(meeting(goal.at_any_cost()), &Plan::judged_cost);
  if (is_timed) answer.with_more_time = least(meeting({.budget = goal.budget}), &Plan::judged_time);
  if (answer.with_more_budget || answer.with_more_time || !goal.budget || !is_timed) return;
  answer.with_more_budget = answer.with_more_time = least(answer.search.contenders, &Plan::judged_time);
}

// A search that found no candidate at all is refused with the arithmetic that fails.
OrRefused<SearchResult> search_or_refuse(Inquiry& inquiry) {
  const HardwareChoice& hardware = inquiry.hardware;
  if (hardware.gives_a_count()) {
    if (const auto sold = placements(inquiry.machines, hardware, inquiry.job.pins); !sold)
      return sold.refused();
  }
  SearchResult result = search(inquiry);
  if (result.effort.candidates == 0 && hardware.gpus && raise_own_batch(inquiry, *hardware.gpus))
    result = search(inquiry);
  if (result.effort.candidates > 0) return result;
  const Machine& machine = inquiry.machines.front();
  Evaluator evaluator = inquiry.grounds.evaluator(inquiry.job, machine.hardware.accelerator);
  const int gpus =
      hardware.gpus.value_or(hardware.nodes ? *hardware.nodes * machine.gpus_per_node() : result.max_gpus);
  if (!has_a_mesh(evaluator, cluster_of(machine, gpus))) return Refused{why_no_layout(evaluator, gpus)};
  return result;
}

OrRefused<PlanAnswer> plan_for(const Request& request, const Grounds& grounds, std::optional<Target> target) {
  auto inquiry = open_inquiry(request, grounds);
  if (!inquiry) return inquiry.refused();
  if (target) keep_launchable(*target, *inquiry);
  if (inquiry->machines.empty()) return Refused{refusal::NothingToLaunch{}};
  auto result = search_or_refuse(*inquiry);
  if (!result) return result.refused();

  PlanAnswer answer{
      .request = static_cast<const Request&>(*inquiry), .search = std::move(*result), .verdict = Verdict::no};
  answer.frontier = frontier_of(answer.search.contenders);
  answer.others = alternatives_in(answer.search, *inquiry);
  if (const auto& pick = answer.search.pick) {
    answer.verdict = verdict_on(*pick, request.goal);
    if (const std::vector<Plan>& ties = answer.others.ties; !ties.empty()) {
      const bool saves = ties.front().cost.expected < (1 - 2 * tie_margin) * pick->cost.expected;
      answer.caveats.emplace_back(
          caveat::Tie{.plans = ties.size(),
                      .margin = tie_margin,
                      .cheapest = saves ? std::optional(ties.front()) : std::nullopt});
    }
    look_beyond_cap(answer, *inquiry, *pick);
  } else {
    find_what_would_do(answer);
    if (answer.with_more_budget) answer.savings = savings_for(*inquiry, *answer.with_more_budget);
  }
  if (const auto& shown = answer.shown()) {
    look_beyond_batch(answer, *inquiry, *shown);
    answer.outlook = outlook_of(*inquiry, *shown);
    add_plan_caveats(answer.caveats, *inquiry, *shown, answer.outlook);
  }
  return answer;
}

// The first answer stands in where none has a pick.
PlanAnswer& best_of(std::vector<PlanAnswer>& answers) {
  std::vector<Plan> picks;
  for (const PlanAnswer& answer : answers) {
    if (answer.search.pick) picks.push_back(*answer.search.pick);
  }
  const auto best = pick_from(picks, answers.front().request.goal);
  return *std::ranges::max_element(answers, {}, [&](const PlanAnswer& answer) {
    return best && answer.search.pick && is_same(*best, *answer.search.pick);
  });
}

// Says so if the launch file's limits led to another plan than `plan` alone would pick.
void compare_with_unheld(PlanAnswer& answer, const Plan& pick, const PlanQuery& query,
                         const Knowledge& knowledge) {
  const auto unheld = answer_to(PlanQuery{.alternatives = query.unheld}, knowledge);
  if (!unheld || !unheld->search.pick) return;
  const Plan& free = *unheld->search.pick;
  constexpr double same_time = 0.01;
  if (!free.machine.is_like(pick.machine) || free.estimate.layout != pick.estimate.layout ||
      std::abs(free.time.expected / pick.time.expected - 1) > same_time)
    answer.unheld_pick = free;
}

}  // namespace

double affordable_growth(const PlanAnswer& answer, Seconds longest) {
  constexpr double widest_log = 50;
  const Goal& goal = answer.request.goal;
  const Seconds limit = goal.time_allowed();
  double most = 0;
  for (const Plan& plan : answer.search.contenders) {
    const auto affords = [&](double log_growth) {
      const Seconds training = std::exp(log_growth) * plan.training;
      const Seconds judged = plan.bill.wall_time(training, plan.spread, goal.confidence);
      return judged <= limit && plan.bill.cost(judged) <= goal.budget &&
             plan.bill.timeline(training).total() <= longest;
    };
    const double least_log = most > 0 ? std::log(most) : -widest_log;
    if (plan.is_priced() && affords(least_log)) most = std::exp(last_where(least_log, widest_log, affords));
  }
  return most;
}

OrRefused<CompareAnswer> answer_to(const CompareQuery& query, const Knowledge& knowledge) {
  CompareAnswer comparison;
  const Plan* best = nullptr;
  for (const PlanQuery& row : query.rows) comparison.rows.push_back(answer_to(row, knowledge));
  if (std::ranges::none_of(comparison.rows, [](const auto& row) { return static_cast<bool>(row); }))
    return comparison.rows.front().refused();
  for (std::size_t i = 0; i < comparison.rows.size(); ++i) {
    const auto& row = comparison.rows[i];
    if (!row || row->verdict != Verdict::yes) continue;
    const Plan& pick = row->search.pick.value();
    const bool wins =
        best == nullptr || (pick.is_priced() == best->is_priced() ? is_better(pick, *best, row->request.goal)
                                                                  : pick.is_priced());
    if (!wins) continue;
    best = &pick;
    comparison.best = i;
  }
  return comparison;
}

OrRefused<PlanAnswer> answer_to(const PlanQuery& query, const Knowledge& knowledge) {
  std::vector<PlanAnswer> answers;
  for (std::size_t i = 0; i < query.alternatives.size(); ++i) {
    auto found = plan_for(query.alternatives[i], knowledge[query.alternatives[i].tables], query.target);
    if (!found && answers.empty() && i + 1 == query.alternatives.size())
      return Refused{found.refused().why, i};
    if (found) answers.emplace_back(std::move(*found)).alternative = i;
  }
  PlanAnswer& answer = best_of(answers);
  if (const auto& pick = answer.search.pick) {
    const Inquiry inquiry{answer.request, knowledge[answer.request.tables], {pick->machine}};
    if (query.with_scaling) answer.scaling = scaling_of(inquiry, *pick);
    if (query.target) compare_with_unheld(answer, *pick, query, knowledge);
    if (query.target && sets_time_limit(*query.target) && answer.verdict == Verdict::yes) {
      const auto terms = launch_terms(*query.target, inquiry, *pick);
      if (!terms) return Refused{terms.refused().why, answer.alternative};
      answer.launch = *terms;
      if (terms->lacks_disk) answer.verdict = Verdict::no;
    }
  }
  return std::move(answer);
}

}  // namespace gpucost
