#include "rollouts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "gpucost/core/table.hpp"
#include "parallel.hpp"
#include "tables/ranges.hpp"

namespace gpucost::fit {
namespace {

constexpr std::string_view prefix = "rollout_";
constexpr double rollout_noise = 0.15;
constexpr double most_steps_of_a_source = 5;

StepTime step_of(const Run& run, const Constants& constants) {
  return Evaluator(run.job, run.hardware.accelerator, {}, constants).step(run.hardware.topology, run.layout);
}

// A log's generation includes waking the engine and sending it the weights.
Constants solve_without(const std::vector<Run>& runs, const Constants& others,
                        std::string_view organisation) {
  std::vector<Observation> observations;
  for (const Run& run : runs) {
    if (run.organisation == organisation) continue;
    const auto count = static_cast<int>(std::ranges::count(runs, run.source, &Run::source));
    const auto observe = [&](auto ratio) {
      observations.push_back({.weight = source_weight(count, most_steps_of_a_source),
                              .noise = rollout_noise,
                              .residual = [&run, &others, ratio](const Constants& trial) {
                                return std::log(ratio(step_of(run, with_those_named(prefix, trial, others))));
                              }});
    };
    observe([whole = measured_step(run)](const StepTime& step) { return step.total() / whole; });
    if (const auto logged = with_unit(number_in(run.record, "measured_generation_seconds"), second))
      observe([logged = *logged](const StepTime& step) {
        return (step[TimePart::generation] + step[TimePart::weight_sync]) / logged;
      });
  }
  return with_those_named(
      prefix, Regression(std::move(observations)).solve([](const Observation&) { return true; }), others);
}

struct HeldOut {
  const Run* run = nullptr;
  StepTime step;
  double vendor_factor = 1;

  [[nodiscard]] double log_error() const { return std::log(measured_step(*run) / step.total()); }
};

// Four in five errors of a logistic law are within ln 9 of its scale.
double width_without(const std::vector<HeldOut>& all, std::string_view organisation) {
  Sample errors(most_steps_of_a_source);
  for (const HeldOut& each : all) {
    if (each.run->organisation != organisation)
      errors.add(each.run->source, std::abs(each.log_error()) / each.vendor_factor);
  }
  return std::max(tables::ranges.at(static_cast<std::size_t>(Width::rollouts)).least,
                  errors.quantile(0.8) / std::log(9));
}

struct Scores {
  Sample errors{most_steps_of_a_source};
  Sample inside{most_steps_of_a_source};

  [[nodiscard]] std::string row(std::string_view name) const {
    return fmt::format("| {} | {} | {:.0f}% | {:.0f}% | {:.0f}% |\n", name, errors.size(),
                       100 * errors.median(), 100 * errors.quantile(0.9), 100 * inside.mean());
  }
};

void score(RolloutFit& fit, const std::vector<HeldOut>& all) {
  Scores overall;
  std::map<std::string, Scores> by_organisation;
  for (const HeldOut& each : all) {
    const Run& run = *each.run;
    const double scale = width_without(all, run.organisation) * each.vendor_factor;
    for (Scores* scores : {&overall, &by_organisation[run.organisation]}) {
      scores->errors.add(run.source, std::abs(std::expm1(-each.log_error())));
      scores->inside.add(run.source, is_inside(each.log_error(), {scale, scale}) ? 1 : 0);
    }
    fit.residuals += fmt::format("{},{},{:.4g},{:.4g},{:.4g}\n", run.name, measured_step(run).in(second),
                                 each.step.total().in(second), each.step[TimePart::generation].in(second),
                                 each.step[TimePart::weight_sync].in(second));
  }
  fit.median_error = overall.errors.median();
  fit.inside = overall.inside.mean();
  fit.table =
      "| Step time, with the organisation held out | Runs | Median error | 90th percentile | Inside the 80% "
      "range |\n| --- | --: | --: | --: | --: |\n" +
      overall.row("All");
  for (const auto& [organisation, scores] : by_organisation) fit.table += scores.row(organisation);
}

}  // namespace

RolloutFit fit_rollouts(const std::filesystem::path& data, const Constants& others, const Folds& folds,
                        const Widths& widths) {
  const std::vector<Run> runs =
      read_training_runs(data, "rollouts.csv", with_those_named(prefix, prior_constants(), others));
  Folds fitted{{"", others}};
  for (const Run& run : runs) {
    const auto fold = folds.find(run.organisation);
    fitted[run.organisation] =
        fold != folds.end() ? with_those_named("serve_", others, fold->second) : others;
  }
  for_each_in_parallel(
      fitted, [&](Folds::value_type& fold) { fold.second = solve_without(runs, fold.second, fold.first); });

  // What a run leaves open is searched again, under the constants that know nothing of it.
  std::vector<HeldOut> all;
  all.reserve(runs.size());
  for (const Run& run : runs) {
    const Constants& constants = fitted.at(run.organisation);
    all.push_back({&run, step_of(with_layout(run, constants), constants),
                   run.hardware.accelerator.runs_cuda() ? 1 : widths[Width::vendor_stack]});
  }
  RolloutFit fit{.constants = fitted.at(""),
                 .width = width_without(all, ""),
                 .residuals = "run,measured_seconds,seconds,generation,weight_sync\n"};
  score(fit, all);
  return fit;
}

}  // namespace gpucost::fit
