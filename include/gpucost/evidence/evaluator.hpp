#pragma once

#include <span>

#include "gpucost/cost/step_model.hpp"
#include "gpucost/evidence/calibration.hpp"
#include "gpucost/evidence/uncertainty.hpp"

namespace gpucost {

// The generating half of a step, before any pilot.
struct RolloutEstimate {
  RolloutTime time;
  EngineMemory memory;
  double scoring_share = 0;  // of the trainer's kernels
  double at_the_cap = 1;     // the step then over this one, where the completions' length is a guess
};

struct Estimate {
  Layout layout;
  StepTime step;
  Memory memory;
  std::optional<RolloutEstimate> rollouts;
};

// Evaluates layouts of one job on one kind of accelerator: the step model, corrected by any pilots, with the
// range that the evidence allows. Every command and the fit go through it. It borrows the job.
class Evaluator {
 public:
  Evaluator(const Job& job, const Accelerator& accelerator, std::span<const Pilot> pilots = {},
            const Constants& constants = fitted_constants());

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const Setup& setup() const { return model_.setup(); }
  [[nodiscard]] const Software& software() const { return software_; }
  [[nodiscard]] const Abilities& abilities() const { return abilities_; }

  Memory memory(const Layout& layout);
  // Before the job's `efficiency` and `correction`, which scale all layouts alike.
  StepTime step(const Topology& topology, const Layout& layout);
  Estimate estimate(const Topology& topology, const Layout& layout);

  // Null unless the step generates its own rows.
  RolloutModel* rollouts() { return model_.rollouts(); }

  // StepModel's lower bounds, as the pilots change them.
  Seconds least_step(const Topology& topology, int gpus);
  Seconds least_step(const Topology& topology, const Layout& layout, Seconds gradients);
  Seconds least_step(const Topology& topology, RolloutPlacement placement, int training_gpus);
  Seconds least_step_at_any_micro_batch(const Topology& topology, const Layout& layout, Seconds gradients);
  Seconds least_gradient_traffic(const Topology& topology, const Layout& mesh);
  Bytes least_states_of_all(Offload offload) { return model_.least_states_of_all(offload); }
  Seconds least_parking_time(const Layout& layout) {
    return correction_.least_factor() * model_.parking_time(layout);
  }
  Bytes least_offloaded(Offload offload) { return model_.least_offloaded(offload); }
  // A pilot may have shown less beside the states.
  Bytes least_resident(const Layout& layout) {
    return correction_.memory_factor() < 1 ? model_.least_model_states(layout)
                                           : model_.least_resident(layout);
  }
  Seconds least_step_of_slice(const Topology& topology, const Layout& layout) {
    return correction_.least_factor() * model_.least_step_of_slice(topology, layout);
  }
  Bytes least_activations(const Layout& layout) {
    return correction_.memory_factor() * model_.least_activations(layout);
  }
  // No layout with more live tensors than this is likely to fit.
  [[nodiscard]] Bytes room() const;

  // The longest `step` that is at most `time` once the overrides apply.
  [[nodiscard]] Seconds before_overrides(Seconds time) const;

  [[nodiscard]] Spread spread(const StepTime& step) const;
  [[nodiscard]] Spread narrowest_spread() const;
  [[nodiscard]] double memory_spread(const Memory& memory) const {
    return correction_.memory_narrowing() * memory_scale(memory);
  }
  [[nodiscard]] bool is_likely_to_fit(const Memory& memory) const {
    return memory.fits() && chance_of_fitting(memory, memory_spread(memory)) >= likely;
  }
  // How far pilots or a stated efficiency settle how the team's own software runs, from 0 to 1.
  [[nodiscard]] double trust() const { return job_.efficiency ? 1 : correction_.trust(); }

  [[nodiscard]] Seconds step_at_peak(int gpus) const { return model_.step_at_peak(gpus); }
  [[nodiscard]] double utilisation(Seconds step, int gpus) const { return model_.utilisation(step, gpus); }

 private:
  const Evidence& evidence() const;

  RolloutEstimate rollout_estimate(const Topology& topology, const Layout& layout);

  const Job& job_;
  Software software_;
  Abilities abilities_;
  StepModel model_;
  std::unique_ptr<StepModel> at_the_cap_;
  Correction correction_;
  mutable std::optional<Evidence> evidence_;
};

}  // namespace gpucost
