#include "gpucost/output/plan_sections.hpp"

#include <fmt/format.h>

#include "gpucost/core/readable.hpp"
#include "gpucost/evidence/measured_runs.hpp"
#include "gpucost/output/rollout_facts.hpp"
#include "gpucost/planner/billing/bill_lines.hpp"

namespace gpucost {
namespace {

constexpr double least_shown_share = 0.005;

void add_bar(Bars& bars, std::string_view name, double share, std::string value) {
  if (share >= least_shown_share) bars.push_back({replace_all(name, "_", " "), share, std::move(value)});
}

std::string odds_of(double chance) {
  if (chance > 0.99 || chance < 0.01) return chance > 0.5 ? "over 99%" : "under 1%";
  return percent(chance);
}

std::string chance_text(std::optional<double> chance, const std::string& limit) {
  return chance ? fmt::format("; {} chance of staying within {}", odds_of(*chance), limit) : "";
}

std::string batch_text(const Job& job, const Layout& layout) {
  const auto mean = job.lengths.ragged_mean();
  const std::string_view single = mean ? "row" : "sequence";
  const std::string count =
      counted(job.global_batch, job.task->row_noun.empty() ? single : job.task->row_noun);
  const std::string limit = with_commas(job.lengths.limit);
  const std::string rows =
      mean ? fmt::format("{} of about {} tokens (at most {})", count, with_commas(*mean), limit)
           : fmt::format("{} of {} tokens", count, limit);
  const std::string updates = job.rollouts ? fmt::format("{}; {} of {}", rollouts_text(job),
                                                         counted(job.updates_per_step(), "update"),
                                                         with_commas(job.rows_per_update()))
                                           : rows;
  return fmt::format("{} = micro-batch {} × accumulation {} × {}", updates, layout.micro_batch,
                     layout.micro_batches(job.rows_per_update()), counted(layout.dp, "replica"));
}

void add_time_and_cost(Facts& facts, const Goal& goal, const Plan& plan, const Outlook& outlook) {
  facts.push_back({"Time", fmt::format("{} ({}){}", readable(plan.time.expected), low_to_high(plan.time),
                                       chance_text(outlook.chance_within_deadline,
                                                   readable(goal.deadline.value_or(Seconds{}))))});
  if (!plan.is_priced()) {
    facts.push_back(
        {"Cost", fmt::format("unknown: {} GPU-hours with no price. Add --price-per-gpu-hour or --prices",
                             short_count(plan.gpus() * plan.time.expected.in(hour)))});
    return;
  }
  facts.push_back({"Cost", fmt::format("{} ({}){}", readable(plan.cost.expected), low_to_high(plan.cost),
                                       chance_text(outlook.chance_within_budget,
                                                   readable(goal.budget.value_or(Dollars{}))))});
  if (const auto& spot = outlook.spot) {
    facts.push_back(
        {"On demand", fmt::format("{} in {}; spot stops paying at {:.2g} interruptions a node-hour",
                                  readable(spot->on_demand.cost.expected),
                                  readable(spot->on_demand.time.expected), spot->break_even_rate)});
  }
}

std::string price_origin(const Offer& offer) {
  if (offer.from_user && offer.date.empty()) return fmt::format("from {}", source_of(offer));
  return fmt::format("{}{}", offer.derived ? "derived from the EC2 price " : "price ",
                     offer.date.empty() ? "undated" : fmt::format("of {}", offer.date));
}

}  // namespace

std::string gpus_of(const Plan& plan) { return gpus_of(plan.machine, plan.gpus()); }

std::string gpus_of(const Machine& machine, int gpus) {
  const std::string_view gpu = machine.hardware.accelerator.name;
  if (machine.partition != nullptr) return fmt::format("{} of {}", machine.partition->name, gpu);
  const double share = machine.instance != nullptr ? machine.instance->gpu_share : 1;
  return share < 1 ? fmt::format("{:.2g} × {}", share, gpu) : fmt::format("{} × {}", with_commas(gpus), gpu);
}

std::string seller_of(const Machine& machine) {
  return std::string(machine.cloud() != nullptr ? machine.cloud()->name : "own hardware");
}

std::string cost_of(const Plan& plan) { return plan.is_priced() ? readable(plan.cost.expected) : "unpriced"; }

std::string label_of(const Plan& plan) {
  return fmt::format("{} on {}", gpus_of(plan), seller_of(plan.machine));
}

std::string summary_of(const Plan& plan) {
  return fmt::format("{}, {}, {}", label_of(plan), readable(plan.time.expected), cost_of(plan));
}

std::string_view source_of(const Offer& offer) {
  return offer.from_user && offer.source.empty() ? "--price-per-gpu-hour" : offer.source;
}

std::string rental_text(const Machine& machine, int nodes, std::optional<Price> price) {
  std::string text = machine.instance != nullptr
                         ? fmt::format("{} × {} on {}", nodes, machine.instance->name, machine.cloud()->name)
                         : fmt::format("{} of your own", counted(nodes, "node"));
  if (!machine.offer || !price) return text;
  const Offer& offer = *machine.offer;
  if (!offer.region.empty() && offer.region != every_region) text += fmt::format(" ({})", offer.region);
  const std::string_view terms = machine.instance != nullptr ? name_of(offer.pricing) : "in all";
  return fmt::format("{}, {} {}, {}", text, readable(*price), terms, price_origin(offer));
}

std::string layout_text(const Layout& layout) {
  std::string text;
  for (const auto& [name, degree] : {std::pair{"dp", layout.dp},
                                     {"tp", layout.tp},
                                     {"pp", layout.pp},
                                     {"vp", layout.vp},
                                     {"cp", layout.cp},
                                     {"ep", layout.ep}}) {
    if (degree > 1) text += fmt::format("{} {}, ", name, degree);
  }
  if (layout.zero > 0) {
    text += fmt::format(
        "ZeRO-{}{}, ", layout.zero,
        layout.shard_size < layout.replicas() ? fmt::format(" in groups of {}", layout.shard_size) : "");
  }
  if (layout.rollout.gpus > 0) text += fmt::format("{} to generate, ", counted(layout.rollout.gpus, "GPU"));
  if (layout.offload != Offload::none) text += fmt::format("offload {}, ", name_of(layout.offload));
  return text + fmt::format("{} recomputation",
                            layout.recompute == Recompute::none ? "no" : name_of(layout.recompute));
}

std::string job_text(const Job& job) {
  const double total = total_parameters(*job.model);
  const double active = active_parameters(*job.model);
  const std::string trained_whole =
      job.trained_layer_share < 1 ? "training " + short_count(job.trainable_parameters()) : "full training";
  std::string text = fmt::format("{} ({} parameters{}), ", job.model->name, short_count(total),
                                 active < total ? ", " + short_count(active) + " active" : "");
  text += job.trains_all() ? trained_whole
                           : fmt::format("{} on {}", job.method == Method::lora ? "LoRA" : "QLoRA",
                                         short_count(job.trainable_parameters()));
  if (!job.task->label.empty()) text += fmt::format(", {}", job.task->label);
  if (job.teacher) text += " from " + job.teacher->name;
  if (const auto& images = job.images) {
    text += fmt::format(", {:g} × {} tokens of images a row through a {} tower", images->in_a_row,
                        with_commas(images->each.tokens), images->trains_tower ? "trained" : "frozen");
  }
  if (const auto tokens = job.tokens())
    text += fmt::format(", {} in {}", readable(*tokens), counted(job.steps().value_or(0), "step"));
  return text;
}

std::string run_text(const MeasuredRun& run) {
  return fmt::format("{} {} on {} × {} at length {}: {} ({}, {})", run.model, name_of(run.method), run.gpus,
                     run.gpu->name, run.seq_len, readable(run.rate.value_or(TokenRate{})), run.source,
                     run.year);
}

Facts plan_facts(const Request& request, const Plan& plan, const Outlook& outlook) {
  const Layout& layout = plan.estimate.layout;
  const Memory& memory = plan.estimate.memory;
  Facts facts{{"Rent", rental_text(plan.machine, plan.nodes(), plan.machine.price_of(plan.gpus()))}};
  if (plan.is_timed()) add_time_and_cost(facts, request.goal, plan, outlook);
  if (const auto [runs, rounds] = plan.repeats; runs > 1)
    facts.push_back({"Runs", fmt::format("{}, {}; the time and the cost are of all", with_commas(runs),
                                         rounds > 1 ? "in " + counted(rounds, "round") : "at once")});
  facts.push_back({"Job", job_text(request.job)});
  facts.push_back({"Batch", batch_text(request.job, layout)});
  facts.push_back({"Layout", fmt::format("{}; {}", plan.software.trainer->name, layout_text(layout))});
  facts.push_back({"Memory", fmt::format("{} ({}) of {} a GPU; {} chance of fitting", readable(memory.needed),
                                         low_to_high(plan.needed), readable(memory.capacity),
                                         odds_of(plan.chance_of_fitting))});
  facts.push_back(
      {"Speed", fmt::format("{} ({} to {}), {} a step, {} of the dense peak", readable(plan.rate.expected),
                            short_count(plan.rate.low.in(token / second)),
                            short_count(plan.rate.high.in(token / second)),
                            readable(plan.estimate.step.total()), percent(plan.utilisation))});
  if (request.job.rollouts) std::ranges::move(rollout_facts(request.job, plan), std::back_inserter(facts));
  return facts;
}

Bars memory_bars(const Memory& memory) {
  Bars bars;
  const auto add = [&](std::string_view name, Bytes bytes) {
    add_bar(bars, name, bytes / memory.process(), readable(bytes));
  };
  for (const MemoryPart part : decltype(memory.live)::parts()) add(name_of(part), memory.live[part]);
  add("allocator slack", memory.slack);
  add("driver context", memory.context);
  return bars;
}

Bars step_bars(const StepTime& step) {
  Bars bars;
  for (const TimePart part : StepTime::parts())
    add_bar(bars, name_of(part), step[part] / step.total(), readable(step[part]));
  return bars;
}

Bars cost_bars(const Plan& plan) {
  Bars bars;
  for (const BillLine& line : bill_lines(plan)) {
    if (!line.rate) continue;
    const Dollars amount = line.quantity * *line.rate;
    add_bar(bars, line.item, amount / plan.cost.expected,
            fmt::format("{} = {} {} × {}", readable(amount), short_count(line.quantity), line.unit,
                        readable(*line.rate)));
  }
  return bars;
}

void add_breakdowns(Report& report, const Plan& plan) {
  report.add("Step time", step_bars(plan.estimate.step));
  report.add("Memory of the fullest GPU, at its peak", memory_bars(plan.estimate.memory));
  report.add("Bill", cost_bars(plan));
}

Table scaling_table(const std::vector<Plan>& plans) {
  Table table{.alignment = "lrrrrl", .header = {"GPUs", "Time", "Cost", "Tokens/s", "Of peak", "Layout"}};
  for (const Plan& plan : plans) {
    table.rows.push_back({gpus_of(plan), readable(plan.time.expected), cost_of(plan),
                          short_count(plan.rate.expected.in(token / second)), percent(plan.utilisation),
                          layout_text(plan.estimate.layout)});
  }
  return table;
}

Paragraphs assumptions_text(const std::vector<Assumption>& assumptions) {
  // Those from one place stand together, whatever their line.
  std::vector<std::pair<std::string, std::string>> groups;
  for (const auto& [setting, value, from, is_ours] : assumptions) {
    const std::string place =
        is_ours ? "" : from.substr(0, from.rfind(':')) + (from.ends_with("effort") ? ", best effort" : "");
    auto group = std::ranges::find(groups, place, &decltype(groups)::value_type::first);
    if (group == groups.end()) group = groups.insert(group, {place, ""});
    group->second += (group->second.empty() ? "" : ", ") + as_flag(setting, fmt::format("{:.100}", value)) +
                     (!is_ours || from == "default" ? "" : " (" + from + ")");
  }
  std::ranges::stable_sort(groups, {}, [](const auto& group) {
    return std::pair(group.first.empty(), group.first.ends_with("default"));
  });
  Paragraphs paragraphs;
  for (const auto& [place, flags] : groups) {
    paragraphs.push_back(
        groups.size() == 1 && place.empty()
            ? flags
            : fmt::format("From {}: {}", place.empty() ? "gpucost's defaults" : place, flags));
  }
  return paragraphs;
}

}  // namespace gpucost
