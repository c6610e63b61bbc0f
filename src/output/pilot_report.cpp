#include "gpucost/output/pilot_report.hpp"

#include <fmt/format.h>

#include "gpucost/core/readable.hpp"
#include "gpucost/output/caveats.hpp"
#include "gpucost/output/plan_json.hpp"
#include "gpucost/output/plan_sections.hpp"

namespace gpucost {
namespace {

std::string_view judgement(TokenRate rate, const Plan& plan) {
  if (rate < plan.rate.low) return "slow";
  return rate > plan.rate.high ? "fast" : "normal";
}

double utilisation(TokenRate rate, const Plan& plan) {
  return plan.utilisation * (rate / plan.rate.expected);
}

std::vector<Assumption> pilot_assumptions(const StoredRun& run) {
  const Measurement& first = run.answer.measurements.front();
  return assumptions_of(as_answered(run.reading.settings(), first.request, first.plan), &first.plan);
}

Paragraphs pilot_notes(const StoredRun& run) {
  Paragraphs notes = notes_of(run.answer.caveats);
  const Pins& pins = run.answer.measurements.front().request.job.pins;
  if (!pins.micro_batch || !pins.recompute) {
    notes.emplace_back(
        "The layout is the best one found. If the run used another, give its --micro-batch, --recompute and "
        "--zero.");
  }
  return notes;
}

void add_speed(Facts& facts, const StoredRun& run, const Measurement& measurement, TokenRate rate) {
  const Plan& plan = measurement.plan;
  facts.push_back(
      {"Measured",
       fmt::format("{}, {} on each GPU, {} of the dense peak{}", readable(rate),
                   short_count(rate.in(token / second) / plan.gpus()), percent(utilisation(rate, plan)),
                   run.reading.rate_method.empty() ? "" : " (" + run.reading.rate_method + ")")});
  facts.push_back({"Expected", fmt::format("{} ({})", readable(plan.rate.expected), low_to_high(plan.rate))});
  facts.push_back({"Nearest run", run_text(*measurement.nearest_run)});
}

}  // namespace

Report pilot_report(const StoredRun& run) {
  const Measurement& first = run.answer.measurements.front();
  const Layout& layout = first.plan.estimate.layout;
  Report report{.headline = "Calibrated the memory of " + gpus_of(first.plan)};
  Facts facts{{"Job", job_text(first.request.job)},
              {"Layout", fmt::format("{}; micro-batch {}; {}", first.plan.software.trainer->name,
                                     layout.micro_batch, layout_text(layout))}};
  for (const Measurement& each : run.answer.measurements) {
    if (each.rate) {
      report.headline = fmt::format("{} is {} for this job on {}: {:.2f} times the estimate",
                                    readable(*each.rate), judgement(*each.rate, each.plan),
                                    gpus_of(each.plan), *each.rate / each.plan.rate.expected);
      add_speed(facts, run, each, *each.rate);
    }
    if (each.memory) {
      facts.push_back(
          {"Memory",
           fmt::format("{} {}, against an estimate of {}", readable(*each.memory), name_of(each.memory_kind),
                       readable(of_kind(each.plan.estimate.memory, each.memory_kind)))});
    }
  }
  if (const auto& plan = run.calibrated) {
    facts.push_back({"New time", fmt::format("{} ({}) for the whole job", readable(plan->time.expected),
                                             low_to_high(plan->time))});
    if (plan->is_priced())
      facts.push_back({"New cost", fmt::format("{} ({}) on {}", readable(plan->cost.expected),
                                               low_to_high(plan->cost), seller_of(plan->machine))});
  }
  facts.push_back({"Wrote", fmt::format("{}, now with {}. Use it with --calibration {}", run.path,
                                        counted(static_cast<double>(run.pilots), "pilot"), run.path)});
  report.add("", facts);
  report.add("Notes", pilot_notes(run));
  report.add("Assumed", assumptions_text(pilot_assumptions(run)));
  return report;
}

Json pilot_json(const StoredRun& run) {
  const Measurement& first = run.answer.measurements.front();
  Json pilot{{"tokens_per_second", in_unit(first.rate, token / second)},
             {"speed", first.rate ? Json(judgement(*first.rate, first.plan)) : Json()},
             {"mfu", first.rate ? Json(utilisation(*first.rate, first.plan)) : Json()},
             {"expected_tokens_per_second", in_unit(first.plan.rate, token / second)}};
  const Measurement& last = run.answer.measurements.back();
  pilot["peak_memory_gib"] = in_unit(last.memory, GiB);
  pilot["expected_memory_gib"] = of_kind(last.plan.estimate.memory, last.memory_kind).in(GiB);
  return {{"schema", json_schema},
          {"output", run.path},
          {"pilots", run.pilots},
          {"pilot", pilot},
          {"model", model_json(first.request.job)},
          {"job", job_json(first.request.job, &first.plan)},
          {"assumptions", assumptions_json(pilot_assumptions(run))},
          {"plan", plan_json(first.plan)},
          {"calibrated_plan", run.calibrated ? plan_json(*run.calibrated) : Json()},
          {"notes", pilot_notes(run)}};
}

Json pilot_rows(const StoredRun& run) {
  Json row = pilot_json(run)["pilot"];
  row["notes"] = pilot_notes(run);
  return Json::array({row});
}

}  // namespace gpucost
