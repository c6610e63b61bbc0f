#pragma once

#include <vector>

#include "gpucost/planner/search/frontier.hpp"

namespace gpucost {

inline constexpr int usual_max_gpus = 64;

struct SearchResult {
  std::optional<Plan> pick;
  // The frontier, the nearest misses, and the best of each cloud and listed GPU. Empty if the job fits on
  // none.
  std::vector<Plan> contenders;
  std::optional<Plan> best_with_port;  // which was not asked for
  int max_gpus = 0;                    // the cap in the end
  SearchEffort effort;
};

// Whether the job's code would have to be moved to other software to run there, which the user did not ask
// for.
bool needs_port(const Request& request, const Accelerator& accelerator);

// The GPUs that were named, or else those that a reader will look for.
bool is_always_listed(const Request& request, const Accelerator& accelerator);

// Every machine, GPU count, legal layout and micro-batch. Pruning never changes the result.
SearchResult search(const Inquiry& inquiry);

}  // namespace gpucost
