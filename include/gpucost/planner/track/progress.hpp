#pragma once

#include <optional>
#include <vector>

#include "gpucost/core/range.hpp"
#include "gpucost/core/units.hpp"

namespace gpucost {

// The time between two reports of a run's step.
struct Interval {
  double steps = 0;
  Seconds time;
};

// What a log shows of a run.
struct RunProgress {
  std::vector<Interval> intervals;  // never none
  double step = 0;
  std::optional<double> total_steps;
  Seconds elapsed;  // since the log's first step began, with any work that a restart lost
  bool has_rollouts = false;
  bool will_evaluate = false;  // its settings say so
  bool has_failed = false;     // an error follows its last step
  int restarts = 0;
};

// A run's speed, with the warm-up left out and the pauses set apart.
struct RunPace {
  Seconds step;    // of late
  Seconds growth;  // of that, in each step; zero unless it is clear
  double measured_steps = 0;
  double doubt = 0;  // how far `step` may be off by the log's own scatter, as a share, four times in five
  Seconds pauses;    // for each step: evaluation, checkpoints and whatever else recurs
  double steps_since_pause = 0;
};

RunPace pace_of(const RunProgress& run);

// A time whose logarithm follows a logistic law on each side.
struct TimeLeft {
  Range<Seconds> range;
  [[nodiscard]] Seconds at(double quantile) const;
};

TimeLeft time_left(const RunProgress& run, const RunPace& pace, double steps);

}  // namespace gpucost
