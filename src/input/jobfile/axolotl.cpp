#include <cmath>

#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/arguments.hpp"
#include "gpucost/input/jobfile/formats.hpp"
#include "gpucost/input/jobfile/module_names.hpp"
#include "gpucost/input/jobfile/sharding_keys.hpp"
#include "gpucost/input/jobfile/trainer_keys.hpp"

namespace gpucost::formats {
namespace {

// The switches quantise the base only under the adapter that goes with them.
void read_adapter(Fragment& fragment, const Node& document) {
  const Node& adapter = document["adapter"];
  if (!adapter.is_set()) return;
  if (!adapter.is("lora") && !adapter.is("qlora")) {
    fragment.add_unmodelled("the adapter " + adapter.text, adapter, {Setting::method});
    return;
  }
  const Node none;
  const Node& gptq = if_on(fragment, document["gptq"], Setting::method);
  const Node& four_bit =
      document["load_in_4bit"] ? if_on(fragment, document["load_in_4bit"], Setting::method) : adapter;
  const Node& eight_bit = if_on(fragment, document["load_in_8bit"], Setting::weights);
  const Node& if_qlora = adapter.is("qlora") ? four_bit : none;
  read_adapters(fragment, {.enabled = adapter,
                           .four_bit = gptq ? gptq : if_qlora,
                           .eight_bit = adapter.is("lora") ? eight_bit : none,
                           .targets = document["lora_target_modules"],
                           .target_parameters = document["lora_target_parameters"],
                           .trained_whole = document["lora_modules_to_save"],
                           .usual_targets = "qv"});
  fragment.take(Setting::lora_rank, document["lora_r"]);
  fragment.take(Setting::quantize_experts, document["quantize_moe_experts"]);
  if (const Node& all = document["lora_target_linear"]; fragment.is_on(all, {Setting::lora_targets}))
    fragment.state(Setting::lora_targets, "all", all);
}

// Axolotl turns its kernels on by itself unless one of them is named, or something rules them out.
void read_adapter_kernels(Fragment& fragment, const Node& document) {
  const Node& named = document.find("lora_mlp_kernel lora_qkv_kernel lora_o_kernel lora_embedding_kernel");
  const bool ruled_out = document["rl"].is_set() || document["trust_remote_code"].is_true() ||
                         document["load_in_8bit"].is_true() ||
                         fragment.settings.text(Setting::engine) == "fsdp1";
  if (document["adapter"].is_set() && (named ? !document["lora_mlp_kernel"].is_true() : ruled_out))
    fragment.default_to(Setting::adapter_kernels, "false");
}

// A plugin only makes its switches available.
void read_plugins(Fragment& fragment, const Node& document) {
  const Node& plugins = document["plugins"];
  plugins.is_read = true;
  for (const std::string& plugin : plugins.words()) {
    if (contains(plugin, "cut_cross_entropy")) {
      const Node& on = document["cut_cross_entropy"];
      if (!on || fragment.is_on(on)) fragment.state(Setting::fused_loss, "true", plugins);
    } else if (contains(plugin, "liger")) {
      if (document["liger_rms_norm"].is_true() &&
          document.find("liger_glu_activation liger_swiglu").is_true())
        fragment.state(Setting::compile, "true", plugins);
      if (const Node& loss = document["liger_fused_linear_cross_entropy"]; fragment.is_on(loss))
        fragment.state(Setting::fused_loss, "true", loss);
    } else if (!contains(plugin, ".swanlab.") && !contains(plugin, ".kernels.") &&
               !contains(plugin, ".expert_parallel.")) {
      fragment.add_unmodelled("the plugin " + plugin, plugins);
    }
  }
  if (const Node& loss = document["chunked_cross_entropy"]; fragment.is_on(loss))
    fragment.state(Setting::fused_loss, "true", loss);
}

// `batch_size` is what one GPU takes in a step, and stands in for the accumulation.
void read_batch_size(Fragment& fragment, const Node& document) {
  const Node& batch = document["batch_size"];
  if (!batch || document["gradient_accumulation_steps"]) return;
  const double passes = fragment.count(batch, 1, Setting::global_batch, Gap::Blocks::forecast) /
                        document["micro_batch_size"].number().value_or(1);
  fragment.state(Setting::grad_accum, number_text(std::floor(passes)), batch);
}

void read_activations(Fragment& fragment, const Node& document) {
  const Node& recompute = document["gradient_checkpointing"];
  read_recompute(fragment, recompute, recompute.is_set());
  if (is_one_of(recompute.text, "offload unsloth")) {
    fragment.state(Setting::recompute, "full", recompute);
    fragment.state(Setting::activation_offload, "true", recompute);
  }
  if (const Node& offload = document["activation_offloading"];
      offload.is("legacy") || fragment.is_on(offload, {Setting::activation_offload}))
    fragment.state(Setting::activation_offload, "true", offload);
}

// Its `vllm` section describes the engine, colocated or behind a server.
void read_axolotl_grpo(Fragment& fragment, const Node& document) {
  Node keys = overridden(document.empty_map(), document["trl"]);
  const Node& vllm = taken(document["vllm"]);
  taken(document["trl"]);
  const bool is_colocated = keys["vllm_mode"].is("colocate");
  if (!keys["vllm_mode"] && vllm.find("host port device")) keys.put(vllm.with("vllm_mode", "server"));
  for (const auto& [key, usual] :
       {std::pair{"tensor_parallel_size", "1"}, {"gpu_memory_utilization", "0.9"}}) {
    if (is_colocated)
      keys.put((vllm[key] ? vllm[key] : keys["vllm_mode"])
                   .with(std::string("vllm_") + key, vllm[key] ? vllm[key].text : usual));
  }
  read_grpo_keys(fragment, keys, document["rl"]);
  if (fragment.processes.leave_out_rollouts) read_vllm_server(fragment, vllm ? vllm : keys.empty_map());
  fragment.account(keys, "grpo");
}

void read_objective(Fragment& fragment, const Node& document) {
  const Node& rl = document["rl"];
  if (is_one_of(rl.text, "dpo ipo")) {
    fragment.state(Setting::task, "dpo", rl);
  } else if (is_one_of(rl.text, "orpo simpo")) {
    fragment.state(Setting::task, "orpo", rl);
  } else if (is_one_of(rl.text, "grpo gdpo")) {
    read_axolotl_grpo(fragment, document);
  } else if (rl.is_set()) {
    fragment.add_unmodelled("rl: " + rl.text, rl);
  }
  if (const Node& reward = document["reward_model"]; fragment.is_on(reward, {Setting::task})) {
    fragment.state(Setting::task, "reward", reward);
    fragment.default_to(Setting::pad_to_limit, "true");
  }
}

void read_frozen_layers(Fragment& fragment, const Node& patterns) {
  if (!patterns.is_set()) return;
  if (const auto lowest = lowest_unfrozen_layer(patterns.words())) {
    fragment.state(Setting::trained_layers, std::to_string(-*lowest), patterns);
  } else {
    fragment.add_unread(patterns, patterns.key,
                        "unfrozen_parameters is not whole layers, so all weights are taken to be trained");
  }
}

void read_axolotl_datasets(Fragment& fragment, const Node& datasets) {
  std::vector<std::string> names = datasets.is_scalar() ? datasets.words() : std::vector<std::string>{};
  for (const Node& entry : datasets.children) {
    const Node& files = entry["data_files"];
    const bool is_in_folder = files && !is_one_of(entry["path"].text, "json csv text parquet") &&
                              entry["path"].text != files.text && !locate(files, "");
    for (const std::string& file : (files ? files : entry["path"]).words())
      names.push_back(is_in_folder ? entry["path"].text + "/" + file : file);
  }
  read_datasets(fragment, names, datasets);
}

void read_formats(Fragment& fragment, const Node& document) {
  if (document["bf16"].is("false")) fragment.suggest(Setting::precision, "fp32", document["bf16"]);
  for (const auto& [key, precision] :
       {std::pair{"float16", "fp16"}, {"bfloat16", "bf16"}, {"float32", "fp32"}}) {
    if (fragment.is_on(document[key], {Setting::precision}))
      fragment.state(Setting::precision, precision, document[key]);
  }
  if (const Node& eager = document["eager_attention"]; fragment.is_on(eager, {Setting::attention}))
    fragment.state(Setting::attention, "eager", eager);
  fragment.default_to(Setting::load_dtype, "16-bit");
}

}  // namespace

Fragment axolotl(const Node& document) {
  Fragment fragment(Fragment::Kind::workload, "Axolotl", document);
  fragment.read_keys(document, {{Setting::model, "base_model", ""},
                                {Setting::seq_len, "sequence_len", "512"},
                                {Setting::micro_batch, "micro_batch_size", "1"},
                                {Setting::grad_accum, "gradient_accumulation_steps", "1"},
                                {Setting::epochs, "num_epochs", "1"},
                                {Setting::packing, "sample_packing", "false"},
                                {Setting::pad_to_limit, "pad_to_sequence_len", ""},
                                {Setting::tiled_mlp, "tiled_mlp", ""},
                                {Setting::ep, "expert_parallel_size", ""}});
  if (const Node& version = document["fsdp_version"]; version.is("2") && document["fsdp_config"])
    fragment.suggest(Setting::engine, "fsdp2", version);
  if (const Node& size = document["image_size"];
      !size.words().empty() && !fragment.is_unresolved(size, {Setting::image_size}))
    fragment.state(Setting::image_size, size.words().front() + "x" + size.words().back(), size);
  read_batch_size(fragment, document);
  read_adapter(fragment, document);
  read_plugins(fragment, document);
  read_activations(fragment, document);
  read_objective(fragment, document);
  read_frozen_layers(fragment, document["unfrozen_parameters"]);
  read_formats(fragment, document);
  read_axolotl_datasets(fragment, document.find("datasets pretraining_dataset"));
  read_mesh(fragment, document["dp_replicate_size"], document["dp_shard_size"],
            document["tensor_parallel_size"],
            document.find("context_parallel_size sequence_parallel_degree"));
  if (fragment.is_on(document["use_ray"]))
    fragment.read_keys(document, {{Setting::gpus, "ray_num_workers", "1"}});
  if (document["base_model_config"].text == document["base_model"].text)
    document["base_model_config"].is_read = true;
  fragment.name_unmodelled(document,
                           "kd_trainer lisa_n_layers relora relora_steps qat peft_layer_replication "
                           "overrides_of_model_config sweep");
  if (const Node& changes = document["model_config"]) fragment.account(changes, "model_config");
  read_trainer_keys(fragment, document);
  read_adapter_kernels(fragment, document);
  fragment.default_to(Setting::framework, "axolotl");
  default_to_trainer(fragment);
  fragment.account(document, with_unused_adapters(fragment, "axolotl"));
  return fragment;
}

}  // namespace gpucost::formats
