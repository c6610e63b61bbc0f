#include "gpucost/evidence/uncertainty.hpp"

#include "gpucost/core/table.hpp"
#include "tables/ranges.hpp"

namespace gpucost {

const Widths& fitted_widths() {
  static constexpr Widths widths{
      typed_table(tables::ranges, [](const tables::RangesRow& row) { return row.value; })};
  return widths;
}

Evidence evidence_for(const Job& job, const Accelerator& accelerator, int witnesses) {
  const int has_experts = job.model->experts > 1 ? 1 : 0;
  const int of_model = job.model->novel || job.teacher ? 2 : has_experts;
  // Chosen so that about four in five of the few runs with images are inside the range.
  constexpr int for_images = 3;
  constexpr int most = 4;
  return {.witnesses = witnesses,
          .recent = job.software.year >= first_recent_year,
          .vendor_stack = !accelerator.runs_cuda(),
          .has_rollouts = job.rollouts.has_value(),
          .unusual_architecture = job.images ? std::min(of_model + for_images, most) : of_model};
}

double exposed_share(const StepTime& step) {
  using enum TimePart;
  return 1 - (step[matmul] + step[attention] + step[elementwise] + step[output_and_loss]) / step.total();
}

Spread spread_of(const Evidence& evidence, double exposed_share, const Widths& widths) {
  // Too few runs measure reinforcement learning to tell what widens its error, beyond the vendor.
  if (evidence.has_rollouts) {
    const double scale = widths[Width::rollouts] * (evidence.vendor_stack ? widths[Width::vendor_stack] : 1);
    return {.slow = scale, .fast = scale};
  }
  const double exposed = widths[Width::exposed] * exposed_share;
  double scale = std::sqrt(widths[Width::base] * widths[Width::base] + exposed * exposed +
                           widths[Width::thin_gpu] * widths[Width::thin_gpu] / (1 + evidence.witnesses));
  if (evidence.recent) scale *= widths[Width::recent];
  if (evidence.vendor_stack) scale *= widths[Width::vendor_stack];
  for (int i = 0; i < evidence.unusual_architecture; ++i) scale *= widths[Width::architecture];
  return {.slow = scale * widths[Width::slow_side], .fast = scale * widths[Width::fast_side]};
}

double memory_scale(const Memory& memory, const Widths& widths) {
  return std::hypot(widths[Width::memory_base],
                    widths[Width::memory_inexact] * (1 - memory.exact() / memory.needed));
}

double least_memory_scale(const Widths& widths) { return widths[Width::memory_base]; }

double chance_of_fitting(const Memory& memory, double scale) {
  return 1 / (1 + std::pow(memory.needed / memory.capacity, 1 / scale));
}

Range<Bytes> needed_range(const Memory& memory, double scale) {
  const double factor = Spread{scale, scale}.factor(likely);
  return {memory.needed / factor, memory.needed, memory.needed * factor};
}

}  // namespace gpucost
