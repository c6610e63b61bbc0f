#include "gpucost/input/log/series.hpp"

#include <algorithm>

namespace gpucost::logs {

// Ranks print a little out of order, which is no restart.
bool Series::is_restart(const Mark& mark) const {
  constexpr Seconds disorder = 10 * second;
  switch (mark.clock) {
    case Clock::elapsed:
      return mark.time < latest_ / 2 && (mark.step == 0 || latest_ - mark.time > disorder) && step_ > 1;
    case Clock::timestamp: return mark.step < step_ && mark.time > latest_ + disorder;
    case Clock::duration: break;
  }
  return mark.step + 1 < step_;
}

// Timestamps run on through a restart, so the time that the run was down counts.
void Series::begin(const Mark& mark, const Start& began) {
  const bool is_first = attempts_++ == 0;
  recurs_ = recurs_ || (!is_first && step_ == total_);
  is_first_interval_ = true;
  step_ = began.step < mark.step ? began.step.value_or(0) : 0;
  if (mark.clock == Clock::timestamp) {
    const bool knows_start = began.time && began.step && *began.time <= mark.time;
    stepped_at_ = latest_ = knows_start ? *began.time : mark.time;
    if (is_first) origin_ = stepped_at_;
    if (is_first && !knows_start) untimed_steps_ = mark.step - step_;
    if (!knows_start) step_ = mark.step;
    return;
  }
  before_ = elapsed();
  stepped_at_ = latest_ = {};
  if (mark.clock == Clock::duration && (!is_first || step_ == 0)) step_ = mark.step - 1;
}

void Series::add(const Mark& mark, const Start& began) {
  if (attempts_ == 0 || is_restart(mark)) begin(mark, began);
  if (mark.total > 0) total_ = mark.total;
  const double steps = mark.step - step_;
  if (mark.clock != Clock::duration) latest_ = std::max(latest_, mark.time);
  if (steps <= 0) return;
  if (mark.clock == Clock::duration) latest_ += steps * mark.time;
  // A resumed attempt's first interval holds its warm-up, and may seem to hold all the earlier steps.
  if (!std::exchange(is_first_interval_, false) || intervals_.empty())
    intervals_.push_back({steps, latest_ - stepped_at_});
  step_ = mark.step;
  stepped_at_ = latest_;
}

RunProgress Series::progress() const {
  RunProgress run{.intervals = intervals_,
                  .step = step_,
                  .total_steps = total_,
                  .elapsed = elapsed(),
                  .restarts = attempts_ - 1};
  if (intervals_.empty()) return run;
  const Interval& last = intervals_.back();
  // The steps before the first timestamp are as many as between two, unless the log begins at step 1.
  run.elapsed += std::min(untimed_steps_, last.steps) * intervals_.front().time / intervals_.front().steps;
  // A bar that jumps from 0 was resumed there.
  constexpr double impossibly_faster = 5;
  Interval& first = run.intervals.front();
  if (first.steps > last.steps && impossibly_faster * first.time / first.steps < last.time / last.steps)
    first.steps = last.steps;
  return run;
}

}  // namespace gpucost::logs
