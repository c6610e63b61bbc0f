#include <fmt/format.h>

#include "gpucost/input/combinations.hpp"
#include "gpucost/input/dataset/apply.hpp"
#include "gpucost/input/project_file.hpp"
#include "gpucost/input/read_request.hpp"
#include "gpucost/input/reading.hpp"

namespace gpucost {
namespace {

void require_tokens(const Job& job) {
  if (job.tokens()) return;
  throw Problem("--tokens", "the amount of data is not given",
                "add --tokens 2e9, or --dataset, or --examples with --mean-len, or --steps");
}

// Unlike time and cost, the memory of several jobs does not add up.
void keep_first_for_memory(std::vector<JobSpec>& jobs) {
  jobs[0].unread.push_back(
      {"job", fmt::format("this is the first of {} jobs; --job chooses another, by its number", jobs.size()),
       jobs[1].where});
  jobs.resize(1);
}

// Memory can be told without the amount of training, though time and cost then cannot.
void leave_amount_open(JobSpec& job) {
  const auto open = std::ranges::stable_partition(
      job.gaps, [](const Gap& gap) { return gap.blocks != Gap::Blocks::amount; });
  for (const Gap& gap : open) {
    if (!gap.where.empty())
      job.unread.push_back({std::string(info(gap.settled_by.at(0)).name), gap.what, gap.where});
    std::ranges::for_each(job.alternatives, erase_amount);
  }
  job.gaps.erase(open.begin(), open.end());
}

// An alternative that cannot be read is left out, unless the file allows no other.
template <class Read>
std::vector<Request> read_alternatives(const JobSpec& job, Reading& reading, Read read) {
  std::vector<Request> requests;
  JobEcho& echo = reading.jobs.emplace_back(echo_of(job));
  for (const Settings& given : job.alternatives) {
    try {
      Settings used = given;
      requests.push_back(read(used));
      echo.alternatives.push_back({.given = given, .used = std::move(used)});
    } catch (const Problem&) {
      if (requests.empty() && &given == &job.alternatives.back()) throw;
    }
  }
  return requests;
}

// A search is for one run, with its part of the budget and of the time.
Request read_whole_request(Settings& settings, StoredFiles& files) {
  Request request = read_request(settings, files);
  require_tokens(request.job);
  const Repeats repeats = read_repeats(settings);
  Goal& goal = request.goal;
  request.shared_by = repeats;
  if (goal.budget) goal.budget = *goal.budget / repeats.runs;
  if (goal.deadline) goal.deadline = *goal.deadline / repeats.rounds;
  return request;
}

// Adds what the job's other files say, and returns whatever still stands in the way of an estimate.
std::vector<Gap> complete(JobSpec& job, const Arguments& arguments, Needs needs, StoredFiles& files) {
  settle_unread(job, files);
  apply_datasets(job, files, false, arguments.progress);
  if (job.where.empty()) return {};
  if (!job.has_accelerator)
    throw Problem(job.where, "this job has no accelerator", "add --gpu or --instance");
  std::erase_if(job.gaps, [](const Gap& gap) { return gap.blocks == Gap::Blocks::time_limit; });
  if (!needs.data) leave_amount_open(job);
  return all_gaps(job.gaps, job.alternatives.front(), needs, files);
}

JobSpec the_one_job(std::vector<JobSpec> jobs, const Arguments& arguments, Needs needs, Reading& reading) {
  reading.flags = arguments.flags;
  if (jobs.size() > 1) std::erase_if(jobs, [](const JobSpec& job) { return !job.has_accelerator; });
  if (jobs.size() > 1 && !needs.data) keep_first_for_memory(jobs);
  if (jobs.size() != 1) {
    throw Problem(arguments.operands.empty() ? "--job" : arguments.operands[0],
                  fmt::format("this takes one job with an accelerator, and there are {}", jobs.size()),
                  "choose one with --job, by its name or number, or use `gpucost estimate` for their sum");
  }
  JobSpec job = std::move(jobs[0]);
  if (job.is_endpoint)
    throw Problem(job.where, "this is an endpoint, not a training job",
                  "use `gpucost check` or `gpucost serve`");
  reading.gaps = complete(job, arguments, needs, reading.files);
  return job;
}

EstimateQuery estimate_query(const JobSpec& job, Needs needs, Reading& reading) {
  return {.alternatives = read_alternatives(job, reading, [&](Settings& settings) {
            Request request = read_request_on_named_hardware(settings, reading.files);
            if (needs.data || request.goal.budget || request.goal.deadline) require_tokens(request.job);
            request.repeats = read_repeats(settings);
            return request;
          })};
}

Reading read_one_estimate(std::vector<JobSpec> jobs, const Arguments& arguments, Needs needs,
                          bool with_scaling) {
  Reading reading;
  const JobSpec job = the_one_job(std::move(jobs), arguments, needs, reading);
  if (!reading.gaps.empty()) return reading;
  EstimateQuery query = estimate_query(job, needs, reading);
  query.with_scaling = with_scaling;
  reading.query = std::move(query);
  return reading;
}

bool trains(const JobSpec& job) { return job.has_accelerator && !job.is_endpoint; }

Reading read_all_estimates(std::vector<JobSpec> jobs, const Arguments& arguments) {
  Reading reading;
  reading.flags = arguments.flags;
  ProjectQuery query{.budget = arguments.flags.money(Setting::budget),
                     .confidence = arguments.flags.number(Setting::confidence).value()};
  for (JobSpec& job : jobs) {
    if (!trains(job)) {
      reading.left_out.push_back(job.name);
    } else if (auto gaps = complete(job, arguments, {}, reading.files); gaps.empty()) {
      query.jobs.emplace_back(estimate_query(job, {}, reading)).with_headroom = false;
    } else {
      query.jobs.emplace_back();
      reading.jobs.emplace_back(echo_of(job)).alternatives.push_back({.gaps = std::move(gaps)});
    }
  }
  reading.query = std::move(query);
  return reading;
}

}  // namespace

JobSpec read_one_job(const Arguments& arguments, Needs needs, Reading& reading) {
  return the_one_job(read_jobs(arguments.operands, arguments.flags, false), arguments, needs, reading);
}

Reading read_plan(const Arguments& arguments, bool with_scaling) {
  const Settings& flags = arguments.flags;
  const auto target = flags.choice<Target>(Setting::emit);
  for (const Setting setting :
       {Setting::command, Setting::image, Setting::role, Setting::bucket, Setting::time_limit}) {
    if (flags.has(setting) && !target) throw flags.problem(setting, "it is for a launch file", "add --emit");
  }
  for (const Setting setting : {Setting::format, Setting::json}) flags.exclude(Setting::emit, setting);

  Reading reading;
  const JobSpec job = read_one_job(arguments, {.hardware = false}, reading);
  if (!reading.gaps.empty()) return reading;
  PlanQuery query{.target = target, .with_scaling = with_scaling};
  if (target) reading.trainer_file = trainer_file_of(job.alternatives.front());
  query.alternatives = read_alternatives(job, reading, [&](Settings& settings) {
    Settings unheld = settings;
    if (!target) return read_whole_request(settings, reading.files);
    const Job& asked = query.unheld.emplace_back(read_whole_request(unheld, reading.files)).job;
    hold_settings_to(*target, settings, asked);
    Request request = read_whole_request(settings, reading.files);
    request.goal.longest =
        flags.has(Setting::time_limit) ? flags.duration(Setting::time_limit) : usual_longest_run(*target);
    return request;
  });
  reading.query = std::move(query);
  return reading;
}

Reading read_comparison(const Arguments& arguments) {
  Reading reading;
  Combinations combinations = combinations_of(arguments.flags);
  CompareQuery query;
  for (const Settings& flags : combinations.rows) {
    const JobSpec job =
        read_one_job({flags, arguments.operands, arguments.progress}, {.hardware = false}, reading);
    if (!reading.gaps.empty()) return reading;
    query.rows.push_back({.alternatives = read_alternatives(job, reading, [&](Settings& settings) {
                            return read_whole_request(settings, reading.files);
                          })});
  }
  reading.compared = std::move(combinations.compared);
  reading.combinations = std::move(combinations.rows);
  reading.query = std::move(query);
  return reading;
}

Reading read_estimate(const Arguments& arguments, Needs needs, bool with_scaling) {
  return read_one_estimate(read_jobs(arguments.operands, arguments.flags, false), arguments, needs,
                           with_scaling);
}

Reading read_estimates(const Arguments& arguments, bool with_scaling) {
  std::vector<JobSpec> jobs =
      read_jobs(arguments.operands, arguments.flags, std::filesystem::exists(project_file_name));

  const bool is_project = !jobs.empty() && !jobs.front().group.empty() && !arguments.flags.has(Setting::job);
  const auto training = std::ranges::count_if(jobs, trains);
  const bool is_several = training > 1 || (training == 1 && std::ranges::any_of(jobs, &JobSpec::is_endpoint));
  Reading reading = is_several ? read_all_estimates(std::move(jobs), arguments)
                               : read_one_estimate(std::move(jobs), arguments, {}, with_scaling);
  reading.is_project = is_project;
  return reading;
}

}  // namespace gpucost
