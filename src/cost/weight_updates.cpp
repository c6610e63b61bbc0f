#include "gpucost/cost/collectives.hpp"
#include "gpucost/cost/step_time.hpp"

namespace gpucost {
namespace {

using enum Constant;

// Data-parallel traffic by when it happens, since that decides what can hide it.
struct ReplicaTraffic {
  Seconds each_pass;     // layer by layer, beside forward and backward
  Seconds after_last;    // beside the step's last backward pass
  Seconds after_update;  // beside the next step's first forward pass
};

Group expert_group(const Layout& layout) {
  return {expert_replicas(layout), layout.ep > 1 ? layout.ep : layout.tp};
}

void add_traffic(ReplicaTraffic& traffic, const Setup& setup, const Topology& topology, const Layout& layout,
                 const WeightSet& held, Group replicas, const StateSizes& sizes) {
  if (replicas.size == 1 || (held.trained == 0 && held.frozen == Bytes{})) return;
  const double layers = static_cast<double>(setup.layers) / layout.pp;
  const Bytes gradients = held.trained * sizes.reduced;
  constexpr Bytes bucket =
      100 * MiB;  // gradients are sent in pieces of about this size, and at most one a layer
  const double buckets = std::clamp(gradients / bucket, 1.0, std::max(1.0, layers));
  const int shards = layout.shards(1) ? std::min(layout.shard_size, replicas.size) : 1;

  // Whole sharding groups are replicas of each other.
  const Route across(topology, {replicas.size / shards, replicas.stride * shards}, setup.k);
  traffic.after_last += across.all_reduce(gradients / shards, buckets);
  if (shards == 1) return;

  const Route within(topology, {shards, replicas.stride}, setup.k);
  const Bytes trained = held.trained * sizes.gathered;
  // A pipeline keeps its weights and gradients whole between the micro-batches of a step.
  const bool each_pass = layout.zero >= 2 && layout.pp == 1;
  (each_pass ? traffic.each_pass : traffic.after_last) +=
      within.all_gather(gradients, each_pass ? layers : buckets);
  if (layout.zero == 3 && each_pass) {
    traffic.each_pass += 2 * within.all_gather(trained + held.frozen, layers);
  } else {
    traffic.after_update += within.all_gather(layout.zero == 3 ? trained + held.frozen : trained, buckets);
  }
}

Seconds data_parallel_time(const Setup& setup, const Topology& topology, const Layout& layout,
                           const StageWeights& held, const StateSizes& sizes, Seconds compute) {
  ReplicaTraffic traffic;
  add_traffic(traffic, setup, topology, layout, held.dense, {layout.replicas(), layout.tp}, sizes);
  add_traffic(traffic, setup, topology, layout, held.experts, expert_group(layout), sizes);
  const double overlap = setup.k.cost(setup.stack().overlap.data);
  const int micro_batches = setup.micro_batches(layout);
  // While a pipeline drains and fills, its early stages have several passes' time to spare.
  const Seconds window = std::min(layout.pp, micro_batches) * compute;
  // FSDP and DistributedDataParallel overlap their own traffic. ZeRO-1's gather and a pipeline's reduction
  // are hidden only by a trainer that sees to it.
  const bool hides_gather = setup.stack().overlap.update || layout.zero >= 2;
  const bool hides_reduction = hides_gather || layout.pp == 1;
  constexpr double backward_share = 2.0 / 3;  // of a micro-batch's time
  return micro_batches * exposed(traffic.each_pass, compute, overlap) +
         exposed(traffic.after_last, window * backward_share, hides_reduction ? overlap : 0) +
         exposed(traffic.after_update, window * (1 - backward_share), hides_gather ? overlap : 0);
}

// One pass that reads the gradient and rewrites the weight and the state.
Seconds device_update(const Setup& setup, const Layout& layout, double parameters, const StateSizes& sizes) {
  const bool fused = setup.has_fused_update(layout);
  const Bytes pass = parameters * (sizes.gradient + 2 * (sizes.weight + sizes.optimizer));
  Seconds time =
      setup.device.traffic(pass * setup.k[optimizer_traffic] * (fused ? 1 : setup.k[optimizer_unfused]));
  if (setup.workload.optimizer == Optimizer::muon) {
    // Five Newton-Schulz steps of up to 6 x (the matrix's short side) FLOPs a weight.
    const int short_side =
        setup.trains_all() ? setup.workload.model().hidden : setup.workload.trainable().lora.rank;
    time += setup.device.arithmetic(5 * 6 * parameters * short_side * flop);
  }
  return time;
}

Seconds host_update(const Setup& setup, double parameters) {
  return parameters * setup.k[host_optimizer] * 1e-3 * microsecond;
}

}  // namespace

// However they are sharded, the 16-bit gradients are summed over the replicas, and they or the new weights
// come back.
Seconds least_gradient_traffic(const Setup& setup, const Topology& topology, const Layout& layout,
                               const Weights& weights) {
  if (layout.replicas() * layout.tp <= topology.domain()) return {};
  const StageWeights held = stage_weights(weights, stages_of(setup.layers, layout.pp).first);
  const auto time_of = [&](const WeightSet& set, Group replicas) {
    return set.trained > 0 ? Route(topology, replicas, setup.k).least_all_reduce(set.trained * 2 * byte)
                           : Seconds{};
  };
  return time_of(held.dense, {layout.replicas(), layout.tp}) + time_of(held.experts, expert_group(layout));
}

// Traffic hides beside at most two passes, or a pipeline's worth. Where that is more than the step has,
// slower passes could hide more than they add.
Seconds least_with_traffic(const Setup& setup, const Layout& layout, Seconds passes, Seconds traffic) {
  const double overlap = setup.k.cost(setup.stack().overlap.data);
  const int micro_batches = setup.micro_batches(layout);
  const double hiding = overlap * (layout.pp > 1 ? std::min(layout.pp, micro_batches) : 2) / micro_batches;
  return std::max(passes + (1 - overlap) * traffic,
                  hiding <= 1 ? traffic + (1 - hiding) * passes : traffic / hiding);
}

Seconds least_offload_time(const Setup& setup, const Layout& layout, const Weights& weights) {
  if (layout.offload == Offload::none || setup.workload.optimizer == Optimizer::adamw_8bit) return {};
  const double held = stage_weights(weights, stages_of(setup.layers, layout.pp).first).trained();
  return host_update(setup, held / layout.replicas());
}

void add_weight_updates(StepTime& time, const Setup& setup, const Topology& topology, const Layout& layout,
                        const Weights& weights, Seconds compute) {
  const StageWeights held = stage_weights(weights, stages_of(setup.layers, layout.pp).first);
  const StateSizes sizes = state_sizes(setup, layout);
  const WeightSet shard = sharded(held, layout);
  const double updated = layout.shards(1) ? shard.trained : held.trained();
  if (layout.gpus() > layout.tp * layout.pp) {
    time[TimePart::data_parallel] = data_parallel_time(setup, topology, layout, held, sizes, compute);
  }
  if (layout.pp > 1 && weights.tied_output.trained > 0) {  // the two ends add up the embedding's gradient
    const Route ends(topology, {2, layout.gpus() - layout.gpus() / layout.pp}, setup.k);
    time[TimePart::pipeline] += ends.all_reduce(weights.tied_output.trained * sizes.reduced, 1);
  }
  if (layout.offload == Offload::none) {
    time[TimePart::optimizer] = device_update(setup, layout, updated, sizes);
    return;
  }
  const Bandwidth link = host_link_of(setup);
  if (setup.workload.optimizer ==
      Optimizer::adamw_8bit) {  // it runs on the GPU, and pages its state in and out
    time[TimePart::offload] = updated * sizes.optimizer / link;
  } else {  // gradients go down and new weights come back
    const double sharers = std::min(layout.gpus(), topology.gpus_per_node);
    time[TimePart::optimizer] = std::pow(sharers, setup.k[host_sharing]) * host_update(setup, updated);
    time[TimePart::offload] = updated * (sizes.reduced + sizes.gathered) / link;
  }
  if (layout.offload == Offload::all) {
    const Bytes fetched = layout.shards(3) ? shard.trained * sizes.gathered + shard.frozen
                                           : held.trained() * sizes.gathered + held.frozen();
    time[TimePart::offload] +=
        setup.micro_batches(layout) *
        exposed(2 * fetched / link, compute, setup.k.cost(setup.stack().overlap.offload));
  }
}

}  // namespace gpucost
