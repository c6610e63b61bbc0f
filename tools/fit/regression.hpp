#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "gpucost/cost/constants.hpp"

namespace gpucost::fit {

// One measurement that the constants should explain.
struct Observation {
  std::string source;
  std::string organisation;
  std::string series;  // observations that share a bias: one source's speeds, say. Empty for none
  double weight = 1;
  double noise = 0;                                  // the scale of an ordinary residual
  std::function<double(const Constants&)> residual;  // log(predicted / measured)
};

Constants prior_constants();

// Takes from `chosen` the constants whose names begin so, and the rest from `others`.
Constants with_those_named(std::string_view prefix, const Constants& chosen, Constants others);

// The most probable constants, under a Cauchy loss on the residuals and normal priors on each constant's
// logarithm (its log-odds, for a share).
//
// One source's runs share an unknown bias: a power cap, a flag that it does not mention. Each series gets
// an offset for that, which is thrown away afterwards, so that the constants are not bent to absorb it.
class Regression {
 public:
  explicit Regression(std::vector<Observation> observations);

  // Always from the priors, so that nothing of an excluded observation can leak in.
  [[nodiscard]] Constants solve(const std::function<bool(const Observation&)>& included) const;

 private:
  std::vector<Observation> observations_;
  std::vector<std::vector<std::size_t>> depends_on_;  // the constants that each observation feels
  std::vector<int> offset_of_;                        // each one's index among the unknowns, or -1
  int unknowns_ = constant_count;
};

}  // namespace gpucost::fit
