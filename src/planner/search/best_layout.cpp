#include "gpucost/planner/search/best_layout.hpp"

#include <span>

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

// A mesh, and what is known of it before its layouts are visited.
struct Prospect {
  Layout mesh;
  Seconds gradients;
  Seconds least_step;
};

// Branch and bound over the layouts of one cluster. The order of visits is the same with and without
// pruning, so both find the same layout.
class LayoutSearch {
 public:
  LayoutSearch(Evaluator& evaluator, const LayoutQuery& query, SearchEffort& effort, Offload offload)
      : evaluator_(evaluator),
        query_(query),
        effort_(effort),
        offload_(offload),
        room_(evaluator.room() * bound_margin),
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
  [[nodiscard]] bool prunes_by_time() const { return prunes() && !stop_at_first_; }
  [[nodiscard]] bool is_done() const { return stop_at_first_ && best_; }
  [[nodiscard]] bool is_hopeless(Seconds bound) const { return bound > limit_ * bound_margin; }
  [[nodiscard]] bool is_too_large(Bytes bound) const { return prunes() && bound > room_; }

  // A pinned offload may be of less than the search would move.
  [[nodiscard]] bool overfills_host() const {
    if (!prunes() || offload_ == Offload::none || evaluator_.job().pins.offload) return false;
    const Bytes moved = evaluator_.least_offloaded(offload_) / bound_margin;
    return !fits_host({.host = moved / query_.cluster.gpus}, query_.cluster);
  }

  void run() {
    const Topology& topology = query_.cluster.topology;
    const Bytes states = evaluator_.least_states_of_all(offload_);
    // With no candidate at all, the caller looks for a broken rule and not for a lack of memory.
    if (effort_.candidates == 0 && has_a_mesh(evaluator_, query_.cluster)) ++effort_.candidates;
    if (is_too_large(states / query_.cluster.gpus) || overfills_host()) return;
    std::vector<std::pair<Seconds, RolloutPlacement>> placements;
    for (const RolloutPlacement placement : rollout_placements(evaluator_, topology, query_.cluster.gpus)) {
      const int training = query_.cluster.gpus - placement.gpus;
      if (!is_too_large(states / training))
        placements.emplace_back(evaluator_.least_step(topology, placement, training), placement);
    }
    std::ranges::stable_sort(placements, {}, [](const auto& each) { return each.first; });
    for (const auto& [least_step, placement] : placements) {
      if (prunes() && is_hopeless(least_step)) break;
      for (const Prospect& prospect : prospects(placement)) {
        if (prunes() && is_hopeless(prospect.least_step)) break;
        visit_mesh(prospect);
        if (is_done()) return;
      }
    }
  }

  // The most promising first, since a fast layout found early prunes the most.
  std::vector<Prospect> prospects(RolloutPlacement placement) {
    const Topology& topology = query_.cluster.topology;
    std::vector<Prospect> found;
    for (Layout mesh : meshes(evaluator_, query_.cluster.gpus - placement.gpus, topology.domain())) {
      ++effort_.candidates;
      mesh.offload = offload_;
      mesh.rollout = placement;
      mesh.recompute = recomputations_.front();
      mesh.vp = most_chunks(evaluator_, mesh);
      if (stop_at_first_) {
        found.push_back({mesh});
        continue;
      }
      if (prunes() && is_hopeless(evaluator_.least_step_of_slice(topology, mesh))) continue;
      const Seconds gradients = evaluator_.least_gradient_traffic(topology, mesh);
      const Seconds least = evaluator_.least_step_at_any_micro_batch(topology, mesh, gradients);
      if (!prunes() || !is_hopeless(least)) found.push_back({mesh, gradients, least});
    }
    // The most divided meshes come last, and fit soonest.
    if (stop_at_first_) std::ranges::reverse(found);
    std::ranges::stable_sort(found, {}, &Prospect::least_step);
    return found;
  }

  // A mesh's ways to shard that may fit, and the least that any of them takes.
  struct Ways {
    std::vector<Sharding> shardings;
    Bytes resident;
    Seconds parking = forever;
  };

  Ways ways_of(const Layout& mesh) {
    Ways ways{.shardings = shardings(evaluator_, mesh, query_.cluster.topology.domain()), .resident = room_};
    std::erase_if(ways.shardings, [&](Sharding sharding) {
      const Bytes resident = evaluator_.least_resident(with(mesh, sharding));
      if (is_too_large(resident)) return true;
      ways.resident = std::min(ways.resident, resident);
      ways.parking = std::min(ways.parking, evaluator_.least_parking_time(with(mesh, sharding)));
      return false;
    });
    return ways;
  }

  void visit_mesh(const Prospect& prospect) {
    const Topology& topology = query_.cluster.topology;
    Layout layout = prospect.mesh;
    const Ways ways = ways_of(layout);
    if (ways.shardings.empty() || (prunes_by_time() && is_hopeless(prospect.least_step + ways.parking)))
      return;
    const std::vector<int> sizes = micro_batches(evaluator_.job(), layout);
    chunks_ = interleavings(evaluator_, layout);
    effort_.candidates +=
        std::ssize(sizes) * std::ssize(chunks_) * std::ssize(ways.shardings) * std::ssize(recomputations_) -
        1;
    layout.vp = chunks_.back();
    // Each further kind of recomputation is slower, and keeps less.
    std::span<const Recompute> kinds = recomputations_;
    for (; prunes_by_time() && kinds.size() > 1; kinds = kinds.first(kinds.size() - 1)) {
      layout.recompute = kinds.back();
      if (!is_hopeless(evaluator_.least_step_at_any_micro_batch(topology, layout, prospect.gradients) +
                       ways.parking))
        break;
    }
    for (const int size : sizes) {
      layout.micro_batch = size;
      kinds = kinds.subspan(visit_recomputations(layout, kinds, ways, prospect.gradients));
      if (kinds.empty() || is_done()) return;
    }
  }

  // Returns how many of the first kinds keep too much, as they then do at any larger micro-batch.
  std::size_t visit_recomputations(Layout layout, std::span<const Recompute> kinds, const Ways& ways,
                                   Seconds gradients) {
    std::size_t too_large = 0;
    for (const Recompute recompute : kinds) {
      layout.recompute = recompute;
      const Bytes activations = evaluator_.least_activations(layout);
      if (is_too_large(activations)) {
        if (recompute == kinds[too_large]) ++too_large;
        continue;
      }
      // Gradients that add up over several passes are there beside the activations.
      if (evaluator_.setup().micro_batches(layout) > 1 && is_too_large(ways.resident + activations)) continue;
      if (prunes_by_time() &&
          is_hopeless(evaluator_.least_step(query_.cluster.topology, layout, gradients) + ways.parking))
        break;
      for (const Sharding sharding : ways.shardings) visit_schedules(with(layout, sharding));
    }
    return too_large;
  }

  void visit_schedules(Layout layout) {
    // Interleaving only adds to the live tensors.
    layout.vp = chunks_.front();
    if (prunes() && chunks_.size() > 1 && is_too_large(evaluator_.memory(layout).allocated())) return;
    for (const int vp : chunks_) {
      layout.vp = vp;
      if (is_done() || !is_schedulable(evaluator_.job(), layout)) continue;
      const Seconds time =
          stop_at_first_ ? Seconds{} : evaluator_.step(query_.cluster.topology, layout).total();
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
  Bytes room_;
  std::vector<Recompute> recomputations_;
  std::vector<int> chunks_;  // of the mesh being visited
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
