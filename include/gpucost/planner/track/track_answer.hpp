#pragma once

#include <optional>

#include "gpucost/planner/estimate_answer.hpp"
#include "gpucost/planner/track/progress.hpp"

namespace gpucost {

// What `track` asks. The price comes from the first of the job, the hardware and the rate that there is.
struct TrackQuery {
  RunProgress run;
  double total_steps = 0;
  Goal goal;
  TableChoice tables;
  std::optional<Request> job;
  std::optional<HardwareChoice> hardware;
  std::optional<Price> rate;       // of all its GPUs
  bool steps_are_updates = false;  // of which a step of the job may have several
};

struct TrackAnswer {
  RunPace pace;
  Range<Seconds> time;  // from the log's first step to the run's end
  Seconds judged_time;
  std::optional<Forecast> forecast;  // of the job, to compare the pace with
  std::optional<Machine> machine;
  std::optional<Rental> rental;  // absent if there is no price, and then so are the amounts
  Dollars spent;
  Range<Dollars> cost;
  Dollars judged_cost;
  bool is_late = false;
  bool is_over_budget = false;
  Verdict verdict = Verdict::yes;
  Caveats caveats;
};

OrRefused<TrackAnswer> answer_to(const TrackQuery& query, const Knowledge& knowledge);

}  // namespace gpucost
