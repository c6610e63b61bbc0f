#include "gpucost/cost/completions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "gpucost/core/bisect.hpp"

namespace gpucost {
namespace {

double normal_share_below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

// E[min(L, limit)], where ln L is normal.
double limited_mean(double log_median, double spread, double limit) {
  const double z = (std::log(limit) - log_median) / spread;
  return std::exp(log_median + spread * spread / 2) * normal_share_below(z - spread) +
         limit * normal_share_below(-z);
}

}  // namespace

std::vector<Stretch> stretches_of(double mean, double cap, double spread) {
  constexpr double farthest = 6;            // deviations
  constexpr double widest_share = 1.0 / 6;  // of the cap
  const double log_median = last_where(std::log(mean) - spread * spread, std::log(cap) + farthest * spread,
                                       [&](double tried) { return limited_mean(tried, spread, cap) < mean; });
  const double last = std::min(cap, std::exp(log_median + farthest * spread));
  const double first_to_end = std::exp(log_median - 2 * spread);
  std::vector<Stretch> stretches;
  double start = 0;
  double generated = 0;
  constexpr double rounding = 1e-6;
  while (start < last * (1 - rounding)) {
    const double end =
        std::min({last, start + widest_share * cap, std::max(first_to_end, start * std::exp(spread / 2))});
    const double by_end = limited_mean(log_median, spread, end);
    stretches.push_back({start, end - start, std::clamp((by_end - generated) / (end - start), 0.0, 1.0)});
    start = end;
    generated = by_end;
  }
  return stretches;
}

}  // namespace gpucost
