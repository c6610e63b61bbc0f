#include "gpucost/planner/billing/shortfalls.hpp"

#include "gpucost/core/table.hpp"
#include "tables/shortfalls.hpp"

namespace gpucost {

const Shortfalls& fitted_shortfalls() {
  static constexpr Shortfalls shortfalls{
      typed_table(tables::shortfalls, [](const tables::ShortfallsRow& row) { return row.value; })};
  return shortfalls;
}

// Each of the choices that this trainer has on this many GPUs counts the same.
Openness openness_of(const Evaluator& evaluator, int gpus) {
  const Pins& pins = evaluator.job().pins;
  const Abilities& abilities = evaluator.abilities();
  double choices = 0;
  double open = 0;
  const auto count = [&](bool exists, bool is_pinned) {
    choices += exists ? 1 : 0;
    open += exists && !is_pinned ? 1 : 0;
  };
  count(true, pins.micro_batch || pins.micro_batch_tokens);
  count(true, pins.recompute.has_value());
  count(gpus > 1 && abilities.max_zero > 0, pins.zero.has_value());
  count(gpus > 1 && abilities.tensor_parallel, pins.tp || pins.pp);

  const double unsettled = 1 - evaluator.trust();
  return {.layout = unsettled * open / choices,
          .trainer = evaluator.job().software.trainer == nullptr ? unsettled : 0};
}

}  // namespace gpucost
