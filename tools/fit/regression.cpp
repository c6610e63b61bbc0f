#include "regression.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <map>
#include <utility>

#include "tables/constants.hpp"

namespace gpucost::fit {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double offset_spread = 0.1;
constexpr int iterations = 14;
constexpr int reweightings = 4;  // of each linearisation
constexpr double difference_step = 1e-4;

// An unknown is a constant's distance from its prior, in standard deviations.
double value_of(std::size_t index, double deviations) {
  const auto& row = tables::constants.at(index);
  const double factor = std::exp(row.prior_spread * deviations);
  return row.unit == "share" ? row.prior * factor / (1 - row.prior + row.prior * factor) : row.prior * factor;
}

Constants constants_at(const VectorXd& unknowns) {
  Constants constants;
  for (std::size_t i = 0; i < constant_count; ++i)
    constants.values[i] = value_of(i, unknowns[static_cast<Index>(i)]);
  return constants;
}

// A residual and its slopes, both in units of the observation's noise.
struct Linearised {
  double weight = 0;
  double residual = 0;
  std::vector<std::pair<Index, double>> slopes;
};

// The constants' priors are normal. The offsets' is Cauchy, since a few sources are several times slower than
// the rest, and under a normal prior they would drag every prediction their way.
VectorXd pull_of_priors(const VectorXd& unknowns) {
  VectorXd pull = 2 / (1 + unknowns.array().square());
  pull.head(constant_count).setOnes();
  return pull;
}

// Iteratively reweighted least squares, with Levenberg's damping.
VectorXd robust_step(const std::vector<Linearised>& rows, const VectorXd& unknowns, double damping) {
  VectorXd step = VectorXd::Zero(unknowns.size());
  for (int pass = 0; pass < reweightings; ++pass) {
    const VectorXd pull = pull_of_priors(unknowns + step);
    MatrixXd normal = (pull.array() + damping).matrix().asDiagonal();
    VectorXd gradient = pull.cwiseProduct(unknowns);
    for (const Linearised& row : rows) {
      double after = row.residual;
      for (const auto& [i, slope] : row.slopes) after += slope * step[i];
      const double weight = row.weight / (1 + after * after);
      for (const auto& [i, slope] : row.slopes) {
        gradient[i] += weight * slope * row.residual;
        for (const auto& [j, other] : row.slopes) normal(i, j) += weight * slope * other;
      }
    }
    step = -normal.ldlt().solve(gradient);
  }
  return step;
}

}  // namespace

Constants prior_constants() { return constants_at(VectorXd::Zero(constant_count)); }

Constants with_those_named(std::string_view prefix, const Constants& chosen, Constants others) {
  for (std::size_t i = 0; i < constant_count; ++i) {
    if (tables::constants[i].constant.starts_with(prefix)) others.values[i] = chosen.values[i];
  }
  return others;
}

Regression::Regression(std::vector<Observation> observations) : observations_(std::move(observations)) {
  std::map<std::string, int> offsets;
  const Constants priors = prior_constants();
  for (const Observation& observation : observations_) {
    if (!observation.series.empty() && offsets.try_emplace(observation.series, unknowns_).second) ++unknowns_;
    offset_of_.push_back(observation.series.empty() ? -1 : offsets[observation.series]);

    auto& felt = depends_on_.emplace_back();
    const double usual = observation.residual(priors);
    for (std::size_t i = 0; i < constant_count; ++i) {
      const auto moves = [&](double deviations) {
        Constants moved = priors;
        moved.values[i] = value_of(i, deviations);
        return observation.residual(moved) != usual;
      };
      if (moves(3) || moves(-3)) felt.push_back(i);
    }
  }
}

Constants Regression::solve(const std::function<bool(const Observation&)>& included) const {
  VectorXd unknowns = VectorXd::Zero(unknowns_);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    Constants constants = constants_at(unknowns);
    const Constants nudged = constants_at(unknowns.array() + difference_step);
    std::vector<Linearised> rows;
    for (std::size_t n = 0; n < observations_.size(); ++n) {
      const Observation& observation = observations_[n];
      if (!included(observation)) continue;
      const double residual = observation.residual(constants);
      Linearised row{.weight = observation.weight, .residual = residual / observation.noise};
      for (const std::size_t i : depends_on_[n]) {
        const double value = std::exchange(constants.values[i], nudged.values[i]);
        row.slopes.emplace_back(
            i, (observation.residual(constants) - residual) / difference_step / observation.noise);
        constants.values[i] = value;
      }
      if (const Index offset = offset_of_[n]; offset >= 0) {
        row.residual += offset_spread * unknowns[offset] / observation.noise;
        row.slopes.emplace_back(offset, offset_spread / observation.noise);
      }
      rows.push_back(std::move(row));
    }
    unknowns += robust_step(rows, unknowns, 0.5 + 20 * std::exp2(-iteration));
  }
  return constants_at(unknowns);
}

}  // namespace gpucost::fit
