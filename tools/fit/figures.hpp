#pragma once

#include "bills.hpp"
#include "validation.hpp"

// The tables and the plot of docs/accuracy.md, as Markdown and SVG.
namespace gpucost::fit {

struct Headline {
  std::string_view what;
  double figure = 0;
  Bounds allowed;  // what a range has to hold, or a little worse than the error that has been reached
  bool is_ratio = false;
};
std::vector<Headline> headlines(const Predictions& predictions, const std::vector<WholeForecast>& whole);

std::string headline_table(const std::vector<Headline>& headlines);
// Names each figure that is beyond its limits.
std::string regressions(const std::vector<Headline>& headlines);
std::string peers_table(const Predictions& predictions);

// By hardware, by trainer and by method.
std::string breakdown_table(const Predictions& predictions);

std::string traces_line(const std::vector<Run>& traces, const Constants& constants);
std::string images_line(const std::vector<Run>& runs, const Constants& constants, const Widths& widths);
std::string whole_runs_table(const std::vector<WholeForecast>& forecasts);
std::string scatter_plot(const Predictions& predictions);

// For looking into misses: a row for each run.
std::string residuals_csv(const Predictions& predictions);

}  // namespace gpucost::fit
