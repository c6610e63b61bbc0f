// NeMo RL has no defaults in its code. Those here are of grpo_math_1B.yaml, which most of its recipes
// inherit.
#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/arguments.hpp"
#include "gpucost/input/jobfile/formats.hpp"
#include "gpucost/input/jobfile/hydra.hpp"
#include "gpucost/input/jobfile/trainer_keys.hpp"

namespace gpucost::formats {
namespace {

// The files that `defaults` names, in order, with the document laid over them.
Node with_inherited(Fragment& fragment, const Node& document, Sources& sources, int& files_left) {
  const Node& parents = document["defaults"];
  Node whole = document.empty_map();
  for (const std::string& name : parents.words()) {
    if (--files_left < 0) parents.refuse("it inherits from over 16 files, or from itself", "flatten it");
    const Node path = parents.with(parents.key, name);
    if (Source* given = sources.given_at(path, "")) given->is_named = true;
    if (const Node* parent = sources.stored_at(path, "")) {
      whole = overridden(std::move(whole), with_inherited(fragment, *parent, sources, files_left));
    } else if (shell::base_name(name) != "grpo_math_1B.yaml") {
      fragment.add_unmodelled(fmt::format("what {:.60}, which was not found, says", name), path);
    }
  }
  whole = overridden(std::move(whole), document);
  taken(whole["defaults"]);
  return whole;
}

void read_nemo_backend(Fragment& fragment, const Node& policy) {
  const bool is_megatron = fragment.is_on(policy["megatron_cfg"]["enabled"], {Setting::engine});
  const Node& backend = policy[is_megatron ? "megatron_cfg" : "dtensor_cfg"];
  taken(backend["enabled"]);
  taken(policy[is_megatron ? "dtensor_cfg" : "megatron_cfg"]);
  fragment.default_to(Setting::engine, is_megatron ? "megatron" : "fsdp2");
  fragment.default_to(Setting::zero, is_megatron ? "1" : "3");
  fragment.default_to(Setting::hybrid_shard, "false");
  fragment.read_keys(backend, {{Setting::tp, "tensor_model_parallel_size tensor_parallel_size", "1"},
                               {Setting::pp, "pipeline_model_parallel_size", "1"},
                               {Setting::cp, "context_parallel_size", "1"},
                               {Setting::ep, "expert_model_parallel_size expert_parallel_size", "1"},
                               {Setting::sequence_parallel, "sequence_parallel", "false"},
                               {Setting::fused_loss, "use_fused_linear_logprobs", ""}});
  const Node& granularity = taken(backend["recompute_granularity"]);
  if (const Node& recompute = backend["activation_checkpointing"];
      fragment.is_on(recompute, {Setting::recompute}))
    fragment.state(Setting::recompute, granularity.is("selective") ? "selective" : "full", recompute);
  if (const Node& offloads = backend["cpu_offload"]; fragment.is_on(offloads, {Setting::offload}))
    fragment.state(Setting::offload, "all", offloads);
  if (const Node& narrow = backend["fp8_cfg"]["enabled"]; fragment.is_on(narrow, {Setting::precision}))
    fragment.state(Setting::precision, "fp8", narrow);
  if (const Node& lora = backend[is_megatron ? "peft" : "lora_cfg"];
      fragment.is_on(lora["enabled"], {Setting::method})) {
    const Node none;
    read_adapters(fragment, {.enabled = lora["enabled"],
                             .four_bit = none,
                             .eight_bit = none,
                             .targets = taken(lora["target_modules"]),
                             .target_parameters = none,
                             .trained_whole = none,
                             .usual_targets = "all"});
    fragment.read_keys(lora, {{Setting::lora_rank, "dim", "8"}});
  }
  for (const auto& [setting, value] : {std::pair{Setting::method, "full"},
                                       {Setting::recompute, "none"},
                                       {Setting::offload, "none"},
                                       {Setting::vp, "1"}})
    fragment.default_to(setting, value);
}

// Packed or dynamic micro-batches hold as many tokens as that many of the longest sequences, unless told
// otherwise.
void read_nemo_micro_batch(Fragment& fragment, const Node& policy) {
  constexpr double usual_rows = 4;
  constexpr double usual_length = 512;
  const Node& packing = policy["sequence_packing"];
  const bool packs = !packing["enabled"] || fragment.is_on(packing["enabled"], {Setting::micro_batch});
  const bool is_dynamic = fragment.is_on(policy["dynamic_batching"]["enabled"], {Setting::micro_batch});
  if (!packs && !is_dynamic) {
    fragment.read_keys(policy, {{Setting::micro_batch, "train_micro_batch_size", "4"}});
    return;
  }
  const Node& stated = taken(policy[is_dynamic ? "dynamic_batching" : "sequence_packing"]["train_mb_tokens"]);
  const double rows = fragment.count(policy["train_micro_batch_size"], usual_rows, Setting::micro_batch,
                                     Gap::Blocks::forecast);
  const double tokens =
      stated.number().value_or(rows * policy["max_total_sequence_length"].number().value_or(usual_length));
  fragment.default_to(Setting::micro_batch_tokens,
                      number_text(std::ceil(tokens / fragment.settings.number(Setting::cp).value_or(1))));
}

// The cluster holds the GPUs that only generate.
void read_nemo_pools(Fragment& fragment, const Node& cluster, const Node& colocated, const Node& document) {
  const auto count = [&](const Node& node, double usual) {
    return fragment.count(node, usual, Setting::gpus, Gap::Blocks::forecast);
  };
  Pool training{count(cluster["num_nodes"], 1), count(cluster["gpus_per_node"], 1)};
  Pool generating{count(colocated["resources"]["num_nodes"], 1),
                  count(colocated["resources"]["gpus_per_node"], training.gpus_per_node)};
  if (!colocated["enabled"] || fragment.is_on(colocated["enabled"], {Setting::rollout_gpus})) {
    generating = {};
  } else if (training.nodes == 1) {
    training.gpus_per_node -= generating.gpus();
  } else {
    training.nodes -= generating.nodes;
  }
  const Node& said = cluster.find("gpus_per_node num_nodes");
  state_pools(fragment, said ? said : document.with("", ""), training, generating);
}

}  // namespace

bool is_nemo_rl(const Node& document) {
  const bool inherits = std::ranges::any_of(document["defaults"].words(), [](const std::string& name) {
    return contains(name, "grpo") && is_config_name(name);
  });
  return inherits || (document["grpo"].is_map() && document["policy"].is_map());
}

Fragment nemo_rl(const Node& given, const Node& overrides, Sources& sources) {
  int most_files = 16;
  Fragment fragment(Fragment::Kind::workload, "NeMo RL", given);
  const Node document =
      with_references_resolved(overridden(with_inherited(fragment, given, sources, most_files), overrides));
  const Node& policy = document["policy"];
  const Node& generation = policy["generation"];
  fragment.default_to(Setting::framework, "nemo-rl");
  fragment.default_to(Setting::task, "grpo");
  fragment.read_keys(document, {{Setting::global_batch, "grpo.num_prompts_per_step", "32"},
                                {Setting::rollouts, "grpo.num_generations_per_prompt", "16"},
                                {Setting::epochs, "grpo.max_num_epochs", "1"},
                                {Setting::model, "policy.model_name", "Qwen/Qwen2.5-1.5B"},
                                {Setting::mini_batch, "policy.train_global_batch_size", "512"},
                                {Setting::seq_len, "policy.max_total_sequence_length", "512"},
                                {Setting::max_output_len, "policy.generation.max_new_tokens", ""}});
  // Its recipes write a million for "no limit".
  constexpr double no_limit = 1e6;
  if (const Node& steps = taken(document["grpo"]["max_num_steps"]); steps.number().value_or(0) < no_limit)
    fragment.take(Setting::max_steps, steps);
  if (const Node& async = document.find("grpo.async_grpo.enabled"); fragment.is_on(async, {Setting::async}))
    fragment.state(Setting::async, "true", async);
  if (const Node& skips = document["grpo"]["skip_reference_policy_logprobs_calculation"];
      fragment.is_on(skips, {Setting::reference}))
    fragment.state(Setting::reference, "false", skips);
  const Node& files = document.find("data.train.data_path data.train_data_path");
  read_datasets(fragment, files.words(), files);
  read_rollout_engine(fragment, generation["backend"]);
  const bool is_sglang = generation["backend"].is("sglang");
  const Node& engine = generation[is_sglang ? "sglang_cfg" : "vllm_cfg"];
  taken(generation[is_sglang ? "vllm_cfg" : "sglang_cfg"]);
  fragment.read_keys(engine, {{Setting::rollout_tp, "tensor_parallel_size tp_size", "1"},
                              {Setting::memory_share, "gpu_memory_utilization mem_fraction_static", "0.6"}});
  read_eager(fragment, engine.find("enforce_eager disable_cuda_graph"));
  read_nemo_backend(fragment, policy);
  read_nemo_micro_batch(fragment, policy);
  read_nemo_pools(fragment, document["cluster"], generation["colocated"], given);
  fragment.name_unmodelled(document, "grpo.use_dynamic_sampling env.reward_model");
  if (const Node& turns = taken(document["grpo"]["max_rollout_turns"]); turns.number() > 1)
    fragment.add_unmodelled("a rollout of several turns", turns);
  account_paths(fragment, document, "nemo_rl");
  return fragment;
}

}  // namespace gpucost::formats
