#pragma once

#include <vector>

#include "gpucost/evidence/evaluator.hpp"

namespace gpucost {

// Where it is worth trying to generate, on this many GPUs in all: colocated, and then on GPUs of the engine's
// own. Each has the tensor degree that generates fastest. A job that generates nothing has the one empty
// placement.
std::vector<RolloutPlacement> rollout_placements(Evaluator& evaluator, const Topology& topology, int gpus);

// Whether an engine on this many GPUs can have this tensor degree.
bool is_rollout_degree(const Job& job, int tp, int gpus);

}  // namespace gpucost
