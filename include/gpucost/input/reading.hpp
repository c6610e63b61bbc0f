#pragma once

#include "gpucost/input/gaps.hpp"
#include "gpucost/input/job_spec.hpp"
#include "gpucost/input/launch_settings.hpp"
#include "gpucost/planner/answer.hpp"

// Turns a command's flags and files into a query. Text settings end here: the planner sees only typed values,
// and the settings go round it to `output`, which echoes them.
namespace gpucost {

struct Arguments {
  Settings flags;
  std::vector<std::string> operands;
  Progress progress;
};

// What stands behind one alternative of a query.
struct AlternativeEcho {
  Settings given;
  Settings used;  // with the defaults that the request took
  std::vector<Gap> gaps;
};

struct JobEcho {
  std::string name;
  std::string where;
  std::vector<std::string> notes;  // of its files' readers
  std::vector<Unread> unread;
  std::vector<std::string> ignored;
  bool follows = false;
  std::optional<DataSummary> data;
  std::vector<AlternativeEcho> alternatives;
};

inline JobEcho echo_of(const JobSpec& job) {
  return {.name = job.name,
          .where = job.where,
          .notes = job.notes,
          .unread = job.unread,
          .ignored = job.ignored,
          .follows = job.follows,
          .data = job.data};
}

// A job on both sides of a change. One side is missing for a job that is new or gone.
struct JobPair {
  std::string name;
  std::optional<std::size_t> before;  // in the baseline's jobs
  std::optional<std::size_t> after;
};

// A query, with all that is needed to answer it and to show the answer in the user's own terms.
struct Reading {
  StoredFiles files;
  bool is_project = false;     // a whole gpucost.yaml
  std::optional<Query> query;  // absent if there are gaps
  std::vector<Gap> gaps;       // that leave a command about one job with nothing to ask
  Settings flags;
  std::vector<JobEcho> jobs;  // in the query's order; one for each row of `compare` or job of `check`
  std::vector<JobEcho> baseline;
  std::vector<JobPair> pairs;               // first one for each of `jobs`, then those that are gone
  std::vector<Setting> compared;            // by `compare`
  std::vector<Settings> combinations;       // the flags of each of its rows
  std::optional<TrainerFile> trainer_file;  // under --emit
  std::optional<double> logged_steps;       // the whole run's, by a pilot's log
  std::vector<std::string> left_out;        // the jobs of a project that train nothing
  std::string rate_method;                  // how a pilot's log gave its rate

  // Of a command about one job.
  [[nodiscard]] const Settings& settings(std::size_t alternative = 0) const {
    return jobs.front().alternatives.at(alternative).used;
  }
};

Reading read_plan(const Arguments& arguments, bool with_scaling);
Reading read_comparison(const Arguments& arguments);
Reading read_estimate(const Arguments& arguments, Needs needs, bool with_scaling);
// Of one job, or of all that the files or a project hold.
Reading read_estimates(const Arguments& arguments, bool with_scaling);
Reading read_track(const Arguments& arguments);
Reading read_gate(const Arguments& arguments);
Reading read_pilot(const Arguments& arguments);
Reading read_hosting(const Arguments& arguments);
Reading read_listing(const Arguments& arguments);

// The one training job of a command's files and flags. Whatever stands in the way of an estimate goes into
// the reading's gaps. With flags alone there are none, since a missing flag is bad input.
JobSpec read_one_job(const Arguments& arguments, Needs needs, Reading& reading);

}  // namespace gpucost
