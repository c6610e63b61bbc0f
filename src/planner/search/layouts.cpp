#include "gpucost/planner/search/layouts.hpp"

#include "gpucost/planner/search/rollout_placements.hpp"

#include <bit>
#include <numeric>

namespace gpucost {
namespace {

constexpr int shortest_context_shard = 4096;  // below it, attention is too brief to hide the ring
constexpr int largest_searched_micro_batch = 1024;
constexpr int deepest_searched_pipeline = 64;
constexpr int most_searched_chunks = 12;
constexpr int widest_searched_tensor_group = 16;

// In rising order. They are built from prime factors, since the numbers are mostly powers of two.
std::vector<int> divisors_of(int whole, int most) {
  std::vector<int> found;
  found.reserve(16);
  found.push_back(1);
  for (int prime = 2; whole > 1 && prime <= most; ++prime) {
    if (prime > whole / prime) prime = whole;
    const std::size_t without = found.size();
    for (int power = 1; whole % prime == 0; whole /= prime) {
      power *= prime;
      for (std::size_t i = 0; i < without; ++i) {
        if (found[i] * power <= most) found.push_back(found[i] * power);
      }
    }
  }
  std::ranges::sort(found);
  return found;
}

// The pinned value if it divides `whole`; otherwise the divisors up to `most` that are worth trying.
template <class WorthTrying>
std::vector<int> divisors(std::optional<int> pinned, int whole, int most, WorthTrying worth_trying) {
  if (pinned) return whole % *pinned == 0 ? std::vector{*pinned} : std::vector<int>{};
  if (whole == 1 || most <= 1) return {1};
  std::vector<int> values = divisors_of(whole, most);
  std::erase_if(values, [&](int value) { return value > 1 && !worth_trying(value); });
  return values;
}

bool is_power_of_two(int value) { return std::has_single_bit(static_cast<unsigned>(value)); }

// Whole-graph compilers pad the heads.
bool splits_heads(const Evaluator& evaluator, int tp) {
  return evaluator.job().model->heads % tp == 0 ||
         evaluator.setup().stack().compilation == Compilation::whole_graph;
}

// The embedding and the loss may each take the place of a layer.
bool has_layers_for(const Evaluator& evaluator, int pp, int vp) {
  return static_cast<double>(pp) * std::max(1, vp - 1) <= evaluator.setup().layers + 2;
}

// Whether at most a few stages are a layer short.
bool divides_nearly(int layers, int stages) {
  constexpr int most_short_stages = 3;
  return stages <= layers && (stages - layers % stages) % stages <= most_short_stages;
}

std::vector<int> tensor_degrees(const Evaluator& evaluator, int gpus, int domain) {
  const Model& model = *evaluator.job().model;
  const int most = evaluator.abilities().tensor_parallel ? std::min(domain, widest_searched_tensor_group) : 1;
  return divisors(evaluator.job().pins.tp, gpus, most, [&](int tp) {
    return is_power_of_two(tp) && model.heads % tp == 0 && model.kv_heads % tp == 0;
  });
}

std::vector<int> context_degrees(const Evaluator& evaluator, int gpus) {
  const Abilities& can = evaluator.abilities();
  const bool splits =
      can.context_parallel && (!can.context_needs_sharding || evaluator.job().pins.zero.value_or(3) == 3);
  // The Trainer splits rows as it loads them, which is before they are generated.
  const bool splits_rollouts = !evaluator.job().rollouts || !can.context_needs_sharding;
  const int most = splits && splits_rollouts ? evaluator.job().lengths.limit / shortest_context_shard : 1;
  return divisors(evaluator.job().pins.cp, gpus, most, is_power_of_two);
}

std::vector<int> pipeline_degrees(const Evaluator& evaluator, int gpus) {
  const int most =
      evaluator.abilities().pipelines ? std::min(evaluator.setup().layers / 2, deepest_searched_pipeline) : 1;
  return divisors(evaluator.job().pins.pp, gpus, most,
                  [&](int pp) { return divides_nearly(evaluator.setup().layers, pp); });
}

std::vector<int> expert_degrees(const Evaluator& evaluator, int stage_gpus) {
  const int experts = evaluator.job().model->experts;
  return divisors(evaluator.job().pins.ep, std::gcd(stage_gpus, experts),
                  evaluator.abilities().tensor_parallel ? experts : 1, is_power_of_two);
}

bool takes_batch(const Job& job, const Layout& mesh) {
  const Pins& pins = job.pins;
  return job.rows_per_update() % mesh.dp == 0 &&
         job.rows_per_update() / mesh.dp % pins.micro_batch.value_or(1) == 0 &&
         (pins.zero == 0 || mesh.replicas() % pins.shard_size.value_or(1) == 0);
}

// Trainers offload the optimizer as part of ZeRO-2, and the weights as part of ZeRO-3.
int least_stage(Offload offload) {
  if (offload == Offload::none) return 0;
  return offload == Offload::optimizer ? 2 : 3;
}

bool is_stage_tried(const Evaluator& evaluator, const Layout& mesh, int zero) {
  const Pins& pins = evaluator.job().pins;
  if (mesh.cp > 1 && !pins.cp && mesh.offload == Offload::optimizer &&
      evaluator.abilities().context_needs_sharding)
    return false;
  if (pins.zero) return zero == *pins.zero;
  const Abilities& can = evaluator.abilities();
  const int least = std::max(
      {least_stage(mesh.offload), can.least_zero, mesh.cp > 1 && can.context_needs_sharding ? 3 : 0});
  if (zero <= least) return zero == least;
  // Adapters have too little state to be worth sharding, and pipelines do not shard gradients.
  const bool useful = zero == 3 ? mesh.pp == 1 || can.shards_in_pipelines
                                : evaluator.job().trains_all() && (zero == 1 || mesh.pp == 1);
  return useful && (zero <= can.max_zero || pins.shard_size);
}

}  // namespace

// What the batch cannot take of the count has to go to the other degrees, and of those only a pipeline's may
// be odd.
bool may_have_a_mesh(const Evaluator& evaluator, int gpus) {
  const Job& job = evaluator.job();
  if (job.rollouts || job.pins.tp || job.pins.cp || job.pins.pp) return true;
  const int left = gpus / std::gcd(gpus, job.rows_per_update());
  const int odd = left >> std::countr_zero(static_cast<unsigned>(left));
  if (odd > 1)
    return std::ranges::any_of(pipeline_degrees(evaluator, gpus), [odd](int pp) { return pp % odd == 0; });
  const Abilities& can = evaluator.abilities();
  return left == 1 || can.pipelines || can.tensor_parallel || context_degrees(evaluator, left).back() == left;
}

std::vector<Layout> meshes(const Evaluator& evaluator, int gpus, int domain) {
  const Pins& pins = evaluator.job().pins;
  const std::vector<int> pipelines = pipeline_degrees(evaluator, gpus);
  const std::vector<int> expert_groups = expert_degrees(evaluator, gpus);
  std::vector<Layout> found;
  for (const int tp : tensor_degrees(evaluator, gpus, domain)) {
    for (const int cp : context_degrees(evaluator, gpus / tp)) {
      for (const int pp : pipelines) {
        if (gpus / tp / cp % pp != 0) continue;
        Layout mesh{.dp = gpus / tp / cp / pp, .pp = pp, .tp = tp, .cp = cp};
        mesh.sequence_parallel = tp > 1 && pins.sequence_parallel.value_or(true);
        if (!splits_heads(evaluator, tp) || !has_layers_for(evaluator, pp, pins.vp.value_or(1)) ||
            cp > evaluator.job().lengths.limit || !takes_batch(evaluator.job(), mesh)) {
          continue;
        }
        for (const int ep : expert_groups) {
          mesh.ep = ep;
          if (gpus / pp % ep == 0) found.push_back(mesh);
        }
      }
    }
  }
  return found;
}

std::vector<int> micro_batches(const Job& job, const Layout& mesh) {
  std::vector<int> sizes = divisors(
      job.pins.micro_batch, job.rows_per_update() / mesh.dp, largest_searched_micro_batch, [&](int size) {
        return !job.pins.micro_batch_tokens ||
               job.lengths.unpadded_tokens(size) <= 1.0 * *job.pins.micro_batch_tokens * mesh.cp;
      });
  if (job.pins.micro_batch_tokens && !sizes.empty()) sizes = {sizes.back()};
  return sizes;
}

int most_chunks(const Evaluator& evaluator, const Layout& mesh) {
  const int per_stage = (evaluator.setup().layers + mesh.pp - 1) / mesh.pp;
  return evaluator.job().pins.vp.value_or(
      mesh.pp > 1 ? std::min({per_stage, most_searched_chunks, evaluator.abilities().most_chunks}) : 1);
}

std::vector<int> interleavings(const Evaluator& evaluator, const Layout& mesh) {
  if (evaluator.job().pins.vp) return {*evaluator.job().pins.vp};
  return divisors_of((evaluator.setup().layers + mesh.pp - 1) / mesh.pp, most_chunks(evaluator, mesh));
}

std::vector<Recompute> recomputations(const Evaluator& evaluator) {
  if (evaluator.job().pins.recompute) return {*evaluator.job().pins.recompute};
  if (evaluator.abilities().selective_recompute)
    return {Recompute::none, Recompute::selective, Recompute::full};
  return {Recompute::none, Recompute::full};
}

bool is_schedulable(const Job& job, const Layout& layout) {
  return layout.vp == 1 || job.pins.vp || layout.micro_batches(job.rows_per_update()) % layout.pp == 0;
}

std::vector<Sharding> shardings(const Evaluator& evaluator, const Layout& mesh, int domain) {
  const Pins& pins = evaluator.job().pins;
  const int all = pins.shard_size.value_or(mesh.replicas());
  if (!pins.offload && pins.zero.value_or(3) < least_stage(mesh.offload)) return {};
  if (pins.zero == 0) return {{}};
  if (all == 1 && !pins.zero) return {{least_stage(mesh.offload), 1}};

  std::vector<Sharding> found;
  for (int zero = pins.shard_size ? 1 : 0; zero <= 3; ++zero) {
    if (!is_stage_tried(evaluator, mesh, zero)) continue;
    // Hybrid sharding keeps the traffic of every layer on the fast links.
    const int nearby = domain / mesh.tp;
    const bool can_be_hybrid =
        zero > 0 && !pins.shard_size && nearby > 1 && nearby < all && all % nearby == 0;
    // Experts and the context are spread over the GPUs of one sharding group.
    const bool is_tried = zero == 3 && evaluator.abilities().hybrid_shard &&
                          mesh.offload != Offload::optimizer && domain % mesh.ep == 0 &&
                          nearby % mesh.cp == 0;
    if (can_be_hybrid && pins.hybrid_shard.value_or(is_tried)) found.push_back({zero, nearby});
    if (!can_be_hybrid || pins.hybrid_shard != true) found.push_back({zero, zero == 0 ? 1 : all});
  }
  return found;
}

refusal::NoLayout why_no_layout(const Evaluator& evaluator, int all_gpus) {
  using enum refusal::NoLayout::Rule;
  const Job& job = evaluator.job();
  const Pins& pins = job.pins;
  const int tp = pins.tp.value_or(1);
  const int pp = pins.pp.value_or(1);
  const int ep = pins.ep.value_or(1);
  const int generating = pins.rollout_gpus.value_or(0);
  const int gpus = generating < all_gpus ? all_gpus - generating : all_gpus;
  const auto broken = [&] {
    if (generating >= all_gpus) return a_gpu_for_training;
    if (job.rollouts &&
        !is_rollout_degree(job, pins.rollout_tp.value_or(1), generating > 0 ? generating : gpus))
      return rollout_tp_divides;
    if (std::fmod(gpus, pins.gpus_of_a_replica()) != 0) return degrees_divide_gpus;
    if (!splits_heads(evaluator, tp)) return tp_divides_heads;
    if (!has_layers_for(evaluator, pp, pins.vp.value_or(1))) return a_layer_for_each_stage;
    if (pins.cp > job.lengths.limit) return a_token_for_each_shard;
    if (job.model->experts % ep != 0 || gpus / pp % ep != 0) return ep_divides_experts;
    if (pins.zero != 0 && gpus / tp / pp % pins.shard_size.value_or(1) != 0) return shards_divide_replicas;
    return replicas_divide_batch;
  };
  return {.broken = broken(), .job = job, .gpus = gpus, .layers = evaluator.setup().layers};
}

}  // namespace gpucost
