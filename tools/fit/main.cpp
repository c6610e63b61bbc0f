// Fits the constants in data/estimate to the runs in data/runs, and rewrites the figures in
// docs/accuracy.md.
//
//     fit ROOT                  the repository's root
//     fit ROOT --check          fails if what it would write differs, or accuracy has regressed
//     fit ROOT --residuals CSV  writes each run's held-out prediction, and changes nothing else

#include <fmt/format.h>

#include <map>

#include "figures.hpp"
#include "gpucost/io/csv.hpp"
#include "gpucost/io/files.hpp"
#include "observations.hpp"
#include "rollouts.hpp"
#include "serving.hpp"
#include "staleness.hpp"
#include "widths.hpp"

namespace gpucost::fit {
namespace {

namespace fs = std::filesystem;

// The table with new values in its second column.
std::string with_values(const fs::path& path, std::span<const double> values) {
  std::vector<CsvRow> rows = parse_csv(read_text(path), path.string());
  for (std::size_t i = 0; i < values.size(); ++i)
    rows.at(i + 1).cells.at(1) = fmt::format("{:.4g}", values[i]);
  std::string text;
  for (const CsvRow& row : rows) {
    for (const std::string& cell : row.cells) text += csv_cell(cell) + ",";
    text.back() = '\n';
  }
  return text;
}

// Replaces what lies between <!-- name --> and <!-- end -->.
void set_figure(std::string& page, std::string_view name, const std::string& figure) {
  const std::string opening = fmt::format("<!-- {} -->\n", name);
  const std::size_t start = page.find(opening);
  const std::size_t end = page.find("<!-- end -->", start);
  if (end == std::string::npos)
    throw Problem("docs/accuracy.md", fmt::format("it has no place for '{}'", name), "");
  page.replace(start + opening.size(), end - start - opening.size(), figure);
}

// Returns the exit code.
int check(const fs::path& root, const std::map<std::string, std::string>& files, std::string faults) {
  for (const auto& [name, text] : files) faults += first_stale_line(name, read_text(root / name), text);
  fmt::print(stderr, "{}", faults);
  return faults.empty() ? 0 : 1;
}

int run(const fs::path& root, std::span<char*> options) {
  const fs::path data = root / "data";
  const std::vector<Run> runs = read_training_runs(data, "runs.csv", prior_constants());
  const std::vector<Run> traces = read_training_runs(data, "traced.csv", prior_constants());
  std::vector<Observation> observations;
  observe_training(observations, runs);
  observe_training(observations, traces);
  const Regression regression(std::move(observations));
  const ServingFit serving =
      fit_serving(read_table(data, "serving.csv"), regression.solve([](const Observation&) { return true; }));

  const std::string_view option = options.empty() ? "" : options[0];

  const bool wants_residuals = option == "--residuals" && options.size() == 2;
  if (!option.empty() && option != "--check" && !wants_residuals)
    throw Problem(std::string(option), "there is no such option", "");

  // A user's cluster is a new organisation, so every figure and range comes from holding one out.
  const Folds folds = fit_folds(regression, runs);
  Predictions predictions = predict(runs, folds);
  Widths widths = fit_widths(predictions);
  const RolloutFit rollouts = fit_rollouts(data, serving.constants, folds, widths);
  const Constants& constants = rollouts.constants;
  widths[Width::rollouts] = rollouts.width;
  const std::vector<Run> whole_runs = read_table(data, "whole_runs.csv");
  const BillFit bills = fit_bills(predictions, whole_runs, constants, widths);
  const std::vector<Headline> figures = headlines(predictions, bills.forecasts);
  if (wants_residuals) {
    write_atomically(options[1], residuals_csv(predictions));
    fmt::print("{}\n{}\n{}", headline_table(figures), rollouts.table, rollouts.residuals);
    return 0;
  }

  std::string page = read_text(root / "docs/accuracy.md");
  set_figure(page, "headlines", headline_table(figures));
  set_figure(page, "peers", peers_table(predictions));
  set_figure(page, "breakdown", breakdown_table(predictions));
  set_figure(page, "traces", traces_line(traces, constants));
  set_figure(page, "whole runs", whole_runs_table(bills.forecasts));
  set_figure(page, "rollouts", rollouts.table);
  set_figure(page, "images",
             images_line(read_training_runs(data, "images.csv", constants), constants, widths));
  set_figure(page, "serving", serving.table);
  const std::map<std::string, std::string> files{
      {"docs/accuracy.md", page},
      {"data/estimate/ranges.csv", with_values(data / "estimate/ranges.csv", widths.values)},
      {"data/estimate/shortfalls.csv",
       with_values(data / "estimate/shortfalls.csv", bills.shortfalls.values)},
      {"data/estimate/constants.csv", with_values(data / "estimate/constants.csv", constants.values)}};
  if (option == "--check") {
    constexpr double serving_limit = 0.05;
    const std::vector<Headline> of_rollouts{
        {"Reinforcement learning: median error", rollouts.median_error, {0, 0.25}},
        {"Reinforcement learning: inside the 80% range", rollouts.inside, {0.7, 0.9}}};
    return check(root, files,
                 regressions(figures) + regressions(of_rollouts) +
                     (serving.median_error > serving_limit ? serving.table : ""));
  }
  for (const auto& [name, text] : files) write_atomically(root / name, text);
  write_atomically(root / "docs/accuracy.svg", scatter_plot(predictions));
  return 0;
}

}  // namespace
}  // namespace gpucost::fit

int main(int argc, char** argv) {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  try {
    if (arguments.size() < 2) throw gpucost::Problem("usage", "fit ROOT [--check | --residuals CSV]", "");
    return gpucost::fit::run(arguments[1], arguments.subspan(2));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fit: %s\n", error.what());
    return 1;
  }
}
