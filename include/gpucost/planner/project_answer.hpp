#pragma once

#include <optional>
#include <vector>

#include "gpucost/planner/estimate_answer.hpp"

namespace gpucost {

// What `estimate` asks of several jobs.
struct ProjectQuery {
  std::vector<EstimateQuery> jobs;  // one with no alternatives could not be read
  std::optional<Dollars> budget;    // of all of them
  double confidence = 0.9;
};

struct ProjectAnswer {
  std::vector<std::optional<EstimateAnswer>> jobs;
  // Of the jobs that have such a figure, with their repeats.
  Range<Dollars> cost;
  Range<Seconds> gpu_time;
  Dollars judged_cost;
  bool has_every_time = true;
  bool has_every_cost = true;
  bool is_over_budget = false;
  Verdict verdict = Verdict::yes;
};

OrRefused<ProjectAnswer> answer_to(const ProjectQuery& query, const Knowledge& knowledge);

// Of all its runs.
Range<Seconds> gpu_time_of(const Plan& plan);

}  // namespace gpucost
