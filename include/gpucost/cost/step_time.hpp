#pragma once

#include "gpucost/core/breakdown.hpp"
#include "gpucost/cost/layer_pass.hpp"
#include "gpucost/cost/weights.hpp"

namespace gpucost {

// Communication counts only as far as compute does not hide it.
enum class TimePart : std::uint8_t {
  matmul,
  attention,
  elementwise,
  dequantize,
  output_and_loss,
  optimizer,
  host,
  tensor_parallel,
  context_parallel,
  expert_parallel,
  data_parallel,
  pipeline,
  offload,
  waiting,
  generation,
  weight_sync
};
constexpr auto names_of(TimePart /*unused*/) {
  return std::to_array<std::string_view>({"matmul", "attention", "elementwise", "dequantize",
                                          "output_and_loss", "optimizer", "host", "tensor_parallel",
                                          "context_parallel", "expert_parallel", "data_parallel", "pipeline",
                                          "offload", "waiting", "generation", "weight_sync"});
}
using StepTime = Breakdown<TimePart, Seconds>;

// One optimizer step.
StepTime step_time(const Setup& setup, const Topology& topology, const Layout& layout, const Weights& weights,
                   const MicroBatchWork& work, const LayerPass& pass);

// Lower bound on the step of any layout that differs from this one only in its sharding, or by less
// interleaving.
Seconds least_step_time(const Setup& setup, const Layout& layout, const Weights& weights,
                        const MicroBatchWork& work, const LayerPass& pass);

// The same at any micro-batch, from `least_row_work`.
Seconds least_time_of_rows(const Setup& setup, Layout layout, const MicroBatchWork& row,
                           const LayerPass& pass);

// What replicas of one stage spend on their weights in a step, beside `compute` for each micro-batch:
// sharing them and their gradients, updating them, and moving them to and from the host.
void add_weight_updates(StepTime& time, const Setup& setup, const Topology& topology, const Layout& layout,
                        const Weights& weights, Seconds compute);

// Lower bound on the gradient traffic between nodes, in any layout with this mesh.
Seconds least_gradient_traffic(const Setup& setup, const Topology& topology, const Layout& layout,
                               const Weights& weights);
// Lower bound on a step with at least this much of both, at this micro-batch or a smaller one.
Seconds least_with_traffic(const Setup& setup, const Layout& layout, Seconds passes, Seconds traffic);
// Lower bound on the host's optimizer step for any layout with this mesh and offload.
Seconds least_offload_time(const Setup& setup, const Layout& layout, const Weights& weights);

}  // namespace gpucost
