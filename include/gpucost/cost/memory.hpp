#pragma once

#include "gpucost/core/breakdown.hpp"
#include "gpucost/cost/activations.hpp"
#include "gpucost/cost/weights.hpp"

namespace gpucost {

enum class MemoryPart : std::uint8_t {
  weights,
  gradients,
  optimizer,
  activations,
  logits,
  buffers,
  rollout_engine
};
constexpr auto names_of(MemoryPart /*unused*/) {
  return std::to_array<std::string_view>(
      {"weights", "gradients", "optimizer", "activations", "logits", "buffers", "rollout_engine"});
}

// The fullest GPU at the worst moment of a step.
struct Memory {
  Breakdown<MemoryPart, Bytes> live;
  Bytes slack;    // in the allocator's pool, beyond live tensors
  Bytes context;  // the driver's and the collectives library's
  Bytes needed;   // the least that the process can get by with
  Bytes capacity;
  Bytes model_states;  // weights, gradients and optimizer state, whether or not all are live at the peak
  Bytes host;          // offloaded from this GPU

  [[nodiscard]] Bytes allocated() const { return live.total(); }
  [[nodiscard]] Bytes reserved() const { return allocated() + slack; }
  [[nodiscard]] Bytes process() const { return reserved() + context; }
  [[nodiscard]] bool fits() const { return needed <= capacity; }

  // What follows from counting parameters.
  [[nodiscard]] Bytes exact() const {
    return live[MemoryPart::weights] + live[MemoryPart::gradients] + live[MemoryPart::optimizer] +
           live[MemoryPart::rollout_engine];
  }

  // As if all but the exact parts and the context were `factor` times as large.
  void scale(double factor);
  // With this much held by a rollout engine, and by its driver context.
  void share_with_engine(Bytes held, Bytes its_context);
};

// What one micro-batch sends to the host, over all layers.
Bytes offloaded_activations(const Setup& setup, const Layout& layout, const Activations& activations);

Memory peak_memory(const Setup& setup, const Layout& layout, const Weights& weights,
                   const Activations& activations);

// Of the fullest stage: the weights, gradients and optimizer state, and the same with the layers that are
// gathered. Each is a lower bound on the peak of this layout at any micro-batch.
Bytes least_model_states(const Setup& setup, const Layout& layout, const Weights& weights);
Bytes least_resident(const Setup& setup, const Layout& layout, const Weights& weights);

// Lower bound on the peak of this layout under any sharding.
Bytes least_activations(const Setup& setup, const Layout& layout, const Activations& activations);

}  // namespace gpucost
