#include "gpucost/cost/step_model.hpp"

#include <algorithm>

namespace gpucost {
namespace {

constexpr int any_micro_batch = 0;  // in a slice, whose work is then `least_row_work`

}  // namespace

StepModel::StepModel(Setup setup) : setup_(std::move(setup)) {
  const Workload& workload = setup_.workload;
  for (const Phase& phase : workload.step) {
    // Backward is two GEMMs for each of forward's, less the weight gradient where the weights are frozen.
    const double backward = phase.pass == Pass::train ? 1 : 0;
    const double weight_gradient = phase.trainable.is_everything() ? backward : 0;
    const double sequences = workload.updates * phase.per_update * workload.global_batch *
                             phase.sequences_per_row * phase.layer_share;
    const double length = phase.lengths.mean();
    ForwardFlops forward = forward_flops(workload.model(phase), length);
    if (const double document = phase.lengths.attended(length); document < length)
      forward.attention = length / document * forward_flops(workload.model(phase), document).attention;
    model_flops_ += sequences * ((1 + backward + weight_gradient) * forward.matrices +
                                 (1 + 2 * backward) * forward.attention);
  }
  if (!workload.sampling) return;
  rollouts_.emplace(setup_);
  const Sampling& sampling = *workload.sampling;
  const ForwardFlops generated = forward_flops(workload.model(), sampling.completion);
  model_flops_ += sampling.sequences * (generated.matrices + generated.attention);
}

std::size_t StepModel::SliceHash::operator()(const Slice& slice) const noexcept {
  constexpr std::size_t prime = 67;
  std::size_t hash = 0;
  for (const int part : {slice.tp, slice.cp, slice.ep, slice.micro_batch})
    hash = hash * prime + static_cast<std::size_t>(part);
  return hash + (slice.autocast ? prime / 2 : 0) + (slice.fp32_stream ? prime / 3 : 0);
}

std::pair<const Slice, StepModel::Profile>& StepModel::look_up(const Slice& slice) {
  const auto [entry, is_new] = profiles_.try_emplace(slice);
  if (is_new) entry->second.weights = weights_of(setup_, slice);
  return *entry;
}

StepModel::Timed StepModel::timed(const Slice& slice, const Topology& topology, const Layout& layout) {
  Profile& found = profile(slice);
  if (!found.work)
    found.work = slice.micro_batch == any_micro_batch ? least_row_work(setup_, slice)
                                                      : micro_batch_work(setup_, slice);
  if (found.topology != topology) {
    found.topology = topology;
    found.passes = {};
  }
  auto& pass = found.passes[static_cast<std::size_t>(layout.recompute)];
  if (!pass) pass = layer_pass(setup_, topology, layout, *found.work);
  return {found.weights, *found.work, *pass};
}

const Activations& StepModel::activations(const Slice& slice) {
  auto& activations = profile(slice).activations;
  if (!activations) activations = activations_of(setup_, slice);
  return *activations;
}

// Sharding decides whether there is autocast, which only adds work and memory.
Slice StepModel::leanest_slice(const Layout& layout) const {
  Slice slice = slice_of(setup_, layout);
  slice.fp32_stream = false;
  slice.autocast = slice.autocast && !setup_.trains_all();
  return slice;
}

Slice StepModel::slice_at_any_micro_batch(const Layout& layout) const {
  Slice slice = leanest_slice(layout);
  slice.micro_batch = any_micro_batch;
  return slice;
}

Memory StepModel::memory(const Layout& layout) {
  const Slice slice = slice_of(setup_, layout);
  const Memory memory = peak_memory(setup_, layout, profile(slice).weights, activations(slice));
  return rollouts_ ? rollouts_->beside(memory, layout) : memory;
}

StepTime StepModel::update(const Topology& topology, const Layout& layout) {
  const Slice slice = slice_of(setup_, layout);
  const auto [weights, work, pass] = timed(slice, topology, layout);
  StepTime time = step_time(setup_, topology, layout, weights, work, pass);
  if (!setup_.stack().offloads_activations) return time;

  // They go down in forward and come back in backward, on a stream of their own.

  const Seconds transfers =
      2 * offloaded_activations(setup_, layout, activations(slice)) / host_link_of(setup_);
  time[TimePart::offload] += setup_.micro_batches(layout) *
                             (concurrently(pass.kernels.total(), transfers) - pass.kernels.total()) /
                             layout.pp;
  return time;
}

double StepModel::updates_factor() const {
  return setup_.workload.updates * (1 + setup_.k.cost(setup_.workload.sampling->update_cost));
}

Seconds StepModel::driver_time() const {
  return setup_.workload.sampling->has_driver ? setup_.k[Constant::rollout_driver] * second : Seconds{};
}

Seconds StepModel::parking_time(const Layout& layout) {
  const auto& sampling = setup_.workload.sampling;
  const bool parks = sampling && sampling->has_driver && sampling->parks_states && layout.rollout.gpus == 0;
  return parks ? 2 * least_model_states(layout) / host_link_of(setup_) : Seconds{};
}

// Only GPUs of its own let generation run beside the update.
Seconds StepModel::around_updates(Seconds update, const Topology& topology, RolloutPlacement placement,
                                  int gpus) {
  if (!rollouts_) return update;
  const Sampling& sampling = *setup_.workload.sampling;
  const RolloutTime& time = rollouts_->time(topology, placement, gpus);
  const Seconds training = updates_factor() * update;
  const Seconds both = sampling.is_async && placement.gpus > 0 ? concurrently(training, time.generation)
                                                               : training + time.generation;
  return both + time.sync + driver_time();
}

StepTime StepModel::step(const Topology& topology, const Layout& layout) {
  StepTime time = update(topology, layout);
  if (!rollouts_) return time;
  const Seconds whole = around_updates(time.total(), topology, layout.rollout, layout.gpus());
  time *= updates_factor();
  time[TimePart::weight_sync] = rollouts_->time(topology, layout.rollout, layout.gpus()).sync;
  time[TimePart::host] += driver_time();
  time[TimePart::generation] = whole - time.total();
  time[TimePart::weight_sync] += parking_time(layout);
  return time;
}

double StepModel::scoring_share(const Layout& layout) {
  const MicroBatchWork work = micro_batch_work(setup_, slice_of(setup_, layout));
  const Seconds again = layout.recompute == Recompute::full ? work.trained.forward.total() : Seconds{};
  return work.forward_only.total() / (work.forward_only.total() + work.trained.total() + again);
}

// However the layers are split, their tensors can at best all lie in the cache.
Seconds StepModel::least_update(int gpus) {
  constexpr double countless = 1e9;
  if (!least_row_) {
    const MicroBatchWork row = least_row_work(setup_, leanest_slice({}), countless);
    least_row_ = row.trained.total() + row.forward_only.total();
  }
  return setup_.workload.global_batch * *least_row_ / gpus;
}

Seconds StepModel::least_step(const Topology& topology, int gpus, std::optional<int> rollout_tp) {
  if (!rollouts_) return least_update(gpus);
  const Seconds training = updates_factor() * least_update(gpus);
  const Seconds generation = rollouts_->least_generation(topology, gpus, rollout_tp);
  const Seconds both =
      setup_.workload.sampling->is_async ? concurrently(training, generation) : training + generation;
  return both + rollouts_->sync_time(topology, gpus) + driver_time();
}

Seconds StepModel::least_step_of_slice(const Topology& topology, const Layout& layout) {
  const auto [weights, row, pass] = timed(slice_at_any_micro_batch(layout), topology, layout);
  const Seconds one_row = row.input() + pass.total() + row.output();
  return around_updates(one_row * setup_.workload.global_batch / (layout.dp * layout.pp), topology,
                        layout.rollout, layout.gpus());
}

Seconds StepModel::least_step_at_any_micro_batch(const Topology& topology, Layout layout, Seconds gradients) {
  const auto [weights, row, pass] = timed(slice_at_any_micro_batch(layout), topology, layout);
  const Seconds passes =
      least_time_of_rows(setup_, layout, row, pass) + least_offload_time(setup_, layout, weights);
  layout.micro_batch = setup_.workload.global_batch / layout.dp;
  return around_updates(least_with_traffic(setup_, layout, passes, gradients), topology, layout.rollout,
                        layout.gpus());
}

Seconds StepModel::least_step(const Topology& topology, const Layout& layout, Seconds gradients) {
  const auto [weights, work, pass] = timed(leanest_slice(layout), topology, layout);
  const Seconds passes = least_step_time(setup_, layout, weights, work, pass);
  return around_updates(least_with_traffic(setup_, layout, passes, gradients), topology, layout.rollout,
                        layout.gpus());
}

Seconds StepModel::least_gradient_traffic(const Topology& topology, const Layout& mesh) {
  return gpucost::least_gradient_traffic(setup_, topology, mesh,
                                         profile(slice_at_any_micro_batch(mesh)).weights);
}

// The stage of sharding chooses the engine, and so the formats. Some hold only once there are two shards.
Bytes StepModel::states_of_all(Offload offload, int zero) {
  const int shards = zero == 3 ? 2 : 1;
  return shards * least_model_states({.dp = shards, .offload = offload, .zero = zero, .shard_size = shards});
}
Bytes StepModel::least_states_of_all(Offload offload) {
  auto& least = least_states_[static_cast<std::size_t>(offload)];
  if (!least)
    least = std::min({states_of_all(offload, 0), states_of_all(offload, 1), states_of_all(offload, 3)});
  return *least;
}

Bytes StepModel::least_offloaded(Offload offload) {
  const auto moved_under = [&](int zero) {
    return states_of_all(Offload::none, zero) - states_of_all(offload, zero);
  };
  return offload == Offload::all ? moved_under(3) : std::min(moved_under(2), moved_under(3));
}

Bytes StepModel::least_model_states(const Layout& layout) {
  return gpucost::least_model_states(setup_, layout, profile(slice_of(setup_, layout)).weights);
}

Bytes StepModel::least_resident(const Layout& layout) {
  return gpucost::least_resident(setup_, layout, profile(slice_of(setup_, layout)).weights);
}

Bytes StepModel::least_activations(const Layout& layout) {
  return gpucost::least_activations(setup_, layout, activations(leanest_slice(layout)));
}

Seconds StepModel::step_at_peak(int gpus) const {
  return model_flops_ / (gpus * setup_.accelerator.peak_or_emulated(setup_.numerics().matmul));
}

// By convention, runs in a narrower format too are measured against the 16-bit peak.
double StepModel::utilisation(Seconds step, int gpus) const {
  const Accelerator& chip = setup_.accelerator;
  return model_flops_ /
         (gpus * std::min(chip.peak_16_bit(), chip.peak_or_emulated(setup_.numerics().matmul))) / step;
}

}  // namespace gpucost
