#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "gpucost/cost/collectives.hpp"
#include "gpucost/cost/completions.hpp"
#include "gpucost/cost/memory.hpp"
#include "gpucost/cost/setup.hpp"
#include "gpucost/cost/work.hpp"
#include "gpucost/workload/rollouts.hpp"

namespace gpucost {

// What one step's rollouts take.
struct RolloutTime {
  Seconds generation;
  Seconds longest_alone;  // the least that it could take: the longest completion, in a batch of one
  double longest = 0;     // its expected tokens
  Seconds sync;
};

// On each GPU that generates.
struct EngineMemory {
  Bytes weights;
  Bytes least;       // with the KV cache that it cannot do without
  double share = 1;  // of the GPU, that it may take
  Bytes room;

  [[nodiscard]] bool fits() const { return least <= room; }
};

// The time and memory of a rollout engine, in any placement. It walks the operators a few times for each
// tensor degree; the rest is arithmetic.
class RolloutModel {
 public:
  explicit RolloutModel(const Setup& trainer);

  // `gpus` are those that train.
  const RolloutTime& time(const Topology& topology, RolloutPlacement placement, int gpus);
  EngineMemory memory(RolloutPlacement placement, int gpus);

  [[nodiscard]] Seconds sync_time(const Topology& topology, int all_gpus) const;
  // Lower bound on generation in any placement.
  Seconds least_generation(const Topology& topology, int gpus, std::optional<int> pinned_tp);

  // Whether the engine holds its share while the trainer works on the same GPUs.
  [[nodiscard]] bool stays_awake(RolloutPlacement placement) const {
    return placement.gpus == 0 && sampling_.is_paged && !sampling_.sleeps;
  }
  // The fuller of the two, or their sum.
  Memory beside(Memory trainer, const Layout& layout);

 private:
  // One pass on one GPU of a tensor group.
  struct Pass {
    Seconds kernels;
    Seconds attention;
    Exchange sums;
    double launches = 0;
  };
  // At batches of 1, 4, 16 and so on, and the mean context.
  using DecodeTable = std::array<Pass, 6>;
  struct Degree {
    Bytes weights;
    Bytes longest_cache;
    std::optional<DecodeTable> decode;
    Pass prefill;
    double prefilled = 0;       // prompts in that pass
    Bytes mean_cache;           // of one sequence
    std::vector<Bytes> caches;  // in each stretch
    std::optional<Topology> alone_on;
    Seconds alone;  // the longest completion there
  };

  Degree& sized(int tp);
  Degree& timed(int tp);
  Seconds longest_alone(const Topology& topology, int tp);
  [[nodiscard]] Pass pass_of(const Phase& phase, int tp, const Batch& batch) const;
  [[nodiscard]] Seconds time_of(const Pass& pass, const Route& route) const;
  [[nodiscard]] Seconds iteration(const Degree& degree, const Route& route, double batch, Bytes cache) const;
  [[nodiscard]] double sequences_of_a_replica(RolloutPlacement placement, int gpus) const;
  RolloutTime work_out(const Topology& topology, RolloutPlacement placement, int gpus);

  const Sampling& sampling_;
  Setup engine_;
  std::vector<Stretch> stretches_;
  std::vector<double> iterations_;  // of each
  std::map<int, Degree> degrees_;

  struct Recent {
    Topology topology;
    RolloutPlacement placement;
    int gpus = 0;
    RolloutTime time;
  } recent_;
};

}  // namespace gpucost
