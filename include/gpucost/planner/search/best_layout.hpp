#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "gpucost/evidence/evaluator.hpp"
#include "gpucost/planner/request.hpp"

namespace gpucost {

struct Cluster {
  Topology topology;
  int gpus = 1;
  std::optional<Bytes> host_memory;  // of a node

  [[nodiscard]] int gpus_in_a_node() const { return std::min(gpus, topology.gpus_per_node); }
};

// Of each node, for what is offloaded.
Bytes host_memory_needed(const Memory& memory, const Cluster& cluster);
// Whether the host has room for what is offloaded. Unknown counts as yes, which only a pinned offload meets.
bool fits_host(const Memory& memory, const Cluster& cluster);

struct SearchEffort {
  std::int64_t candidates = 0;
  std::int64_t evaluated = 0;
};

struct LayoutQuery {
  Cluster cluster;
  Seconds slowest_wanted = forever;  // a layout whose step is longer need not be found
  bool exhaustive = false;
};

// Whether the job's pins allow any layout there, fitting or not.
bool has_a_mesh(Evaluator& evaluator, const Cluster& cluster);

// The fastest layout that is likely to fit, with the pinned offload or none. The first found wins a tie.
std::optional<Layout> fastest_layout(Evaluator& evaluator, const LayoutQuery& query, SearchEffort& effort);

// Offload is a last resort, for where nothing fits without it.
bool needs_offload(Evaluator& evaluator, const LayoutQuery& query, SearchEffort& effort);

// The fastest layout that offloads as little as will fit. Nothing where the host's memory is unknown.
std::optional<Layout> fastest_with_offload(Evaluator& evaluator, const LayoutQuery& query,
                                           SearchEffort& effort);

// The fastest layout that is likely to fit, or else the one that needs least. Nothing if none is legal.
std::optional<Layout> best_layout(Evaluator& evaluator, const Cluster& cluster, SearchEffort& effort);

}  // namespace gpucost
