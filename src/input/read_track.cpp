#include <fmt/format.h>

#include "gpucost/input/log/console_log.hpp"
#include "gpucost/input/read_request.hpp"
#include "gpucost/input/reading.hpp"

namespace gpucost {
namespace {

// Files that leave the job too open to estimate may still say what it runs on.
void read_what_it_runs_on(TrackQuery& query, Settings& settings, bool has_job, StoredFiles& files) {
  query.tables = files.choose(settings);
  const auto rate = settings.money(Setting::price_per_gpu_hour);
  if (!names_hardware(settings)) {
    if (rate && !settings.has(Setting::gpus))
      throw settings.problem(Setting::price_per_gpu_hour, "the number of GPUs is not given", "add --gpus");
    if (rate) query.rate = settings.whole(Setting::gpus).value() * *rate / hour;
    return;
  }
  query.hardware = read_hardware(settings, files.catalog(settings));
  // One GPU would be a guess, and the lowest.
  if (!query.hardware->gives_a_count() && !query.hardware->means_whole_nodes())
    throw Problem("--gpus", "the number of GPUs that the run holds is not given", "add --gpus 8, say");
  if (!has_job) return;
  // A step of a size that we chose says nothing of the log's.
  if (Request request = read_request(settings, files); request.batch == BatchOrigin::given)
    query.job = std::move(request);
}

}  // namespace

Reading read_track(const Arguments& arguments) {
  if (arguments.operands.empty())
    throw Problem("track", "it needs a log", "give its path, or - for standard input");
  const std::string& path = arguments.operands.front();
  Reading reading;
  const JobSpec job = read_one_job(
      {arguments.flags, {arguments.operands.begin() + 1, arguments.operands.end()}, arguments.progress},
      {.data = false, .hardware = false}, reading);
  Settings settings = job.alternatives.front();
  const bool has_job =
      reading.gaps.empty() && (settings.has(Setting::model) || settings.has(Setting::params));
  JobEcho& echo = reading.jobs.emplace_back(echo_of(job));
  for (const Gap& gap : std::exchange(reading.gaps, {})) {
    if (!gap.where.empty()) echo.notes.push_back("The speed is not judged: " + gap.text());
  }
  constexpr std::string_view as_expected = "0.5";
  if (settings.kind(Setting::confidence) != Origin::Kind::flag)
    settings.set(Setting::confidence, std::string(as_expected), {Origin::Kind::assumed, "default"});
  TrackQuery query{.goal = read_goal(settings)};
  read_what_it_runs_on(query, settings, has_job, reading.files);
  echo.alternatives.push_back({.given = job.alternatives.front(), .used = settings});

  auto run = read_progress(path);
  if (!run) {
    reading.gaps.push_back(
        {"it shows no training step with a time yet; docs/track.md lists the formats", path});
    return reading;
  }
  auto total =
      arguments.flags.has(Setting::steps) ? arguments.flags.number(Setting::steps) : run->total_steps;
  if (!total) total = settings.number(Setting::steps);
  if (!total && query.job) total = query.job->job.steps();
  if (!total) {
    reading.gaps.push_back({"it does not say how many steps the run has", path, {Setting::steps}});
    return reading;
  }
  if (*total < run->step)
    throw settings.problem(Setting::steps, fmt::format("the log is already at step {:.0f}", run->step),
                           "give the steps of the whole run");
  query.run = std::move(*run);
  query.run.has_rollouts = query.run.has_rollouts || (query.job && query.job->job.rollouts);
  query.total_steps = *total;
  query.steps_are_updates = settings.on(Setting::count_updates).value_or(false);
  reading.query = std::move(query);
  return reading;
}

}  // namespace gpucost
