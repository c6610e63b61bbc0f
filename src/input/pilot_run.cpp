#include <fmt/format.h>

#include <cmath>

#include "gpucost/core/table.hpp"
#include "gpucost/input/log/console_log.hpp"
#include "gpucost/input/read_request.hpp"
#include "gpucost/input/reading.hpp"
#include "gpucost/input/training_log.hpp"
#include "gpucost/io/files.hpp"
#include "gpucost/planner/machines.hpp"
#include "gpucost/planner/search/named_hardware.hpp"

namespace gpucost {
namespace {

// The data-parallel replicas of the run; 1 if its hardware is refused, which the planner will report.
int replicas_of(const Request& request, const Catalog& catalog) {
  auto machines = select_machines(catalog, request.hardware);
  if (!machines) return 1;
  keep_priced(*machines);
  const auto found = placements(*machines, request.hardware, request.job.pins);
  return found ? std::max(1, static_cast<int>(found->front().gpus / request.job.pins.gpus_of_a_replica()))
               : 1;
}

// Fills in what the log shows of the batch, and returns the rate in the job's own tokens.
TokenRate apply_log(Settings& settings, const Job& job, const LoggedRun& log, int replicas) {
  constexpr double shortest_plausible_row = 4;
  constexpr double nearly_full = 0.95;
  if (log.micro_batch) settings.assume(Setting::micro_batch, std::to_string(*log.micro_batch), "the log");
  if (log.rows_per_step && !settings.has(Setting::grad_accum)) {
    const double at_once = replicas * settings.number(Setting::micro_batch).value_or(1);
    settings.assume(Setting::global_batch,
                    fmt::format("{}", at_once * std::max(1.0, std::round(*log.rows_per_step / at_once))),
                    "the log");
  }
  if (!log.rows_per_second) return log.rate;
  const double padded = log.rate.in(token / second) / *log.rows_per_second / job.sequences_per_row();
  if (padded < shortest_plausible_row) {
    throw settings.problem(
        Setting::log,
        fmt::format("it comes to {:.2g} tokens a row; total_flos is wrong under ZeRO-3", padded),
        "give --tokens-per-second instead");
  }
  if (const auto mean = job.lengths.ragged_mean()) return std::min(1.0, *mean / padded) * log.rate;
  if (padded < nearly_full * job.lengths.limit || settings.kind(Setting::seq_len) == Origin::Kind::assumed) {
    for (const Setting setting : {Setting::seq_len, Setting::mean_len, Setting::examples})
      settings.erase(setting);
    settings.assume(Setting::seq_len, fmt::format("{:.0f}", padded), "the log's mean row, with its padding");
  }
  return log.rate;
}

// A log's rows may be shorter than the job's longest, which set its memory. So the two are separate runs.
PilotQuery read_runs(const Settings& given, Reading& reading) {
  given.exclude(Setting::log, Setting::tokens_per_second);
  const Observed typed{.rate = with_unit(given.number(Setting::tokens_per_second), token / second),
                       .memory = with_unit(given.number(Setting::peak_memory_gib), GiB),
                       .memory_kind = given.choice<MemoryKind>(Setting::memory_kind).value()};
  const auto path = given.text(Setting::log);
  if (!typed.rate && !typed.memory && !path)
    throw Problem("calibrate", "nothing measured is given",
                  "add --tokens-per-second, --log or --peak-memory-gib");

  PilotQuery query;
  JobEcho& echo = reading.jobs.emplace_back();
  const auto add_run = [&](Settings used, const Observed& observed) {
    query.runs.push_back({read_request_on_named_hardware(used, reading.files), observed});
    echo.alternatives.push_back({.given = given, .used = std::move(used)});
  };
  if (const auto run = path ? read_progress(*path) : std::nullopt) {
    add_run(given, {});
    PilotQuery::Run& timed = query.runs.back();
    if (timed.request.batch != BatchOrigin::given)
      throw given.problem(Setting::log, "it counts steps, and the size of one is not given",
                          "give the job's files, or --global-batch and --seq-len");
    const Job& job = timed.request.job;
    const double logged_in_a_step =
        given.on(Setting::count_updates).value_or(false) ? job.updates_per_step() : 1;
    timed.observed.rate = job.tokens_per_step() / (logged_in_a_step * pace_of(*run).step);
    reading.rate_method = "the log's steady steps";
    reading.logged_steps = run->total_steps;
  } else if (path) {
    if (!path->ends_with(".json") && !trim(read_text(*path)).starts_with('{'))
      throw given.problem(Setting::log, "it shows no training step with a time",
                          "see docs/track.md for the formats, or give --tokens-per-second");
    Settings scratch = given;
    const Request whole = read_request_on_named_hardware(scratch, reading.files);
    const LoggedRun log = read_training_log(*path, whole.job, given.number(Setting::resumed_at_step));
    Settings logged = given;
    logged.assume(Setting::framework, "hf", "the log");
    const TokenRate rate =
        apply_log(logged, whole.job, log, replicas_of(whole, reading.files.catalog(given)));
    add_run(logged, {.rate = rate});
    reading.rate_method = log.method;
  }
  if (typed.rate || typed.memory) add_run(given, typed);
  return query;
}

}  // namespace

Reading read_pilot(const Arguments& arguments) {
  Reading reading;
  const JobSpec job = read_one_job(arguments, {.data = false}, reading);
  if (!reading.gaps.empty()) return reading;
  if (job.alternatives.size() > 1 && !names_hardware(arguments.flags)) {
    throw Problem(job.where, "it allows several kinds of hardware",
                  "name the one that the run used with --gpu or --instance");
  }
  // A pilot is compared with the bare estimate.
  Settings settings = job.alternatives.front();
  for (const Setting setting : {Setting::calibration, Setting::efficiency, Setting::correction})
    settings.erase(setting);
  settings.assume(Setting::offload, "none", "default");
  reading.query = read_runs(settings, reading);
  return reading;
}

}  // namespace gpucost
