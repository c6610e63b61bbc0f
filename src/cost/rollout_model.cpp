#include "gpucost/cost/rollout_model.hpp"

#include <algorithm>
#include <cmath>

#include "gpucost/cost/kv_cache.hpp"
#include "gpucost/cost/replica.hpp"

namespace gpucost {
namespace {

constexpr double batch_growth = 4;             // from one entry of a decode table to the next
constexpr double most_decoded = 1024;          // sequences that vLLM schedules at once
constexpr double prefill_chunk = 8192;         // tokens
constexpr Bytes engine_workspace = 1.5 * GiB;  // assumed: a chunk's activations, sampling and the graphs

// With weights that may be a step old, the next step's rollouts fill the gaps that this one's leave.
double steps_in_flight(const Sampling& sampling) { return sampling.is_async ? 2 : 1; }

int generating_gpus(RolloutPlacement placement, int gpus) {
  return placement.gpus > 0 ? placement.gpus : gpus;
}

}  // namespace

RolloutModel::RolloutModel(const Setup& trainer)
    : sampling_(*trainer.workload.sampling), engine_(sampling_.engine, trainer.accelerator, trainer.k) {}

RolloutModel::Degree& RolloutModel::sized(int tp) {
  const auto [entry, is_new] = degrees_.try_emplace(tp);
  if (is_new) {
    entry->second.weights = stage_weights(weights_of(engine_, {.tp = tp}), Stage{}).frozen();
    entry->second.longest_cache = kv_cache_of(engine_, tp, sampling_.prompt + sampling_.cap);
  }
  return entry->second;
}

RolloutModel::Pass RolloutModel::pass_of(const Phase& phase, int tp, const Batch& batch) const {
  const PhaseWork work = phase_work(engine_, phase, {.tp = tp}, batch);
  return {work.total() - work.forward.attention, work.forward.attention, work.exchanges.tensor,
          work.forward.launches};
}

RolloutModel::Degree& RolloutModel::timed(int tp) {
  Degree& degree = sized(tp);
  if (degree.decode) return degree;
  if (stretches_.empty()) {
    stretches_ = stretches_of(sampling_.completion, sampling_.cap, engine_.k[Constant::rollout_spread]);
    // Each stretch lasts while any completion of the step is unfinished.
    for (const auto& [start, tokens, unfinished] : stretches_)
      iterations_.push_back(tokens *
                            (1 - std::pow(1 - unfinished, steps_in_flight(sampling_) * sampling_.sequences)));
  }
  const Phase& prefill = engine_.workload.step.front();
  const Phase& decode = engine_.workload.step.back();
  double batch = 1;
  for (Pass& pass : degree.decode.emplace(DecodeTable{})) {
    pass = pass_of(decode, tp, {.sequences = batch, .tokens = 1});
    batch *= batch_growth;
  }
  degree.prefilled = std::max(1.0, prefill_chunk / sampling_.prompt);
  degree.prefill = pass_of(prefill, tp, {.sequences = degree.prefilled, .tokens = sampling_.prompt});
  degree.mean_cache = kv_cache_of(engine_, tp, decode.lengths.mean());
  for (const Stretch& stretch : stretches_)
    degree.caches.push_back(kv_cache_of(engine_, tp, sampling_.prompt + stretch.start + stretch.tokens / 2));
  return degree;
}

// An engine's own all-reduce kernels do not reach beyond a node, where the library's take over.
Seconds RolloutModel::time_of(const Pass& pass, const Route& route) const {
  const Constants& k = engine_.k;
  const Seconds sums = route.crosses_nodes() ? route.all_reduce(pass.sums.bytes, pass.sums.count)
                                             : time_of_sums(route, pass.sums, k);
  const Seconds on_device = k[Constant::rollout_kernels] * (pass.kernels + pass.attention + sums);
  if (sampling_.has_graphs) return on_device;
  const Constant launch = sampling_.is_paged ? Constant::rollout_launch : engine_.stack().loop.launch;
  return concurrently(on_device, pass.launches * k[launch] * microsecond);
}

// Attention reads each sequence's cache. transformers also copies it to append a token, and again for each
// group of heads.
Seconds RolloutModel::iteration(const Degree& degree, const Route& route, double batch, Bytes cache) const {
  constexpr double passes_if_copied = 3;
  const DecodeTable& table = degree.decode.value();
  std::size_t below = 0;
  double least = 1;
  for (; below + 2 < table.size() && least * batch_growth <= batch; ++below) least *= batch_growth;
  const double beyond = (batch / least - 1) / (batch_growth - 1);
  Pass pass = table.front();
  pass.kernels = table[below].kernels + beyond * (table[below + 1].kernels - table[below].kernels);
  pass.attention *=
      batch * (cache / (degree.mean_cache + byte)) * (sampling_.is_paged ? 1 : passes_if_copied);
  pass.sums.bytes *= batch;
  const double scheduled = sampling_.is_paged ? batch : 0;
  const Seconds host = engine_.k[Constant::rollout_iteration] * millisecond +
                       scheduled * engine_.k[Constant::rollout_sequence] * microsecond;
  return sampling_.schedules_ahead ? concurrently(time_of(pass, route), host) : time_of(pass, route) + host;
}

double RolloutModel::sequences_of_a_replica(RolloutPlacement placement, int gpus) const {
  return std::ceil(steps_in_flight(sampling_) * sampling_.sequences * placement.tp /
                   generating_gpus(placement, gpus));
}

// An open share is what teams usually give, or more where the model needs it.
EngineMemory RolloutModel::memory(RolloutPlacement placement, int gpus) {
  constexpr double if_alone = 0.8;
  constexpr double if_sleeping = 0.7;
  constexpr double if_awake = 0.3;
  constexpr double most = 0.9;
  constexpr double margin = 1.25;
  constexpr double steps = 20;  // so that a share is a round number
  const Degree& degree = sized(placement.tp);
  const Bytes capacity = engine_.accelerator.memory;
  if (!sampling_.is_paged)
    return {degree.weights, degree.weights + sequences_of_a_replica(placement, gpus) * degree.longest_cache,
            1, capacity};
  const Bytes least = degree.weights + engine_workspace + degree.longest_cache;
  const double if_colocated = sampling_.sleeps ? if_sleeping : if_awake;
  const double share =
      sampling_.memory_share.value_or(std::clamp(std::ceil(steps * margin * (least / capacity)) / steps,
                                                 placement.gpus > 0 ? if_alone : if_colocated, most));
  return {degree.weights, least, share, share * capacity};
}

Memory RolloutModel::beside(Memory trainer, const Layout& layout) {
  const EngineMemory engine = memory(layout.rollout, layout.gpus());
  const Bytes its_context = engine_.k[Constant::context] * GiB;
  Memory generating{.context = trainer.context,
                    .capacity = trainer.capacity,
                    .model_states = trainer.model_states,
                    .host = trainer.host};
  generating.live[MemoryPart::buffers] = engine_workspace;
  const bool is_colocated = layout.rollout.gpus == 0;
  if (!sampling_.is_paged || (is_colocated && sampling_.sleeps && !sampling_.parks_states)) {
    // The trainer's states stay. Where its own weights generate, they are gathered if they are sharded.
    for (const MemoryPart part : {MemoryPart::weights, MemoryPart::optimizer})
      generating.live[part] = trainer.live[part];
    const bool is_whole = !layout.shards(3) && layout.offload != Offload::all;
    generating.live[MemoryPart::rollout_engine] = sampling_.is_paged
                                                      ? engine.room - engine_workspace
                                                      : engine.least - (is_whole ? engine.weights : Bytes{});
    generating.needed = std::max(generating.process(), engine.least / engine.share);
  } else {
    generating.live[MemoryPart::rollout_engine] = engine.least - engine_workspace;
    generating.slack = std::max(Bytes{}, engine.room - engine.least);
    generating.needed = engine.least / engine.share;
  }
  const bool is_awake = stays_awake(layout.rollout);
  if (is_colocated)
    trainer.share_with_engine(is_awake ? engine.room : Bytes{}, sampling_.has_driver ? its_context : Bytes{});
  return generating.needed > trainer.needed && !(is_awake && engine.fits()) ? generating : trainer;
}

Seconds RolloutModel::longest_alone(const Topology& topology, int tp) {
  Degree& degree = timed(tp);
  if (degree.alone_on == topology) return degree.alone;
  const Route route(topology, {.size = tp}, engine_.k);
  degree.alone_on = topology;
  degree.alone = {};
  for (std::size_t i = 0; i < stretches_.size(); ++i)
    degree.alone +=
        iterations_[i] / steps_in_flight(sampling_) * iteration(degree, route, 1, degree.caches[i]);
  return degree.alone;
}

Seconds RolloutModel::sync_time(const Topology& topology, int all_gpus) const {
  const Constants& k = engine_.k;
  return sampling_.synced / (k[Constant::rollout_sync] * GB / second) +
         Route(topology, {.size = all_gpus}, k).all_gather(sampling_.synced, 0);
}

// A pinned degree may be any number, but the search tries only powers of two.
Seconds RolloutModel::least_generation(const Topology& topology, int gpus, std::optional<int> pinned_tp) {
  if (pinned_tp) return longest_alone(topology, *pinned_tp);
  Seconds least = longest_alone(topology, 1);
  for (int tp = 2; tp <= gpus && engine_.workload.model().heads % tp == 0; tp *= 2)
    least = std::min(least, longest_alone(topology, tp));
  return least;
}

// Sequences that the KV cache cannot hold wait for a later wave.
RolloutTime RolloutModel::work_out(const Topology& topology, RolloutPlacement placement, int gpus) {
  const Constants& k = engine_.k;
  const Degree& degree = timed(placement.tp);
  const Route route(topology, {.size = placement.tp}, k);
  const EngineMemory engine = memory(placement, gpus);
  const Bytes cache_room = degree.longest_cache + std::max(Bytes{}, engine.room - engine.least);
  const double in_flight = steps_in_flight(sampling_);
  const double own = sequences_of_a_replica(placement, gpus);
  const double prompts = sampling_.is_paged ? std::ceil(own * sampling_.prompts / sampling_.sequences) : own;

  RolloutTime time{.generation = prompts / degree.prefilled * time_of(degree.prefill, route)};
  for (std::size_t i = 0; i < stretches_.size(); ++i) {
    const double unfinished = stretches_[i].unfinished;
    const Bytes cache = degree.caches[i];
    const double iterations = iterations_[i];
    const double batch = sampling_.is_paged ? std::max(1.0, own * unfinished) : own;
    const double at_once = sampling_.is_paged
                               ? std::clamp(std::min(most_decoded, cache_room / (cache + byte)), 1.0, batch)
                               : batch;
    time.generation += iterations * batch / at_once * iteration(degree, route, at_once, cache);

    time.longest += iterations;
  }
  time.generation *= 1 / in_flight;
  time.longest_alone = longest_alone(topology, placement.tp);
  time.sync = sync_time(topology, gpus + placement.gpus);
  return time;
}

const RolloutTime& RolloutModel::time(const Topology& topology, RolloutPlacement placement, int gpus) {
  if (gpus != recent_.gpus || placement != recent_.placement || topology != recent_.topology)
    recent_ = {topology, placement, gpus, work_out(topology, placement, gpus)};
  return recent_.time;
}

}  // namespace gpucost
