#pragma once

#include <optional>
#include <vector>

#include "gpucost/input/log/marks.hpp"
#include "gpucost/planner/track/progress.hpp"

namespace gpucost::logs {

// The marks of one bar or one kind of line, from all ranks and across restarts.
class Series {
 public:
  // `began` is where the log said that this attempt's steps start, by the marks' own clock if that is a
  // timestamp.
  struct Start {
    std::optional<double> step;
    std::optional<Seconds> time;
  };
  void add(const Mark& mark, const Start& began);

  // With no intervals until there is a step to time.
  [[nodiscard]] RunProgress progress() const;

  [[nodiscard]] double step() const { return step_; }
  [[nodiscard]] Seconds elapsed() const { return before_ + (latest_ - origin_); }
  // Whether it reached its end and began again, as a bar of evaluation does.
  [[nodiscard]] bool recurs() const { return recurs_; }

 private:
  [[nodiscard]] bool is_restart(const Mark& mark) const;
  void begin(const Mark& mark, const Start& began);

  std::vector<Interval> intervals_;
  std::optional<double> total_;
  double step_ = 0;
  Seconds origin_, stepped_at_, latest_;  // by this attempt's clock
  Seconds before_;                        // the earlier attempts
  double untimed_steps_ = 0;              // before the first timestamp
  int attempts_ = 0;
  bool is_first_interval_ = true;
  bool recurs_ = false;
};

}  // namespace gpucost::logs
