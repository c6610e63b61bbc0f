#pragma once

#include <array>

#include "gpucost/core/range.hpp"
#include "gpucost/cost/memory.hpp"
#include "gpucost/cost/step_time.hpp"
#include "tables/ranges_keys.hpp"

namespace gpucost {

// How far a real step may be from the estimate. The log of their ratio follows a logistic law, whose tails
// are heavier than a normal one's, with a scale for each side.
struct Spread {
  double slow = 0;
  double fast = 0;

  // The factor on time that a share `quantile` of real runs stay under.
  [[nodiscard]] double factor(double quantile) const {
    return std::pow(quantile / (1 - quantile), quantile > 0.5 ? slow : fast);
  }
  [[nodiscard]] Spread times(double share) const { return {share * slow, share * fast}; }
  // With an independent error that stays within this factor four times in five.
  [[nodiscard]] Spread widened(double factor) const {
    const double scale = std::log(factor) / std::log(9);
    return {std::hypot(slow, scale), std::hypot(fast, scale)};
  }
};

// The values of data/estimate/ranges.csv, fitted to out-of-sample errors.
struct Widths {
  std::array<double, width_count> values{};
  double operator[](Width width) const { return values[static_cast<std::size_t>(width)]; }
  double& operator[](Width width) { return values[static_cast<std::size_t>(width)]; }
};
const Widths& fitted_widths();

inline constexpr int first_recent_year = 2025;

// How much the measured runs say about a job on an accelerator.
struct Evidence {
  int witnesses = 0;  // organisations that measured the accelerator
  bool recent = false;
  bool vendor_stack = false;
  bool has_rollouts = false;
  int unusual_architecture = 0;  // 1 for experts, 2 for operators that no run covers
};
Evidence evidence_for(const Job& job, const Accelerator& accelerator, int witnesses);

// The share of a step that is not kernels: what varies most from one installation to the next.
double exposed_share(const StepTime& step);

Spread spread_of(const Evidence& evidence, double exposed_share, const Widths& widths = fitted_widths());

// The logistic scale of the log of the real peak over the estimated one.
double memory_scale(const Memory& memory, const Widths& widths = fitted_widths());
double least_memory_scale(const Widths& widths = fitted_widths());

// A plan is made only where its chance of fitting is at least this.
inline constexpr double likely = 0.9;

double chance_of_fitting(const Memory& memory, double scale);
Range<Bytes> needed_range(const Memory& memory, double scale);

}  // namespace gpucost
