#include "gpucost/planner/search/rollout_placements.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

namespace gpucost {
namespace {

constexpr int widest_rollout_group = 64;

// Eighths of the GPUs, in whole nodes where there are several.
std::vector<int> own_gpus(const Evaluator& evaluator, int node, int gpus) {
  const Job& job = evaluator.job();
  if (const auto pinned = job.pins.rollout_gpus)
    return *pinned < gpus ? std::vector{*pinned} : std::vector<int>{};
  std::vector<int> counts{0};
  if (job.rollouts.value().engine == RolloutEngine::hf || !evaluator.abilities().multi_gpu) return counts;
  for (const int eighths : {1, 2, 4, 6, 7}) {
    if (gpus * eighths % (8 * (gpus > node ? node : 1)) == 0) counts.push_back(gpus * eighths / 8);
  }
  return counts;
}

// A group leaves the fast links only where the model needs it. A slower degree is of use only if it leaves
// the trainer more memory. If the engine fits in none, the widest stands in.
void add_degrees(std::vector<RolloutPlacement>& found, Evaluator& evaluator, const Topology& topology,
                 int own, int gpus) {
  const Job& job = evaluator.job();
  RolloutModel& engine = *evaluator.rollouts();
  const int training = gpus - own;
  const int generating = own > 0 ? own : gpus;
  if (const auto pinned = job.pins.rollout_tp) {
    if (is_rollout_degree(job, *pinned, generating)) found.push_back({own, *pinned});
    return;
  }
  struct Tried {
    Seconds time;
    Bytes held;
    int tp = 1;
  };
  std::vector<Tried> fitting;
  int widest = 1;
  for (int tp = 1; tp <= widest_rollout_group && is_rollout_degree(job, tp, generating); tp *= 2) {
    if (tp > topology.domain() && !fitting.empty()) break;
    widest = tp;
    const RolloutPlacement placement{own, tp};
    if (const EngineMemory memory = engine.memory(placement, training); memory.least <= likely * memory.room)
      fitting.push_back({engine.time(topology, placement, training).generation,
                         engine.stays_awake(placement) ? memory.room : Bytes{}, tp});
  }
  if (fitting.empty()) found.push_back({own, widest});
  std::ranges::sort(fitting, {}, [](const Tried& each) { return std::tuple(each.time, each.held, each.tp); });
  std::optional<Bytes> least_held;
  for (const Tried& each : fitting) {
    if (least_held && each.held >= *least_held) continue;
    least_held = each.held;
    found.push_back({own, each.tp});
  }
}

}  // namespace

bool is_rollout_degree(const Job& job, int tp, int gpus) {
  return gpus % tp == 0 && job.model->heads % tp == 0 &&
         (tp == 1 || job.rollouts.value().engine != RolloutEngine::hf);
}

std::vector<RolloutPlacement> rollout_placements(Evaluator& evaluator, const Topology& topology, int gpus) {
  if (!evaluator.job().rollouts) return {{}};
  std::vector<RolloutPlacement> found;
  for (const int own : own_gpus(evaluator, topology.gpus_per_node, gpus))
    add_degrees(found, evaluator, topology, own, gpus);
  return found;
}

}  // namespace gpucost
