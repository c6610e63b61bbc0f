#include "gpucost/workload/rollouts.hpp"

#include <limits>

#include "gpucost/workload/job.hpp"
#include "gpucost/workload/service.hpp"
#include "gpucost/workload/training.hpp"

namespace gpucost {
namespace {

// Since then even a single update scores its rollouts first, to correct for the engine's other numerics.
constexpr int importance_sampling_since = 2026;

constexpr int vllm_schedules_ahead_since = 2026;

bool trainer_has(const Job& job, Feature feature) {
  return asked_trainer(job).features.has(feature, job.software.year);
}

Phase over_rollouts(Phase phase, const Job& job) {
  phase.sequences_per_row = 1;
  if (phase.lengths.batching == Batching::padded_to_limit) return phase;
  if (trainer_has(job, Feature::engine_in_process)) {
    phase.lengths.padded_together = job.rollouts.value().per_prompt;
  } else {
    phase.lengths.batching = Batching::unpadded;
  }
  return phase;
}

// It runs once for each sequence, however many epochs the update has.
Phase scoring(Phase phase, const Rollouts& rollouts) {
  phase.pass = Pass::forward;
  phase.per_update = 1.0 / rollouts.epochs;
  return phase;
}

Workload paged_engine(const Workload& trainer, const Job& job, const Accelerator& accelerator) {
  const Numerics& numerics = trainer.numerics;
  const Rollouts& rollouts = job.rollouts.value();
  Service service{
      .input_len = rollouts.prompt, .output_len = rollouts.completion, .software_year = job.software.year};
  if (numerics.has_narrow_matmul()) service.weights = Format::fp8;
  if (job.quantised_base) service.weights = *job.quantised_base;
  Workload engine = workload_of(service, job.model, accelerator);
  if (job.method == Method::qlora) {
    engine.numerics.frozen_weights = numerics.frozen_weights;
    engine.numerics.expands_weights = true;
    engine.numerics.skips_experts = numerics.skips_experts;
  }
  return engine;
}

}  // namespace

// Under adapters the reference is the same weights with the adapters off. A driver keeps a copy on the host,
// and brings it in while the activations are gone.
void group_relative_policy_optimization(Workload& workload, const Phase& training, const Job& job) {
  const Rollouts& rollouts = job.rollouts.value();
  const bool in_process = trainer_has(job, Feature::engine_in_process);
  const Phase update = over_rollouts(training, job);
  workload.step = {update};
  if (!in_process || job.updates_per_step() > 1 ||
      (rollouts.engine != RolloutEngine::hf && job.software.year >= importance_sampling_since))
    workload.step.push_back(scoring(update, rollouts));
  if (!rollouts.reference) return;
  Phase reference = scoring(update, rollouts);
  reference.trainable = {};
  if (in_process && job.trains_all()) reference.tower = workload.add_tower({job.model});
  workload.step.push_back(reference);
}

// The critic has the policy's shape and is trained in the same way.
void proximal_policy_optimization(Workload& workload, const Phase& training, const Job& job) {
  group_relative_policy_optimization(workload, training, job);
  Phase critic = workload.step.front();
  critic.tower = workload.add_tower({scorer_of(*job.model), training.trainable});
  critic.takes_its_turn = true;
  workload.step.insert(workload.step.end(), {critic, scoring(critic, job.rollouts.value())});
}

bool engine_sleeps(const Job& job) {
  return job.rollouts.value().sleeps.value_or(!trainer_has(job, Feature::awake_engine));
}

bool engine_has_graphs(const Job& job) {
  const Rollouts& rollouts = job.rollouts.value();
  const bool always_had =
      asked_trainer(job).features.since(Feature::rollout_graphs) == std::numeric_limits<int>::max();
  return rollouts.engine != RolloutEngine::hf &&
         rollouts.graphs.value_or(always_had || trainer_has(job, Feature::rollout_graphs));
}

void add_sampling(Workload& workload, const Job& job, const Accelerator& accelerator) {
  const Rollouts& rollouts = job.rollouts.value();
  const bool is_paged = rollouts.engine != RolloutEngine::hf;
  const bool runs_adapters = !job.trains_all() && (!is_paged || trainer_has(job, Feature::loaded_adapters));
  Workload engine = paged_engine(workload, job, accelerator);
  if (!is_paged) {
    engine.numerics = workload.numerics;
    engine.stack = workload.stack;
    engine.stack.fusions.unfused = Constant::unfused_hf;
  }
  for (Phase& phase : engine.step) phase.trainable = runs_adapters ? job.trainable() : Trainable{};
  const bool shares_weights = !is_paged || trainer_has(job, Feature::shared_weights);
  const double synced = runs_adapters ? job.trainable_parameters() : total_parameters(*job.model);

  // Megatron's own loss kernel yields the log-probabilities.
  const bool is_megatron = kernels_of(asked_trainer(job), job.software)->family == "megatron";

  // Rollouts differ in shape from one micro-batch to the next, so no graph can be replayed.
  workload.stack.loop.years_of_cuda_graphs = 0;
  workload.updates = job.updates_per_step();
  workload.sampling = std::make_shared<const Sampling>(
      Sampling{.engine = std::move(engine),
               .prompts = 1.0 * job.global_batch,
               .sequences = 1.0 * job.global_batch * rollouts.per_prompt,
               .prompt = rollouts.prompt,
               .completion = rollouts.completion,
               .cap = rollouts.cap,
               .is_paged = is_paged,
               .has_graphs = engine_has_graphs(job),
               .schedules_ahead = engine_has_graphs(job) && (rollouts.engine == RolloutEngine::sglang ||
                                                             job.software.year >= vllm_schedules_ahead_since),
               .is_async = rollouts.async.value_or(false),
               .sleeps = engine_sleeps(job),
               .parks_states = rollouts.parks_states && engine_sleeps(job),
               .has_driver = !trainer_has(job, Feature::engine_in_process),
               .update_cost = is_megatron ? std::nullopt : std::optional(Constant::rollout_update),
               .synced = shares_weights ? Bytes{} : synced * size_of(Format::bf16),
               .memory_share = rollouts.memory_share});
}

Job at_the_cap(Job job) {
  Rollouts& rollouts = job.rollouts.value();
  rollouts.completion = rollouts.cap;
  job.lengths.mean_document = rollouts.prompt + rollouts.cap;
  job.lengths.spread = 0;
  return job;
}

}  // namespace gpucost
