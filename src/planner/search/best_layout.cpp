#include "gpucost/planner/search/best_layout.hpp"

#include "gpucost/planner/search/layouts.hpp"
#include "gpucost/planner/search/rollout_placements.hpp"

namespace gpucost {
namespace {

// Rounding must never let a bound cut off a layout that ties.
constexpr double bound_margin = 1 + 1e-9;

Layout with(Layout layout, Sharding sharding) {
  layout.zero = sharding.zero;
  layout.shard_size = sharding.size;
  return layout;
}

bool overflows(const Memory& memory) { return memory.allocated() + memory.context > memory.capacity; }

// Branch and bound over the layouts of one cluster. The order of visits is the same with and without
// pruning, so both find the same layout.
class LayoutSearch {
 public:
  LayoutSearch(Evaluator& evaluator, const LayoutQuery& query, SearchEffort& effort, Offload offload)
      : evaluator_(evaluator),
        query_(query),
        effort_(effort),
        offload_(offload),
        recomputations_(recomputations(evaluator)) {}

  bool any_fits() {
    limit_ = forever;
    stop_at_first_ = true;
    run();
    return best_.has_value();
  }

  std::optional<Layout> fastest() {
    limit_ = query_.exhaustive ? forever : query_.slowest_wanted * bound_margin;
    run();
    return best_;
  }

 private:
  [[nodiscard]] bool prunes() const { return !query_.exhaustive; }
  [[nodiscard]] bool is_done() const { return stop_at_first_ && best_; }
  [[nodiscard]] bool is_hopeless(Seconds bound) const { return bound > limit_ * bound_margin; }

  void run() {
    const Topology& topology = query_.cluster.topology;
    for (const RolloutPlacement placement : rollout_placements(evaluator_, topology, query_.cluster.gpus)) {
      const int training = query_.cluster.gpus - placement.gpus;
      if (prunes() && is_hopeless(evaluator_.least_step(topology, placement, training))) continue;
      for (Layout mesh : meshes(evaluator_, training, topology.domain())) {
        mesh.offload = offload_;
        mesh.rollout = placement;
        visit_mesh(mesh);
        if (is_done()) return;
      }
    }
  }

  void visit_mesh(Layout layout) {
    const Topology& topology = query_.cluster.topology;
    // Meshes that differ only in expert parallelism come together, and share these.
    if (layout.dp != mesh_.dp || layout.cp != mesh_.cp || layout.tp != mesh_.tp || layout.pp != mesh_.pp ||
        sizes_.empty()) {
      mesh_ = layout;
      all_ways_ = shardings(evaluator_, layout, topology.domain());
      sizes_ = micro_batches(evaluator_.job(), layout);
      chunks_ = interleavings(evaluator_, layout);
    }
    effort_.candidates +=
        std::ssize(sizes_) * std::ssize(chunks_) * std::ssize(all_ways_) * std::ssize(recomputations_);
    if (prunes() && is_hopeless(evaluator_.least_step_of_mesh(topology, layout))) return;
    ways_.clear();
    std::ranges::copy_if(all_ways_, std::back_inserter(ways_), [&](Sharding sharding) {
      return !prunes() || evaluator_.has_room_for_states(with(layout, sharding));
    });
    if (ways_.empty()) return;
    for (const Recompute recompute : recomputations_) {
      layout.recompute = recompute;
      for (const int size : sizes_) {
        layout.micro_batch = size;
        layout.vp = chunks_.back();
        if (prunes() && !evaluator_.has_room_for_activations(layout)) break;
        if (prunes() && is_hopeless(evaluator_.least_step(topology, layout))) continue;
        for (const Sharding sharding : ways_) visit_schedules(with(layout, sharding));
        if (is_done()) return;
      }
    }
  }

  void visit_schedules(Layout layout) {
    // Interleaving only adds to the live tensors.
    layout.vp = chunks_.front();
    if (prunes() && chunks_.size() > 1 && overflows(evaluator_.memory(layout))) return;
    for (const int vp : chunks_) {
      layout.vp = vp;
      if (is_done() || !is_schedulable(evaluator_.job(), layout)) continue;
      const Seconds time = evaluator_.step(query_.cluster.topology, layout).total();
      ++effort_.evaluated;
      if (time >= limit_) continue;
      const Memory memory = evaluator_.memory(layout);
      if (evaluator_.is_likely_to_fit(memory) && fits_host(memory, query_.cluster)) {
        limit_ = time;
        best_ = layout;
      }
    }
  }

  Evaluator& evaluator_;
  const LayoutQuery& query_;
  SearchEffort& effort_;
  Offload offload_;
  std::vector<Recompute> recomputations_;
  Layout mesh_;  // the last one visited; the four lists below are its choices
  std::vector<Sharding> all_ways_;
  std::vector<Sharding> ways_;  // with room for the model's states
  std::vector<int> sizes_;
  std::vector<int> chunks_;
  Seconds limit_;
  bool stop_at_first_ = false;
  std::optional<Layout> best_;
};

std::vector<Layout> placed_meshes(Evaluator& evaluator, const Cluster& cluster) {
  std::vector<Layout> all;
  for (const RolloutPlacement placement : rollout_placements(evaluator, cluster.topology, cluster.gpus)) {
    for (const Layout& mesh : meshes(evaluator, cluster.gpus - placement.gpus, cluster.topology.domain()))
      all.emplace_back(mesh).rollout = placement;
  }
  return all;
}

std::optional<Layout> leanest_layout(Evaluator& evaluator, const Cluster& cluster) {
  std::optional<Layout> leanest;
  Bytes least;
  for (Layout layout : placed_meshes(evaluator, cluster)) {
    layout.offload = evaluator.job().pins.offload.value_or(Offload::none);
    layout.micro_batch = micro_batches(evaluator.job(), layout).front();
    layout.vp = interleavings(evaluator, layout).front();
    for (const Sharding sharding : shardings(evaluator, layout, cluster.topology.domain())) {
      for (const Recompute recompute : recomputations(evaluator)) {
        layout = with(layout, sharding);
        layout.recompute = recompute;
        const Bytes needed = evaluator.memory(layout).needed;
        if (leanest && needed >= least) continue;
        leanest = layout;
        least = needed;
      }
    }
  }
  return leanest;
}

}  // namespace

Bytes host_memory_needed(const Memory& memory, const Cluster& cluster) {
  constexpr double headroom = 1.25;  // for pinned transfer buffers, the data loader and the system
  return headroom * cluster.gpus_in_a_node() * memory.host;
}

bool fits_host(const Memory& memory, const Cluster& cluster) {
  return !cluster.host_memory || host_memory_needed(memory, cluster) <= *cluster.host_memory;
}

bool has_a_mesh(Evaluator& evaluator, const Cluster& cluster) {
  return !placed_meshes(evaluator, cluster).empty();
}

std::optional<Layout> fastest_layout(Evaluator& evaluator, const LayoutQuery& query, SearchEffort& effort) {
  return LayoutSearch(evaluator, query, effort, evaluator.job().pins.offload.value_or(Offload::none))
      .fastest();
}

bool needs_offload(Evaluator& evaluator, const LayoutQuery& query, SearchEffort& effort) {
  return !evaluator.job().pins.offload && evaluator.abilities().offload &&
         !LayoutSearch(evaluator, query, effort, Offload::none).any_fits();
}

std::optional<Layout> fastest_with_offload(Evaluator& evaluator, const LayoutQuery& query,
                                           SearchEffort& effort) {
  if (!query.cluster.host_memory) return std::nullopt;
  const auto search = [&](Offload offload) { return LayoutSearch(evaluator, query, effort, offload); };
  // Adapters have next to no optimizer state to move.
  const bool optimizer_is_enough = evaluator.job().trains_all() &&
                                   evaluator.abilities().offloads_optimizer_alone &&
                                   search(Offload::optimizer).any_fits();
  return search(optimizer_is_enough ? Offload::optimizer : Offload::all).fastest();
}

std::optional<Layout> best_layout(Evaluator& evaluator, const Cluster& cluster, SearchEffort& effort) {
  const LayoutQuery query{.cluster = cluster};
  if (auto layout = fastest_layout(evaluator, query, effort)) return layout;
  const auto offloaded =
      needs_offload(evaluator, query, effort) ? fastest_with_offload(evaluator, query, effort) : std::nullopt;
  return offloaded ? offloaded : leanest_layout(evaluator, cluster);
}

}  // namespace gpucost
