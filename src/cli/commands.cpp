#include "gpucost/cli/commands.hpp"

#include <nlohmann/json.hpp>

#include "gpucost/cli/budget.hpp"
#include "gpucost/cli/output.hpp"
#include "gpucost/io/files.hpp"
#include "gpucost/output/assumptions.hpp"
#include "gpucost/output/calibration_file.hpp"
#include "gpucost/output/comparison.hpp"
#include "gpucost/output/gate_report.hpp"
#include "gpucost/output/hosting_report.hpp"
#include "gpucost/output/import_report.hpp"
#include "gpucost/output/launch/launch.hpp"
#include "gpucost/output/listings.hpp"
#include "gpucost/output/pilot_report.hpp"
#include "gpucost/output/project_report.hpp"
#include "gpucost/output/refusals.hpp"
#include "gpucost/output/track_report.hpp"
#include "gpucost/output/training_reports.hpp"
#include "gpucost/output/unknown_report.hpp"
#include "gpucost/output/unread_report.hpp"

namespace gpucost {

namespace {

// A refusal is bad input.
template <class Answer>
Answer ask(const Reading& reading) {
  Result result = answer(reading.query.value(), reading.files.tables);
  if (const auto* refused = std::get_if<Refused>(&result)) throw problem_of(*refused, reading);
  return std::get<Answer>(std::move(result));
}

Outcome cannot_tell(const Output& output, const std::vector<Gap>& gaps) {
  return output.show(Verdict::cannot_tell, {.report = [&](Room /*unused*/) { return unknown_report(gaps); },
                                            .json = [&] { return unknown_json(gaps); },
                                            .rows = [&] { return Json::array({unknown_json(gaps)}); }});
}

template <class Answer>
Outcome show_training(
    const Output& output, const Answer& found, const Settings& settings, const JobEcho& echo,
    const std::function<Report(Room)>& report,
    const std::function<Json()>& more = [] { return Json::object(); }) {
  return output.show(found.verdict, {.report = [&](Room room) { return with_reading(report(room), echo); },
                                     .json =
                                         [&] {
                                           Json json = with_reading(answer_json(found, settings), echo);
                                           json.update(more());
                                           return json;
                                         },
                                     .rows = [&] { return answer_rows(found); }});
}

// Standard output holds the file and nothing else, so that a failure cannot be launched.
Outcome emit(Target target, const Planned& planned, const Settings& settings) {
  const PlanAnswer& found = planned.answer;
  Outcome outcome{.exit_code = static_cast<int>(found.verdict),
                  .err = printable(plan_report(found, settings, Room::screen).headline) + "\n"};
  const LaunchFile file = launch_file(target, found, settings, planned.reading.trainer_file);
  outcome.out = file.text;
  for (const std::string& note : file.notes) outcome.err += printable(note) + "\n";
  return outcome;
}

Outcome run_plan(const Invocation& invocation) {
  const Output output(invocation);
  const auto target = invocation.flags.choice<Target>(Setting::emit);
  const auto plan = [&](const Arguments& arguments) {
    Planned planned{read_plan(arguments, output.shows_scaling())};
    if (planned.reading.query) planned.answer = ask<PlanAnswer>(planned.reading);
    return planned;
  };
  const Planned planned =
      asks_what_budget_buys(invocation) ? most_for_budget(invocation, plan) : plan(invocation);
  const Reading& reading = planned.reading;
  if (!reading.query) {
    Outcome outcome = cannot_tell(output, reading.gaps);
    if (target) std::swap(outcome.out, outcome.err);
    return outcome;
  }
  const PlanAnswer& found = planned.answer;
  const Settings settings = as_answered(reading.settings(found.alternative), found);
  if (target) return emit(*target, planned, settings);
  return show_training(output, found, settings, reading.jobs.front(),
                       [&](Room room) { return plan_report(found, settings, room); });
}

Outcome run_compare(const Invocation& invocation) {
  const Output output(invocation);
  const Reading reading = read_comparison(invocation);
  if (!reading.query) return cannot_tell(output, reading.gaps);
  const auto found = ask<CompareAnswer>(reading);
  return output.show(found.best ? Verdict::yes : Verdict::no,
                     {.report = [&](Room /*unused*/) { return comparison_report(found, reading); },
                      .json = [&] { return comparison_json(found, reading); },
                      .rows = [&] { return comparison_rows(found, reading); }});
}

template <class Describe>
Outcome show_estimate(const Output& output, const Reading& reading, Describe describe) {
  if (!reading.query) return cannot_tell(output, reading.gaps);
  const auto found = ask<EstimateAnswer>(reading);
  const Settings settings = as_answered(reading.settings(found.alternative), found.request, found.plan);
  return show_training(
      output, found, settings, reading.jobs.front(),
      [&](Room /*unused*/) { return describe(found, settings); },
      [&] {
        // A project of one job has a project's keys too.
        return reading.is_project ? project_json({.jobs = {found},
                                                  .cost = found.plan.cost,
                                                  .gpu_time = gpu_time_of(found.plan),
                                                  .has_every_cost = found.plan.is_priced()},
                                                 reading)
                                  : Json::object();
      });
}

Outcome run_estimate(const Invocation& invocation) {
  const Output output(invocation);
  const Reading reading = read_estimates(invocation, output.shows_scaling());
  if (!reading.query || std::holds_alternative<EstimateQuery>(*reading.query))
    return show_estimate(output, reading, estimate_report);
  const auto found = ask<ProjectAnswer>(reading);
  return output.show(found.verdict,
                     {.report = [&](Room room) { return project_report(found, reading, room); },
                      .json = [&] { return project_json(found, reading); },
                      .rows = [&] { return project_rows(found, reading); }});
}

Outcome run_track(const Invocation& invocation) {
  const Output output(invocation);
  const Reading reading = read_track(invocation);
  if (!reading.query) return cannot_tell(output, reading.gaps);
  const auto& query = std::get<TrackQuery>(*reading.query);
  const auto found = ask<TrackAnswer>(reading);
  const JobEcho& echo = reading.jobs.front();
  return output.show(
      found.verdict,
      {.report = [&](Room /*unused*/) { return with_reading(track_report(query, found), echo); },
       .json = [&] { return with_reading(track_json(query, found), echo); },
       .rows = [&] { return Json::array({track_json(query, found)}); }});
}

Outcome run_memory(const Invocation& invocation) {
  const Output output(invocation);
  return show_estimate(output, read_estimate(invocation, {.data = false}, false), memory_report);
}

std::filesystem::path folder_in_workspace(const Environment& environment) {
  std::error_code ignored;
  const auto folder = std::filesystem::relative(".", environment.github_workspace, ignored);
  return environment.github_workspace.empty() || folder.string().starts_with("..") ? "" : folder;
}

Outcome run_check(const Invocation& invocation) {
  const Output output(invocation);
  const Reading reading = read_gate(invocation);
  const WordedGate gate = in_words(ask<Gate>(reading), reading);
  Outcome outcome = output.show(gate.verdict, {.report = [&](Room /*unused*/) { return gate_report(gate); },
                                               .json = [&] { return gate_json(gate); },
                                               .rows = [&] { return gate_rows(gate); }});
  // The runner reads both streams, and standard error keeps the annotations out of a saved report.
  if (invocation.environment.github_actions)
    outcome.err = gate_annotations(gate, folder_in_workspace(invocation.environment));
  return outcome;
}

// Asks as the user would next.
std::optional<Plan> calibrated_plan(Arguments arguments, const std::string& path,
                                    std::optional<double> logged_steps) {
  arguments.flags.set(Setting::calibration, path);
  const Reading reading = read_estimate(arguments, {.data = false}, false);
  if (!reading.query) return std::nullopt;
  const Plan plan = ask<EstimateAnswer>(reading).plan;
  if (plan.is_timed()) return plan;
  if (!logged_steps) return std::nullopt;
  erase_amount(arguments.flags);
  arguments.flags.erase(Setting::epochs);
  arguments.flags.set(Setting::steps, fmt::format("{}", *logged_steps));
  return calibrated_plan(arguments, path, std::nullopt);
}

Outcome run_calibrate(const Invocation& invocation) {
  const Output output(invocation);
  const Reading reading = read_pilot(invocation);
  if (!reading.query) return cannot_tell(output, reading.gaps);
  const auto found = ask<PilotAnswer>(reading);
  const std::string path = invocation.flags.text(Setting::output).value_or("gpucost-calibration.json");
  const StoredRun run{.answer = found,
                      .reading = reading,
                      .path = path,
                      .pilots = add_to_calibration(path, found, reading),
                      .calibrated = calibrated_plan(invocation, path, reading.logged_steps)};
  return output.show(Verdict::yes, {.report = [&](Room /*unused*/) { return pilot_report(run); },
                                    .json = [&] { return pilot_json(run); },
                                    .rows = [&] { return pilot_rows(run); }});
}

Outcome run_serve(const Invocation& invocation) {
  const Output output(invocation);
  const Reading reading = read_hosting(invocation);
  const auto found = ask<HostingAnswer>(reading);
  return output.show(found.verdict,
                     {.report = [&](Room /*unused*/) { return hosting_report(found, reading.settings()); },
                      .json = [&] { return hosting_json(found, reading.settings()); },
                      .rows = [&] { return hosting_rows(found); }});
}

Outcome run_list(const Invocation& invocation) {
  const Output output(invocation);
  const Reading reading = read_listing(invocation);
  const auto found = ask<ListAnswer>(reading);
  Json rows = listing_rows(found);
  return output.show(Verdict::yes,
                     {.report = [&](Room /*unused*/) { return listing_report(found.listing, rows); },
                      .json = [&] { return Json{{"schema", json_schema}, {name_of(found.listing), rows}}; },
                      .rows = [&] { return rows; }});
}

Outcome run_prices(const Invocation& invocation) {
  const Output output(invocation);
  const UpdateLock lock(import_path(invocation.flags));
  const Import import = read_import(invocation.flags, invocation.operands);
  write_atomically(import.file.name, price_file_text(import.file));
  return output.show(Verdict::yes, {.report = [&](Room room) { return import_report(import, room); },
                                    .json = [&] { return import_json(import); },
                                    .rows = [&] { return import_json(import)["changes"]; }});
}

}  // namespace

std::span<const Command> commands() {
  static constexpr auto table = std::to_array<Command>({
      {"plan", "[FILE...]", "The fastest GPU, cloud and count within a budget, or the cheapest by a deadline",
       "--params 8e9 --tokens 2e9 --budget 5000", run_plan},
      {"compare", "[FILE...]", "The best plan for each combination; any flag takes a list",
       "--model llama-3-8b --tokens 2e8 --gpu H100,B200 --method lora,full", run_compare},
      {"estimate", "[FILE...]", "Time and cost on given hardware, of one job or a whole project",
       "--model llama-3-8b --tokens 2e9 --gpu H100 --gpus 8", run_estimate},
      {"memory", "[FILE...]", "Whether a job fits, with what batch, and what to change if not",
       "--model llama-3-8b --method qlora --gpu L4", run_memory},
      {"check", "[FILE...]", "Whether a job, or a change to it, stays within budget; for CI",
       "axolotl.yml sky.yaml --tokens 4e8 --budget 500", run_check},
      {"track", "LOG|- [FILE...]", "What a run under way has spent, and will take and cost",
       "train.log --gpus 8 --price-per-gpu-hour 3 --budget 500", run_track},
      {"calibrate", "[FILE...]", "What your own short run says about the long one",
       "--model llama-3-8b --gpu H100 --gpus 8 --tokens-per-second 60k", run_calibrate},
      {"serve", "", "What hosting the trained model costs",
       "--model qwen3-32b --requests-per-second 5 --max-latency 8s", run_serve},
      {"list", "gpus|instances|models", "What is in the tables", "instances --gpu H100", run_list},
      {"prices", "import FILE|-", "Turn a cloud's price list into a price file",
       "import vms.csv --cloud aws --output prices.csv", run_prices},
  });
  return table;
}

}  // namespace gpucost
