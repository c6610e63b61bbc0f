#include "gpucost/output/track_report.hpp"

#include <fmt/format.h>

#include "gpucost/core/readable.hpp"
#include "gpucost/output/caveats.hpp"
#include "gpucost/output/plan_json.hpp"
#include "gpucost/output/plan_sections.hpp"

namespace gpucost {
namespace {

// In the log's own steps, which under TRL's GRPO are updates.
Range<Seconds> expected_step(const TrackQuery& query, const Forecast& forecast) {
  const double logged = query.steps_are_updates ? forecast.request.job.updates_per_step() : 1;
  const Range<Seconds>& step = forecast.plan.step;
  return {step.low / logged, step.expected / logged, step.high / logged};
}

std::string_view speed_of(Seconds step, const Range<Seconds>& expected) {
  if (step > expected.high) return "slow";
  return step < expected.low ? "fast" : "normal";
}

std::string track_headline(const TrackQuery& query, const TrackAnswer& answer) {
  const Seconds left = answer.time.expected - query.run.elapsed;
  const std::string cost = answer.rental ? fmt::format(", {} in all", readable(answer.cost.expected)) : "";
  std::string summary = left == Seconds{}
                            ? fmt::format("Finished in {}{}", readable(query.run.elapsed), cost)
                            : fmt::format("Step {} of {}: {} to go{}", with_commas(query.run.step),
                                          with_commas(query.total_steps), readable(left), cost);
  const std::string_view how = left == Seconds{} ? "Over" : "Heading over";
  if (answer.is_over_budget)
    return fmt::format("{} the budget of {}. {}", how, readable(query.goal.budget.value()), summary);
  if (answer.is_late)
    return fmt::format("{} the deadline of {}. {}", how, readable(query.goal.time_allowed()), summary);
  return answer.verdict == Verdict::cannot_tell ? "Cannot judge the budget without a price. " + summary
                                                : summary;
}

std::string pace_text(const RunPace& pace) {
  std::string text = readable(pace.step) + " a step";
  if (pace.growth > Seconds{}) text += fmt::format(", growing by {} each", readable(pace.growth));
  if (pace.pauses > Seconds{})
    text += fmt::format(", and {} more for evaluation and checkpoints", percent(pace.pauses / pace.step));
  return text;
}

Paragraphs track_notes(const TrackQuery& query, const TrackAnswer& answer) {
  const RunProgress& run = query.run;
  Paragraphs notes = notes_of(answer.caveats);
  if (run.step >= query.total_steps) return notes;
  if (run.has_failed) notes.emplace_back("An error follows the last step, so the run may have stopped.");
  if (run.restarts > 0)
    notes.push_back(fmt::format("The log holds {}, and the time of every attempt counts.",
                                counted(run.restarts, "restart")));
  if (answer.pace.pauses == Seconds{})
    notes.emplace_back(
        "No evaluation or checkpoint has shown in the times yet; the top of the range allows for some.");
  return notes;
}

}  // namespace

Report track_report(const TrackQuery& query, const TrackAnswer& answer) {
  const RunProgress& run = query.run;
  Report report{.verdict = answer.verdict, .headline = track_headline(query, answer)};
  Facts facts{
      {"So far",
       fmt::format("{} of the steps, {}{}", percent(std::floor(100 * run.step / query.total_steps) / 100),
                   readable(run.elapsed), answer.rental ? ", " + readable(answer.spent) : "")},
      {"Time", fmt::format("{} ({}), from the log's first step", readable(answer.time.expected),
                           low_to_high(answer.time))},
      {"Cost", answer.rental
                   ? fmt::format("{} ({})", readable(answer.cost.expected), low_to_high(answer.cost))
                   : "unknown. Add --instance, or --gpus with --gpu or --price-per-gpu-hour"},
      {"Pace", pace_text(answer.pace)}};
  if (answer.machine && answer.rental)
    facts.push_back({"Rent", rental_text(*answer.machine, answer.rental->nodes, answer.rental->price)});
  if (const auto& forecast = answer.forecast) {
    const Range<Seconds> expected = expected_step(query, *forecast);
    facts.push_back({"Job", job_text(forecast->request.job)});
    facts.push_back({"Speed", fmt::format("{} for this job on {}: a step is expected to take {} ({})",
                                          speed_of(answer.pace.step, expected), gpus_of(forecast->plan),
                                          readable(expected.expected), low_to_high(expected))});
  }
  report.add("", facts);
  report.add("Notes", track_notes(query, answer));
  return report;
}

Json track_json(const TrackQuery& query, const TrackAnswer& answer) {
  const auto& forecast = answer.forecast;
  const auto& rental = answer.rental;
  return {{"schema", json_schema},
          {"step", std::llround(query.run.step)},
          {"total_steps", std::llround(query.total_steps)},
          {"elapsed_hours", query.run.elapsed.in(hour)},
          {"spent_usd", rental ? Json(answer.spent.in(usd)) : Json()},
          {"hours", in_unit(answer.time, hour)},
          {"cost_usd", rental ? in_unit(answer.cost, usd) : Json()},
          {"usd_per_hour", rental ? Json(rental->price.in(usd / hour)) : Json()},
          {"seconds_per_step", answer.pace.step.in(second)},
          {"expected_seconds_per_step", forecast ? in_unit(expected_step(query, *forecast), second) : Json()},
          {"speed", forecast ? Json(speed_of(answer.pace.step, expected_step(query, *forecast))) : Json()},
          {"over_budget", answer.is_over_budget},
          {"late", answer.is_late},
          {"notes", track_notes(query, answer)}};
}

}  // namespace gpucost
