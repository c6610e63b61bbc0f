#include "gpucost/planner/track/progress.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "gpucost/planner/billing/allowances.hpp"

namespace gpucost {
namespace {

constexpr double normal_90th = 1.28;

double seconds_a_step(const Interval& interval) { return interval.time.in(second) / interval.steps; }

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

Interval sum_of(std::span<const Interval> intervals) {
  Interval sum;
  for (const Interval& each : intervals) sum = {sum.steps + each.steps, sum.time + each.time};
  return sum;
}

// Clocks tick in whole seconds, so quick steps are taken several at a time. The first interval stays apart:
// it holds compiling and filling caches.
std::vector<Interval> after_warm_up(std::span<const Interval> intervals) {
  constexpr double most_kept = 2000;
  constexpr Seconds many_ticks = 20 * second;
  constexpr double fewest_kept = 4;
  if (intervals.size() > 1) intervals = intervals.subspan(1);
  const Seconds all = sum_of(intervals).time;
  const Seconds least = std::max(all / most_kept, std::min(many_ticks, all / fewest_kept));
  std::vector<Interval> kept(1);
  for (const Interval& each : intervals) {
    if (kept.back().steps > 0 && kept.back().time >= least) kept.emplace_back();
    kept.back() = {kept.back().steps + each.steps, kept.back().time + each.time};
  }
  // Early steps that are far slower than the rest are warm-up too.
  constexpr double far_slower = 1.5;
  std::vector<double> paces;
  std::ranges::transform(kept, std::back_inserter(paces), seconds_a_step);
  const double usual = median_of(paces);
  const auto tenth = paces.begin() + (std::ssize(paces) + 7) / 10;
  kept.erase(kept.begin(),
             kept.begin() + (std::find_if(paces.begin(), tenth,
                                          [&](double pace) { return pace <= far_slower * usual; }) -
                             paces.begin()));
  return kept;
}

// Takes out of each interval what it has clearly beyond its neighbours, and returns that.
std::vector<Seconds> take_out_pauses(std::vector<Interval>& intervals) {
  constexpr std::ptrdiff_t neighbours = 4;  // on each side
  constexpr double least_share = 0.08;
  constexpr double deviations = 6;  // median absolute ones
  const auto count = std::ssize(intervals);
  std::vector<double> usual;
  std::vector<double> scatter;
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    std::vector<double> near;
    std::transform(intervals.begin() + std::max<std::ptrdiff_t>(0, i - neighbours),
                   intervals.begin() + std::min(count, i + neighbours + 1), std::back_inserter(near),
                   seconds_a_step);
    usual.push_back(median_of(std::move(near)));
    scatter.push_back(std::abs(seconds_a_step(intervals[static_cast<std::size_t>(i)]) - usual.back()));
  }
  const double noise = deviations * median_of(scatter);
  std::vector<Seconds> pauses(intervals.size());
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    const double excess = seconds_a_step(intervals[i]) - usual[i];
    if (excess <= std::max({noise, least_share * usual[i], 2 / intervals[i].steps})) continue;
    pauses[i] = excess * intervals[i].steps * second;
    intervals[i].time = intervals[i].time - pauses[i];
  }
  return pauses;
}

// They are taken to recur as they have. One that is far longer than the others was a stall, and counts as a
// usual one.
void add_pauses(RunPace& pace, std::span<const Interval> intervals, std::span<const Seconds> pauses,
                double steps_before) {
  constexpr double stall = 20;
  std::vector<double> lengths;
  double steps = steps_before;
  double steps_at_last = 0;
  for (std::size_t i = 0; i < pauses.size(); ++i) {
    steps += intervals[i].steps;
    if (pauses[i] == Seconds{}) continue;
    lengths.push_back(pauses[i].in(second));
    steps_at_last = steps;
  }
  if (lengths.empty()) return;
  const double usual = median_of(lengths);
  const double spacing = steps_at_last / static_cast<double>(lengths.size());
  double sum = 0;
  for (const double length : lengths) sum += length > stall * usual && lengths.size() > 2 ? usual : length;
  pace.steps_since_pause = std::min(spacing, steps - steps_at_last);
  pace.pauses = sum * second / (steps - pace.steps_since_pause);
}

// A straight line through the later half, by least squares. Its slope counts only where it is far beyond its
// error.
void add_steady_pace(RunPace& pace, std::span<const Interval> intervals, bool has_rollouts) {
  constexpr std::size_t fewest_for_a_trend = 6;
  const double clear_errors = has_rollouts ? 4 : 8;
  const double clear_share = has_rollouts ? 0.03 : 0.1;
  const auto recent =
      intervals.last(std::min(intervals.size(), std::max(fewest_for_a_trend, (intervals.size() + 1) / 2)));
  const auto [steps, time] = sum_of(recent);
  const double mean = std::max(1e-6, time.in(second) / steps);
  double position = -steps / 2;
  double spread = 0;
  double covariance = 0;
  double variance = 0;
  for (const Interval& each : recent) {
    const double x = position + each.steps / 2;
    const double y = seconds_a_step(each) - mean;
    position += each.steps;
    spread += each.steps * x * x;
    covariance += each.steps * x * y;
    variance += each.steps * y * y;
  }
  const auto count = static_cast<double>(recent.size());
  const double slope = spread > 0 ? covariance / spread : 0;
  const double unexplained = std::max(0.0, variance - slope * covariance);
  const bool grows = recent.size() >= fewest_for_a_trend && slope * steps > clear_share * mean &&
                     slope * covariance * (count - 2) > clear_errors * clear_errors * unexplained;
  const Interval whole = sum_of(intervals);
  const double shift = grows ? 0 : seconds_a_step(whole) / mean - 1;
  const double error = normal_90th * std::sqrt((grows ? unexplained : variance) / steps / count) / mean;
  constexpr double doubt_of_one_interval = 0.4;
  pace.growth = (grows ? slope : 0) * second;
  pace.step = mean * second + pace.growth * (steps / 2);
  pace.measured_steps = whole.steps;
  pace.doubt = std::hypot(shift, error, doubt_of_one_interval / (count * count));
}

}  // namespace

RunPace pace_of(const RunProgress& run) {
  std::vector<Interval> intervals = after_warm_up(run.intervals);
  const std::vector<Seconds> pauses = take_out_pauses(intervals);
  RunPace pace;
  add_pauses(pace, intervals, pauses, sum_of(run.intervals).steps - sum_of(intervals).steps);
  add_steady_pace(pace, intervals, run.has_rollouts);
  return pace;
}

// Growth is expected to go on for twice as long as it has been seen. It may stop now, or go on to the end.
TimeLeft time_left(const RunProgress& run, const RunPace& pace, double steps) {
  if (steps <= 0) return {};
  const auto with_growth_for = [&](double growing) {
    const Seconds steady = steps * pace.step + pace.growth * growing * (steps - growing / 2);
    return steady + (steps + pace.steps_since_pause) * pace.pauses;
  };
  const bool has_paused = pace.pauses > Seconds{};
  const double evaluation = run.will_evaluate && !has_paused ? allowance(Allowance::evaluation) : 0;
  const double unseen =
      has_paused ? 0 : allowance(Allowance::unseen_pauses) * steps / (steps + pace.measured_steps);
  const double drift = allowance(Allowance::pace_drift);
  const double of_rollouts = run.has_rollouts ? allowance(Allowance::rollout_drift) : 0;
  return {{.low = with_growth_for(0) / (1 + std::hypot(pace.doubt, drift, of_rollouts / 2)),
           .expected = with_growth_for(std::min(steps, 2 * pace.measured_steps)) * (1 + evaluation),
           .high = with_growth_for(steps) *
                   (1 + evaluation + std::hypot(std::hypot(pace.doubt, drift), unseen, of_rollouts))}};
}

Seconds TimeLeft::at(double quantile) const {
  if (range.expected == Seconds{}) return {};
  const double to_the_end = quantile > 0.5 ? range.high / range.expected : range.expected / range.low;
  return range.expected * std::pow(to_the_end, std::log(quantile / (1 - quantile)) / std::log(9));
}

}  // namespace gpucost
