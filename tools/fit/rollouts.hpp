#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "statistics.hpp"
#include "validation.hpp"

namespace gpucost::fit {

struct RolloutFit {
  Constants constants;  // those that were given, with the rollout_ ones filled in
  double width = 0;
  // With the organisation held out.
  double median_error = 0;
  double inside = 0;
  std::string table;      // as Markdown
  std::string residuals;  // as CSV
};

// The runs move only the rollout_ constants. `folds` hold the others, as they are without each organisation.
RolloutFit fit_rollouts(const std::filesystem::path& data, const Constants& others, const Folds& folds,
                        const Widths& widths);

}  // namespace gpucost::fit
