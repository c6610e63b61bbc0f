#include "gpucost/evidence/measured_runs.hpp"

#include <utility>

#include "gpucost/core/choice.hpp"
#include "gpucost/core/table.hpp"
#include "gpucost/hardware/built_in.hpp"
#include "tables/rollouts.hpp"
#include "tables/runs.hpp"
#include "tables/shapes.hpp"
#include "tables/sources.hpp"

namespace gpucost {
namespace {

constexpr MeasuredRun described_by(const auto& row, int length, std::optional<TokenRate> rate) {
  const std::string_view shape = tables::shapes[row.shape].shape;
  return {.name = row.run,
          .source = tables::sources[row.source].source,
          .model = shape.substr(0, shape.find('/')),
          .gpu = &built_in::accelerators[row.gpu],
          .gpus = row.gpus,
          .active_parameters = tables::shapes[row.shape].active_parameters,
          .seq_len = length,
          .year = row.software_year,
          .method = exact_choice<Method>(row.method),
          .family = tables::trainers[row.framework].family,
          .precision = row.precision,
          .rate = rate};
}

constexpr auto run_table = typed_table(tables::runs, [](const tables::RunsRow& row) {
  return described_by(row, row.seq_len, with_unit(row.measured_tokens_per_second, token / second));
});

constexpr auto rollout_table = typed_table(tables::rollouts, [](const tables::RolloutsRow& row) {
  const int length = row.input_len + row.output_len;
  return described_by(
      row, length,
      1.0 * row.global_batch * row.rollouts * length * token / (row.measured_step_seconds * second));
});

constexpr auto witness_counts = [] {
  std::array<std::array<bool, tables::sources.size()>, tables::accelerators.size()> measured{};
  std::array<std::size_t, tables::sources.size()> first_of_organisation{};
  for (std::size_t i = 0; i < tables::sources.size(); ++i) {
    while (tables::sources[first_of_organisation[i]].organisation != tables::sources[i].organisation)
      ++first_of_organisation[i];
  }
  std::array<int, tables::accelerators.size()> counts{};
  for (const tables::RunsRow& row : tables::runs) {
    if (row.measured_tokens_per_second &&
        !std::exchange(measured[row.gpu][first_of_organisation[row.source]], true))
      ++counts[row.gpu];
  }
  return counts;
}();

// How far each difference puts a run from a job, in doublings of the model's size. They say what a reader
// would sooner see matched.
constexpr double other_generation = 5;
constexpr double other_gpu = 3;
constexpr double other_method = 3;
constexpr double other_software = 1;  // the trainer, or the precision
constexpr double minor = 0.4;         // a year, or a doubling of the GPU count or of the length

double doublings(double a, double b) { return std::abs(std::log2(a / b)); }
double unless(bool same, double penalty) { return same ? 0 : penalty; }

}  // namespace

int witnesses_of(std::string_view gpu) {
  return witness_counts.at(static_cast<std::size_t>(find_named(accelerators(), gpu) - accelerators().data()));
}

const MeasuredRun& nearest_run(const Likeness& job, int gpus) {
  const auto runs = job.has_rollouts ? std::span<const MeasuredRun>(rollout_table) : run_table;
  const MeasuredRun* nearest = runs.data();
  double shortest = std::numeric_limits<double>::infinity();
  for (const MeasuredRun& run : runs) {
    double distance =
        unless(run.gpu->name == job.gpu, other_gpu) +
        unless(run.gpu->generation == job.generation, other_generation) +
        unless(run.method == job.method, other_method) + unless(run.family == job.family, other_software) +
        unless(run.precision == job.precision->name, other_software) + minor * std::abs(run.year - job.year);
    if (!run.rate || distance >= shortest) continue;
    distance += doublings(run.active_parameters, job.active_parameters) + minor * doublings(run.gpus, gpus) +
                minor * doublings(run.seq_len, job.length);
    if (distance < shortest) {
      shortest = distance;
      nearest = &run;
    }
  }
  return *nearest;
}

}  // namespace gpucost
