// The keys of TRL's GRPOConfig, which Axolotl, ms-swift and Unsloth take over.
#include <cmath>

#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/trainer_keys.hpp"

namespace gpucost::formats {
namespace {

constexpr std::string_view no_server = "the GPUs of the vLLM server are not given";

// steps_per_generation counts micro-batches, whatever the accumulation.
void read_generation_batch(Fragment& fragment, const Node& keys) {
  Settings& settings = fragment.settings;
  if (const Node& sequences = keys["generation_batch_size"]) {
    const double each =
        keys["num_generations"].number().value_or(settings.number(Setting::rollouts).value_or(1));
    fragment.state(Setting::global_batch,
                   number_text(std::ceil(
                       fragment.count(sequences, 1, Setting::global_batch, Gap::Blocks::forecast) / each)),
                   sequences);
  }
  const Node& passes = keys["steps_per_generation"];
  const double updates = passes.number().value_or(0) / settings.number(Setting::grad_accum).value_or(1);
  if (updates >= 1 && updates == std::floor(updates))
    fragment.state(Setting::mini_batches, number_text(updates), passes);
}

// Before vllm_mode, vllm_device named the one GPU that generated.
void read_vllm(Fragment& fragment, const Node& keys) {
  const Node& uses = keys["use_vllm"];
  if (!fragment.is_on(uses, {Setting::rollout_engine})) {
    fragment.default_to(Setting::rollout_engine, "hf");
    for (const Node& key : keys.children) key.is_read = key.is_read || key.name().starts_with("vllm_");
    return;
  }
  fragment.state(Setting::rollout_engine, "vllm", uses);
  read_eager(fragment, keys["vllm_enforce_eager"]);
  if (const Node& async = keys.find("async_generate async_prefetch"); fragment.is_on(async, {Setting::async}))
    fragment.state(Setting::async, "true", async);
  const Node& mode = keys["vllm_mode"];
  if (fragment.is_unresolved(mode, {Setting::rollout_gpus})) return;
  const Node& server = mode ? mode : keys.find("vllm_server_host vllm_server_base_url vllm_device");
  if (!server || taken(server).is("colocate")) {
    fragment.default_to(Setting::rollout_gpus, "0");
    fragment.read_keys(keys, {{Setting::rollout_tp, "vllm_tensor_parallel_size", "1"},
                              {Setting::memory_share, "vllm_gpu_memory_utilization", "0.3"}});
    if (const Node& sleeps = taken(keys.find("vllm_enable_sleep_mode sleep_level")))
      fragment.state(Setting::rollout_sleep, sleeps.is_set() ? "true" : "false", sleeps);
    return;
  }
  fragment.processes.leave_out_rollouts = true;
  for (const char* unused :
       {"vllm_tensor_parallel_size", "vllm_gpu_memory_utilization", "vllm_enable_sleep_mode"})
    taken(keys[unused]);
  if (&server == &keys["vllm_device"]) {
    fragment.state(Setting::rollout_gpus, "1", server);
  } else {
    fragment.add_gap(std::string(no_server), server, {Setting::rollout_gpus});
  }
}

}  // namespace

void read_rollout_engine(Fragment& fragment, const Node& name) {
  if (is_one_of(name.text, "vllm sglang hf") || name.is_unresolved()) {
    fragment.take(Setting::rollout_engine, name);
  } else if (name) {
    fragment.add_unmodelled("the rollout engine " + name.text, name, {Setting::rollout_engine});
  }
}

void read_eager(Fragment& fragment, const Node& eager) {
  if (eager)
    fragment.state(Setting::rollout_graphs,
                   fragment.is_on(eager, {Setting::rollout_graphs}) ? "false" : "true", eager);
}

void read_grpo_keys(Fragment& fragment, const Node& keys, const Node& evidence, GrpoDefaults usual) {
  fragment.state(Setting::task, "grpo", evidence);
  fragment.default_to(Setting::count_updates, "true");
  fragment.read_keys(keys, {{Setting::rollouts, "num_generations", usual.rollouts},
                            {Setting::max_output_len, "max_completion_length", usual.cap},
                            {Setting::max_input_len, "max_prompt_length", ""},
                            {Setting::update_epochs, "num_iterations", ""},
                            {Setting::fused_loss, "use_liger_loss", ""}});
  // A limit on a row cuts at most the prompt.
  if (const Settings::Entry* limit = fragment.settings.entry(Setting::seq_len);
      limit != nullptr && limit->origin.kind == Origin::Kind::file &&
      !fragment.settings.has(Setting::max_input_len))
    fragment.settings.set(Setting::max_input_len, std::string(limit->text), Origin(limit->origin));
  for (const Setting unused : {Setting::seq_len, Setting::pad_to_limit}) fragment.settings.erase(unused);
  if (const Node& beta = keys["beta"]; beta && !fragment.is_unresolved(beta, {Setting::reference}))
    fragment.state(Setting::reference, beta.is_set() ? "true" : "false", beta);
  fragment.default_to(Setting::reference, usual.reference ? "true" : "false");
  read_generation_batch(fragment, keys);
  read_vllm(fragment, keys);
  const Node& rewards = taken(keys["reward_funcs"]);
  if (std::ranges::any_of(rewards.words(), [](const std::string& name) { return contains(name, "/"); }))
    fragment.add_unmodelled("a reward model", rewards);
  fragment.name_unmodelled(keys,
                           "reward_model reward_model_name_or_path rollout_func tools environment_factory "
                           "dynamic_sample multi_turn_scheduler");
}

void read_vllm_server(Fragment& fragment, const Node& options) {
  const auto count = [&](std::string_view keys) {
    return fragment.count(options.find(keys), 1, Setting::rollout_gpus, Gap::Blocks::forecast);
  };
  const double tp = count("tensor_parallel_size vllm_tensor_parallel_size");
  std::erase_if(fragment.gaps, [](const Gap& gap) { return gap.what == no_server; });
  const Node place = options.with("vllm-serve", "");
  fragment.state(Setting::rollout_tp, number_text(tp), place);
  fragment.state(Setting::rollout_gpus, number_text(tp * count("data_parallel_size vllm_data_parallel_size")),
                 place);
  fragment.read_keys(options,
                     {{Setting::memory_share, "gpu_memory_utilization vllm_gpu_memory_utilization", "0.9"}});
  read_eager(fragment, options["enforce_eager"]);
  fragment.account(options, "vllm_server");
}

}  // namespace gpucost::formats
