#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "gpucost/cost/memory.hpp"
#include "gpucost/cost/rollout_model.hpp"
#include "gpucost/cost/step_time.hpp"

namespace gpucost {

// The time and memory of a training step, in any layout. Only the first layout with a new slice walks the
// operators and allocates; the rest are arithmetic.
class StepModel {
 public:
  explicit StepModel(Setup setup);
  StepModel(const StepModel&) = delete;  // it points into its own cache
  StepModel& operator=(const StepModel&) = delete;

  [[nodiscard]] const Setup& setup() const { return setup_; }

  Memory memory(const Layout& layout);
  StepTime step(const Topology& topology, const Layout& layout);

  // Null unless the step generates its own rows.
  RolloutModel* rollouts() { return rollouts_ ? &*rollouts_ : nullptr; }
  // The share of the trainer's kernels that only score.
  double scoring_share(const Layout& layout);
  // To move the trainer's states to the host while the engine runs, and back. The bounds below leave it out.
  Seconds parking_time(const Layout& layout);
  // The step around updates that each take this long, or a lower bound on it.
  Seconds around_updates(Seconds update, const Topology& topology, RolloutPlacement placement, int gpus);

  // Lower bounds on one update and on the step, in any layout on this many GPUs.
  Seconds least_update(int gpus);
  Seconds least_step(const Topology& topology, int gpus, std::optional<int> rollout_tp);
  // Lower bound on the step of any layout on as many GPUs with this tp, cp, ep and recomputation.
  Seconds least_step_of_slice(const Topology& topology, const Layout& layout);
  // Lower bound on the gradient traffic of any layout with this mesh.
  Seconds least_gradient_traffic(const Topology& topology, const Layout& mesh);
  // Lower bounds, with that traffic, on the step of any layout that differs from this one only in sharding,
  // or by less interleaving.
  Seconds least_step(const Topology& topology, const Layout& layout, Seconds gradients);
  Seconds least_step_at_any_micro_batch(const Topology& topology, Layout layout, Seconds gradients);
  // Lower bounds on the states that all the GPUs hold between them, and on those that ZeRO's offload moves.
  Bytes least_states_of_all(Offload offload);
  Bytes least_offloaded(Offload offload);
  // The weights, gradients and optimizer state alone.
  Bytes least_model_states(const Layout& layout);
  Bytes least_resident(const Layout& layout);
  // The activations alone, which only grow with the micro-batch.
  Bytes least_activations(const Layout& layout);

  // A step at the hardware's dense peak.
  [[nodiscard]] Seconds step_at_peak(int gpus) const;
  // The model-FLOPs utilisation of a real step.
  [[nodiscard]] double utilisation(Seconds step, int gpus) const;

 private:
  // What is known of one slice so far.
  struct Profile {
    Weights weights;
    std::optional<Activations> activations;
    std::optional<MicroBatchWork> work;
    Topology topology;  // that the passes are for
    std::array<std::optional<LayerPass>, names_of(Recompute{}).size()> passes;
  };
  struct SliceHash {
    std::size_t operator()(const Slice& slice) const noexcept;
  };
  struct Timed {
    const Weights& weights;
    const MicroBatchWork& work;
    const LayerPass& pass;
  };

  Profile& profile(const Slice& slice) {
    auto*& recent = recent_[SliceHash{}(slice) % recent_.size()];
    if (recent == nullptr || recent->first != slice) recent = &look_up(slice);
    return recent->second;
  }
  std::pair<const Slice, Profile>& look_up(const Slice& slice);
  Timed timed(const Slice& slice, const Topology& topology, const Layout& layout);
  const Activations& activations(const Slice& slice);
  [[nodiscard]] Slice leanest_slice(const Layout& layout) const;
  [[nodiscard]] Slice slice_at_any_micro_batch(const Layout& layout) const;

  Bytes states_of_all(Offload offload, int zero);
  [[nodiscard]] double updates_factor() const;
  [[nodiscard]] Seconds driver_time() const;
  StepTime update(const Topology& topology, const Layout& layout);

  Setup setup_;
  std::optional<RolloutModel> rollouts_;
  Flops model_flops_;  // of one step
  std::optional<Seconds> least_row_;
  std::array<std::optional<Bytes>, names_of(Offload{}).size()> least_states_;
  std::unordered_map<Slice, Profile, SliceHash> profiles_;
  // A search goes back and forth between a few slices, and finds them here without a look-up.
  std::array<std::pair<const Slice, Profile>*, 256> recent_{};
};

}  // namespace gpucost
