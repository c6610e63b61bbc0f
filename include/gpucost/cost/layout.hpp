#pragma once

#include <compare>

#include "gpucost/workload/job.hpp"

namespace gpucost {

// Where a step's rows are generated.
struct RolloutPlacement {
  int gpus = 0;  // that do nothing else; 0 where the trainer's own take turns
  int tp = 1;
  bool operator==(const RolloutPlacement&) const = default;
};

// How a job is spread over GPUs. Neighbouring ranks form the tensor group, then come the context, data
// and pipeline groups, as in Megatron-LM. Expert groups are cut from a stage's GPUs.
struct Layout {
  int dp = 1;
  int pp = 1;
  int tp = 1;
  int cp = 1;
  int ep = 1;
  int vp = 1;
  Offload offload = Offload::none;
  Recompute recompute = Recompute::none;
  int zero = 0;
  int shard_size = 1;
  int micro_batch = 1;
  bool sequence_parallel = false;
  RolloutPlacement rollout;

  [[nodiscard]] int gpus() const { return dp * tp * pp * cp; }  // that train
  [[nodiscard]] int all_gpus() const { return gpus() + rollout.gpus; }
  [[nodiscard]] int replicas() const { return dp * cp; }  // GPUs that hold the same dense weights
  [[nodiscard]] int micro_batches(int global_batch) const { return global_batch / (dp * micro_batch); }
  [[nodiscard]] bool shards(int stage) const { return zero >= stage && shard_size > 1; }

  bool operator==(const Layout&) const = default;
};

}  // namespace gpucost
