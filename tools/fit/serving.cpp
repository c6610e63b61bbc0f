#include <fmt/format.h>

#include "gpucost/input/read_job.hpp"
#include "serving.hpp"
#include "statistics.hpp"
#include "tables/constants.hpp"

namespace gpucost::fit {
namespace {

constexpr double noise = 0.06;

Constants combined(const Constants& of_training, const Constants& of_serving) {
  return with_those_named("serve_", of_serving, of_training);
}

// Here a run is its own "organisation", so that it can be held out alone.
Observation observe(const Run& run, const Constants& of_training) {
  StoredFiles files;
  Settings settings = run.settings;
  const HostingQuery query{.service = read_service(settings, files),
                           .hardware = read_hardware(settings, files.catalog(settings))};
  const auto answer = ask<HostingAnswer>(query, files.tables, run);
  const TokenRate measured =
      number_in(run.record, "measured_output_tokens_per_second").value() * token / second;
  return {.source = run.source,
          .organisation = run.name,
          .noise = noise,
          .residual = [=](const Constants& trial) {
            const Constants constants = combined(of_training, trial);
            const Replica replica(answer.service, answer.pick.machine.hardware, answer.pick.tp, constants);
            return std::log(replica.pace(answer.pick.full.batch).rate / measured);
          }};
}

struct Errors {
  Sample relative;
  Sample logarithmic;
};

Errors held_out(const Regression& regression, const std::vector<Observation>& observations,
                std::string Observation::* key) {
  Errors errors;
  for (const Observation& left_out : observations) {
    const double residual = left_out.residual(
        regression.solve([&](const Observation& each) { return each.*key != left_out.*key; }));
    errors.relative.add(left_out.source, std::abs(std::expm1(residual)));
    errors.logarithmic.add(left_out.source, std::abs(residual));
  }
  return errors;
}

}  // namespace

ServingFit fit_serving(const std::vector<Run>& runs, const Constants& of_training) {
  std::vector<Observation> observations;
  observations.reserve(runs.size());
  for (const Run& run : runs) observations.push_back(observe(run, of_training));
  const Regression regression(observations);
  const Errors by_run = held_out(regression, observations, &Observation::organisation);
  const Errors by_source = held_out(regression, observations, &Observation::source);

  ServingFit fit{.constants =
                     combined(of_training, regression.solve([](const Observation&) { return true; }))};
  fit.median_error = by_run.relative.median();
  // Four in five errors of a logistic law are within ln 9 of its scale.
  fit.constants.values[static_cast<std::size_t>(Constant::serve_range)] =
      by_source.logarithmic.quantile(0.8) / std::log(9);
  fit.table = fmt::format(
      "| Output tokens a second, {} runs | Median error | 90th percentile |\n|---|--:|--:|\n", runs.size());
  for (const auto& [name, errors] :
       {std::pair{"One run held out", &by_run}, {"Its whole source held out", &by_source}}) {
    fit.table += fmt::format("| {} | {:.1f}% | {:.1f}% |\n", name, 100 * errors->relative.median(),
                             100 * errors->relative.quantile(0.9));
  }
  return fit;
}

}  // namespace gpucost::fit
