#include "gpucost/evidence/evaluator.hpp"

#include <algorithm>
#include <limits>

#include "gpucost/evidence/measured_runs.hpp"

namespace gpucost {

Evaluator::Evaluator(const Job& job, const Accelerator& accelerator, std::span<const Pilot> pilots,
                     const Constants& constants)
    : job_(job),
      software_(software_of(job, accelerator)),
      abilities_(abilities_of(*software_.trainer, job.software)),
      model_(Setup(workload_of(job, accelerator), accelerator, constants)),
      correction_(pilots.empty() ? Correction() : Correction(likeness_of(job, accelerator), pilots)) {}

Memory Evaluator::memory(const Layout& layout) {
  Memory memory = model_.memory(layout);
  if (correction_.memory_factor() != 1) memory.scale(correction_.memory_factor());
  return memory;
}

StepTime Evaluator::step(const Topology& topology, const Layout& layout) {
  return correction_.apply(model_.step(topology, layout));
}

Estimate Evaluator::estimate(const Topology& topology, const Layout& layout) {
  StepTime time = step(topology, layout);
  const Seconds modelled = time.total();
  const Seconds chosen =
      job_.efficiency ? modelled * utilisation(modelled, layout.all_gpus()) / *job_.efficiency : modelled;
  time *= std::max(chosen / job_.correction, step_at_peak(layout.all_gpus())) / modelled;
  return {.layout = layout,
          .step = time,
          .memory = memory(layout),
          .rollouts = job_.rollouts ? std::optional(rollout_estimate(topology, layout)) : std::nullopt};
}

RolloutEstimate Evaluator::rollout_estimate(const Topology& topology, const Layout& layout) {
  RolloutEstimate found{.time = rollouts()->time(topology, layout.rollout, layout.gpus()),
                        .memory = rollouts()->memory(layout.rollout, layout.gpus()),
                        .scoring_share = model_.scoring_share(layout)};
  if (!job_.rollouts.value().completion_is_guessed) return found;
  const Accelerator& chip = setup().accelerator;
  if (!at_the_cap_)
    at_the_cap_ = std::make_unique<StepModel>(Setup(workload_of(at_the_cap(job_), chip), chip, setup().k));
  found.at_the_cap = at_the_cap_->step(topology, layout).total() / model_.step(topology, layout).total();
  return found;
}

Seconds Evaluator::least_step(const Topology& topology, RolloutPlacement placement, int training_gpus) {
  const Seconds update = model_.least_update(training_gpus);
  return correction_.least_factor() * model_.around_updates(update, topology, placement, training_gpus);
}

Seconds Evaluator::least_step(const Topology& topology, int gpus) {
  return correction_.least_factor() * model_.least_step(topology, gpus, job_.pins.rollout_tp);
}

Seconds Evaluator::least_step(const Topology& topology, const Layout& layout, Seconds gradients) {
  return correction_.least_factor() * model_.least_step(topology, layout, gradients);
}

Seconds Evaluator::least_step_at_any_micro_batch(const Topology& topology, const Layout& layout,
                                                 Seconds gradients) {
  return correction_.least_factor() * model_.least_step_at_any_micro_batch(topology, layout, gradients);
}

// The bound does not hold for a sharding group of any size that the user may pin.
Seconds Evaluator::least_gradient_traffic(const Topology& topology, const Layout& mesh) {
  return job_.pins.shard_size ? Seconds{} : model_.least_gradient_traffic(topology, mesh);
}

Bytes Evaluator::room() const {
  const double scale = correction_.memory_narrowing() * least_memory_scale();
  return setup().accelerator.memory / Spread{scale, scale}.factor(likely) -
         setup().k[Constant::context] * GiB;
}

Seconds Evaluator::before_overrides(Seconds time) const {
  return job_.efficiency ? std::numeric_limits<double>::infinity() * second : time * job_.correction;
}

Spread Evaluator::spread(const StepTime& step) const {
  return spread_of(evidence(), exposed_share(step)).times(correction_.narrowing(step));
}

Spread Evaluator::narrowest_spread() const {
  return spread_of(evidence(), 0).times(correction_.least_narrowing());
}

const Evidence& Evaluator::evidence() const {
  const Accelerator& chip = setup().accelerator;
  if (!evidence_) evidence_ = evidence_for(job_, chip, witnesses_of(chip.name));
  return *evidence_;
}

}  // namespace gpucost
