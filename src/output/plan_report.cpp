#include <fmt/format.h>

#include "gpucost/core/readable.hpp"
#include "gpucost/output/caveats.hpp"
#include "gpucost/output/plan_sections.hpp"
#include "gpucost/output/remedies.hpp"
#include "gpucost/output/training_reports.hpp"

namespace gpucost {
namespace {

std::string goal_text(const Request& request, const Settings& settings) {
  const Goal& goal = request.goal;
  if (settings.is_assumed(Setting::tokens)) {
    const std::string model = settings.is_assumed(Setting::params)
                                  ? short_count(total_parameters(*request.job.model)) + " parameters on "
                                  : "";
    return fmt::format("{} buys {}{}", readable(goal.budget.value()), model,
                       readable(request.job.tokens().value()));
  }
  if (goal.deadline) {
    return fmt::format("Cheapest within {}{}", readable(*goal.deadline),
                       goal.budget ? " and " + readable(*goal.budget) : "");
  }
  return goal.budget ? "Fastest within " + readable(*goal.budget) : "Best value";
}

// In a few words, against the pick.
std::string why_it_lost(const GpuOption& option, const std::optional<Plan>& pick) {
  constexpr std::array failures{"", "over budget", "too slow", "does not fit"};
  if (option.standing != GpuOption::Standing::qualifies || !pick || !option.plan)
    return failures.at(static_cast<std::size_t>(option.standing));
  const double time = option.plan->time.expected / pick->time.expected;
  const double cost = pick->is_priced() ? option.plan->cost.expected / pick->cost.expected : 0;
  const double worse = std::max(time, cost);
  if (worse <= 1 + tie_margin)
    return cost > 0 && cost < 1 - 2 * tie_margin ? fmt::format("a tie, {} less", percent(1 - cost)) : "a tie";
  if (worse >= 2) return fmt::format("{:.1f}× the {}", worse, time > cost ? "time" : "cost");
  return fmt::format("{} {}", percent(worse - 1), time > cost ? "longer" : "dearer");
}

Table options_table(const PlanAnswer& answer, Room room) {
  const Alternatives& others = answer.others;
  const auto& pick = answer.search.pick;
  Table table{.alignment = "llrrrll", .header = {"GPUs", "Cloud", "Time", "Cost", "Up to", "Instance", ""}};
  std::vector<const Plan*> shown;
  const auto add = [&](const Plan& plan, std::string remark) {
    if (std::ranges::any_of(shown, [&](const Plan* other) { return is_same(*other, plan); })) return;
    shown.push_back(&plan);
    const Instance* instance = plan.machine.instance;
    table.rows.push_back({gpus_of(plan), seller_of(plan.machine), readable(plan.time.expected), cost_of(plan),
                          plan.is_priced() ? readable(plan.cost.high) : "",
                          instance != nullptr ? std::string(instance->name) : "", std::move(remark)});
  };
  if (const auto& first = answer.shown()) shown.push_back(&*first);
  if (others.best_value) add(*others.best_value, "best value");
  if (others.best_on_nvidia) add(*others.best_on_nvidia, "best on NVIDIA");
  if (const auto& ported = others.best_with_port)
    add(*ported, ported->machine.runs_cuda() ? "needs Arm builds" : "needs a port");
  if (!answer.frontier.empty()) {
    if (!others.best_value) add(answer.frontier.front(), "cheapest");
    if (!pick || !answer.request.goal.budget) add(answer.frontier.back(), "fastest");
  }
  constexpr std::size_t most_runners_up = 2;  // on a screen, beside those that are always listed
  for (const GpuOption& option : others.by_gpu) {
    if (!option.plan) {
      table.rows.push_back({std::string(option.gpu), "", "", "", "", "", why_it_lost(option, pick)});
    } else if (room == Room::page ||
               &option <= others.by_gpu.data() + std::min(most_runners_up, others.by_gpu.size()) ||
               is_always_listed(answer.request, option.plan->machine.hardware.accelerator)) {
      add(*option.plan, why_it_lost(option, pick));
    }
  }
  if (room == Room::page) return table;
  // Instances' names are too long for a screen.
  table.header.erase(table.header.end() - 2);
  for (auto& row : table.rows) row.erase(row.end() - 2);
  return table;
}

Plot frontier_plot(const PlanAnswer& answer) {
  const auto& pick = answer.search.pick;
  Plot plot{.budget = answer.request.goal.budget, .deadline = answer.request.goal.deadline};
  for (const Plan& plan : answer.frontier) {
    if (plan.is_priced() && !(pick && is_same(plan, *pick)))
      plot.points.push_back({plan.time, plan.cost, label_of(plan), gpus_of(plan)});
  }
  if (pick && pick->is_priced())
    plot.points.push_back({pick->time, pick->cost, label_of(*pick), gpus_of(*pick), true});
  return plot;
}

}  // namespace

std::string why_no_plan(const PlanAnswer& answer) {
  const Request& request = answer.request;
  if (answer.search.contenders.empty()) {
    const bool count_is_given = request.hardware.gives_a_count();
    return fmt::format(
        "the job fits in memory on none of the allowed hardware{}. `gpucost memory` with one --gpu shows "
        "what to change",
        count_is_given ? "" : fmt::format(", up to {}", counted(answer.search.max_gpus, "GPU")));
  }
  const auto& dearer = answer.with_more_budget;
  const auto& slower = answer.with_more_time;
  const std::string budget =
      dearer ? as_flag(Setting::budget, as_flag_value(request.shared_by.runs * dearer->judged_cost)) : "";
  const bool is_capped =
      request.goal.longest && *request.goal.longest < request.goal.deadline.value_or(forever);
  const std::string deadline =
      slower ? as_flag(is_capped ? Setting::time_limit : Setting::deadline,
                       as_flag_value((is_capped ? 1 : request.shared_by.rounds) * slower->judged_time))
             : "";
  std::string limits = request.goal.budget ? readable(*request.goal.budget) : "";
  if (const auto& time = is_capped ? request.goal.longest : request.goal.deadline)
    limits += (limits.empty() ? "" : " and ") + std::string(is_capped ? "the platform's limit of " : "") +
              readable(*time);
  std::string enough = budget + deadline;
  if (dearer && slower)
    enough = fmt::format("{} {} {}", budget, is_same(*dearer, *slower) ? "with" : "or", deadline);
  return fmt::format("nothing stays within {} at {} confidence. {} would do", limits,
                     percent(request.goal.confidence), enough);
}

Report plan_report(const PlanAnswer& answer, const Settings& settings, Room room) {
  const Request& request = answer.request;
  const auto& pick = answer.search.pick;
  Report report{.verdict = answer.verdict};
  const auto& shown = answer.shown();
  if (!pick) {
    report.headline = "No plan: " + why_no_plan(answer);
  } else if (answer.verdict != Verdict::cannot_tell) {
    report.headline = fmt::format("{}: {}", goal_text(request, settings), summary_of(*pick));
  } else {
    report.headline = "Cannot judge the budget without a price: " + summary_of(*pick);
  }
  if (shown) {
    report.add(pick ? "" : "The nearest: " + summary_of(*shown), plan_facts(request, *shown, answer.outlook));
  } else {
    report.add("", Facts{{"Job", job_text(request.job)}});
  }
  report.add("Changes that would cost less there", savings_table(settings, request.job, answer.savings));
  report.add("Other plans, by GPU", options_table(answer, room));
  report.add(pick ? "Cost against time (● is the pick)" : "Cost against time", frontier_plot(answer));
  report.add("Scaling by GPU count", scaling_table(answer.scaling));
  if (pick && room == Room::page) add_breakdowns(report, *pick);
  report.add("Notes", notes_of(answer.caveats));
  report.add("Assumed", assumptions_text(assumptions_of(settings, shown ? &*shown : nullptr)));
  return report;
}

}  // namespace gpucost
