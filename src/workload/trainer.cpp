#include "gpucost/workload/trainer.hpp"

#include <algorithm>
#include <utility>

#include "gpucost/core/table.hpp"

namespace gpucost {
namespace {

// Changes that every trainer took up at about the same time.
constexpr int fewer_copies_since = 2024;   // transposes and copies around the residual stream were fused away
constexpr int fp32_adapters_since = 2024;  // PEFT's default

constexpr int years_that_graphs_spread = 3;

constexpr auto trainer_table = []<std::size_t... Rows>(std::index_sequence<Rows...>) {
  return std::array{Trainer(tables::trainers[Rows])...};
}(std::make_index_sequence<tables::trainers.size()>{});

constexpr auto engine_table = [] {
  std::array<EngineTraits, engine_count> table;
  for (std::size_t i = 0; i < engine_count; ++i) table[i] = traits_of(static_cast<Engine>(i));
  return table;
}();

constexpr Constant constant_in(std::size_t cell) { return static_cast<Constant>(cell); }

bool is_fsdp(Engine engine) { return engine == Engine::fsdp1 || engine == Engine::fsdp2; }

Engines engines_of(const Trainer& trainer, const SoftwareChoice& choice) {
  const auto at = [&](int zero, bool offloads = false) {
    return engine_table[static_cast<std::size_t>(engine_of(trainer, choice, zero, offloads))];
  };
  return {.replicated = at(0), .partitioned = at(1), .sharded = at(3), .offloading = at(3, true)};
}

AttentionKernel attention_of(const Trainer& trainer, const SoftwareChoice& choice,
                             const Generation& generation) {
  if (choice.eager_attention) return AttentionKernel::eager;
  const AttentionKernel kernel = trainer.attention.latest(choice.year);
  // The early kernels were CUDA's. Other vendors began with FlashAttention-2.
  const bool never_existed = kernel == AttentionKernel::early_flash && generation.stack != VendorStack::cuda;
  return never_existed ? AttentionKernel::flash : kernel;
}

LossKernel loss_of(const Trainer& trainer, const SoftwareChoice& choice, bool compiled) {
  if (choice.fused_loss == false && compiled &&
      trainer.features.has(Feature::fused_cross_entropy, choice.year))
    return LossKernel::in_place;
  if (choice.fused_loss)
    return *choice.fused_loss ? LossKernel::chunked : trainer.unfused_loss.latest(choice.year);
  return (compiled ? trainer.compiled_loss : trainer.loss).latest(choice.year);
}

Fusions fusions_of(const Trainer& trainer, const SoftwareChoice& choice, bool compiled) {
  const int year = choice.year;
  const auto has = [&](Feature feature) { return trainer.features.has(feature, year); };
  return {.unfused = constant_in(compiled ? trainer.row.unfused_compiled : trainer.row.unfused),
          .saved = constant_in(compiled ? trainer.row.saved_compiled : trainer.row.saved),
          .compiled = compiled,
          .projections = has(Feature::merged_projections),
          .softmax = has(Feature::fused_softmax),
          .gelu = has(Feature::library_gelu),
          .optimizer = has(Feature::fused_optimizer),
          .adapters = choice.adapter_kernels.value_or(has(Feature::adapter_kernels)),
          .dispatch = has(Feature::fused_dispatch)};
}

LoopCosts loop_of(const Trainer& trainer, int year) {
  const int years_of_graphs = year - trainer.features.since(Feature::cuda_graphs) + 1;
  return {.launch = constant_in(trainer.row.launch),
          .step = constant_in(trainer.row.step),
          .slack = constant_in(trainer.row.slack),
          .years_of_cuda_graphs = std::clamp(years_of_graphs, 0, years_that_graphs_spread)};
}

}  // namespace

std::span<const Trainer> trainers() { return trainer_table; }

const Trainer* kernels_of(const Trainer& trainer, const SoftwareChoice& choice) {
  const bool is_megatron = choice.engine == Engine::megatron;
  if (!choice.engine || is_megatron == (trainer.family == "megatron") ||
      trainer.features.has(Feature::whole_graph, choice.year))
    return &trainer;
  return find_named(trainers(), is_megatron ? "megatron" : "pytorch");
}

// DistributedDataParallel shards nothing, so beside it the trainer's own engines do.
Engine engine_of(const Trainer& asked, const SoftwareChoice& choice, int zero,
                 bool offloads_optimizer_alone) {
  const Trainer& trainer = *kernels_of(asked, choice);
  if (choice.engine && (zero == 0 || *choice.engine != Engine::ddp)) return *choice.engine;
  if (zero == 0) return trainer.replicated_engine.latest(choice.year);
  const Engine partitioned = trainer.partitioned_engine.latest(choice.year);
  if (zero < 3 || (offloads_optimizer_alone && partitioned == Engine::deepspeed)) return partitioned;
  return trainer.sharded_engine.latest(choice.year);
}

Abilities abilities_of(const Trainer& asked, const SoftwareChoice& choice) {
  const Trainer& trainer = *kernels_of(asked, choice);
  const auto has = [&](Feature feature) { return trainer.features.has(feature, choice.year); };
  const Engine usual = has(Feature::fsdp_only) ? Engine::fsdp2 : Engine::megatron;
  const tables::EnginesRow& engine = tables::engines[static_cast<std::size_t>(choice.engine.value_or(usual))];
  const Engine sharded = engine_of(trainer, choice, 3, false);
  return {.multi_gpu = has(Feature::multi_gpu),
          .tensor_parallel = has(Feature::tensor_parallel),
          .pipelines = has(Feature::pipelines),
          .context_parallel =
              has(Feature::context_parallel) && (!has(Feature::context_in_fsdp) || sharded == Engine::fsdp2),
          .offload = has(Feature::offload),
          .selective_recompute = has(Feature::selective_recompute),
          .offloads_optimizer_alone = !is_fsdp(choice.engine.value_or(usual)),
          .hybrid_shard = sharded != Engine::deepspeed,
          .context_needs_sharding = has(Feature::context_in_fsdp),
          .shards_in_pipelines = sharded != Engine::megatron,
          // torchtitan's interleaved schedule has two, unless the layers happen to divide otherwise.
          .most_chunks = has(Feature::fsdp_only) ? 2 : std::numeric_limits<int>::max(),
          .least_zero = std::min(engine.least_zero, trainer.row.max_zero),
          .max_zero = std::min(engine.max_zero, trainer.row.max_zero)};
}

Stack stack_of(const Trainer& asked, const SoftwareChoice& choice, const Generation& generation) {
  const Trainer& trainer = *kernels_of(asked, choice);
  const int year = choice.year;
  const auto has = [&](Feature feature) { return trainer.features.has(feature, year); };
  const tables::TrainersRow& row = trainer.row;
  const bool compiled = choice.compile.value_or(has(Feature::compiles));
  const Compilation of_kernels = compiled ? Compilation::kernels : Compilation::none;
  return {
      .engines = engines_of(trainer, choice),
      .attention = attention_of(trainer, choice, generation),
      .loss = loss_of(trainer, choice, compiled),
      .experts = trainer.experts.latest(year),
      .context =
          choice.engine == Engine::deepspeed ? ContextKernel::all_to_all : trainer.context.latest(year),
      .compilation = has(Feature::whole_graph) ? Compilation::whole_graph : of_kernels,
      .fusions = fusions_of(trainer, choice, compiled),
      .overlap = {.data = has(Feature::data_overlap) ? std::optional(constant_in(row.data_overlap))
                                                     : std::nullopt,
                  .offload = constant_in(row.data_overlap),
                  .update = has(Feature::update_overlap),
                  .tensor =
                      has(Feature::tensor_overlap) || (compiled && has(Feature::compiled_tensor_overlap))},
      .selective = {.matmuls = row.selective_matmuls,
                    .attention = row.selective_attention,
                    .elementwise = row.selective_elementwise,
                    .kept = row.selective_kept},
      .kernels = {.cache_gain = Constant::cache_gain,
                  .copies = Constant::glue,
                  .early_copies =
                      year < fewer_copies_since ? std::optional(Constant::glue_early) : std::nullopt,
                  .years_on_chip = std::max(0, year - generation.first_year)},
      .loop = loop_of(trainer, year),
      .dropout = !has(Feature::no_dropout),
      .pads_vocabulary = has(Feature::padded_vocabulary),
      .autocast_adapters = has(Feature::autocast_adapters),
      .fp32_adapters = year >= fp32_adapters_since,
      .widens_base = has(Feature::widened_base),
      .masks_documents = choice.document_mask.value_or(has(Feature::document_masks)),
      .tiles_mlp = choice.tiled_mlp,
      .splits_stream = has(Feature::split_stream),
      .separate_ends = has(Feature::separate_ends),
      .balances_stages = has(Feature::balanced_stages),
      .fine_loss_chunks = compiled && has(Feature::fine_loss_chunks),
      .offloads_checkpoints = choice.activation_offload.value_or(has(Feature::checkpoint_offload)),
      .offloads_activations = choice.activation_offload.value_or(false) && !has(Feature::checkpoint_offload),
      .multi_token_prediction = has(Feature::multi_token_prediction)};
}

}  // namespace gpucost
