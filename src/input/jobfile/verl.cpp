// The defaults are those of verl's ppo_trainer.yaml, at the commit in data/jobs/schemas.csv.
#include <cmath>

#include "gpucost/core/text.hpp"
#include "gpucost/input/job_spec.hpp"
#include "gpucost/input/jobfile/formats.hpp"
#include "gpucost/input/jobfile/hydra.hpp"
#include "gpucost/input/jobfile/trainer_keys.hpp"

namespace gpucost::formats {
namespace {

// Its recipes have configs of their own, most of which generate more than they train on.
void read_verl_program(Fragment& fragment, const Node& command) {
  if (!command) return;
  if (contains(command.text, "one_step_off") || contains(command.text, "fully_async"))
    fragment.state(Setting::async, "true", command);
  const std::string path = replace_all(command.text, "/", ".");
  if (!contains(path, "verl.trainer.main_ppo"))
    fragment.add_unread(
        command, std::string(shell::base_name(command.text)),
        fmt::format("the config and the loop of {:.60} are taken to be main_ppo's", command.text));
}

void read_estimator(Fragment& fragment, const Node& document) {
  const Node& estimator = document["algorithm"]["adv_estimator"];
  const Node& critic = document["critic"];
  if (fragment.is_unresolved(estimator, {Setting::task})) return;
  const bool has_critic = critic["enable"] ? fragment.is_on(critic["enable"], {Setting::task})
                                           : !estimator || estimator.is("gae");
  if (estimator) fragment.state(Setting::task, has_critic ? "ppo" : "grpo", estimator);
  fragment.default_to(Setting::task, has_critic ? "ppo" : "grpo");
  if (estimator.is("remax")) fragment.add_unmodelled("ReMax's greedy rollout", estimator);
  critic.is_read = !has_critic;
  const Node& its_model = taken(critic["model"]["path"]);
  if (has_critic && its_model &&
      !agree(Setting::model, its_model.text, document.find("actor_rollout_ref.model.path").text))
    fragment.add_unread(its_model, "critic.model.path",
                        "the critic is another model, and is priced with the policy's shape");

  const Node& in_loss =
      if_on(fragment, document.find("actor_rollout_ref.actor.use_kl_loss"), Setting::reference);
  const Node& in_reward = if_on(fragment, document["algorithm"]["use_kl_in_reward"], Setting::reference);
  if (in_loss || in_reward) fragment.state(Setting::reference, "true", in_loss ? in_loss : in_reward);
  fragment.default_to(Setting::reference, "false");
}

// A mini-batch counts prompts, and a micro-batch sequences.
void read_verl_batches(Fragment& fragment, const Node& document, double gpus) {
  constexpr double usual_prompts = 1024;
  constexpr double usual_mini_batch = 256;
  const Node& actor = document["actor_rollout_ref"]["actor"];
  const Node& mini = actor["ppo_mini_batch_size"];
  const double prompts = document["data"]["train_batch_size"].number().value_or(usual_prompts);
  const double in_one =
      std::max(1.0, fragment.count(mini, usual_mini_batch, Setting::mini_batch, Gap::Blocks::forecast));
  const double updates = std::max(1.0, prompts / in_one);
  if (updates != std::floor(updates)) {
    fragment.suggest(Setting::mini_batch,
                     number_text(in_one * document.find("actor_rollout_ref.rollout.n").number().value_or(1)),
                     mini ? mini : document);
  } else if (mini) {
    fragment.state(Setting::mini_batches, number_text(updates), mini);
  } else {
    fragment.default_to(Setting::mini_batches, number_text(updates));
  }

  const Node& each = taken(actor["ppo_micro_batch_size_per_gpu"]);
  const Node& all = taken(actor["ppo_micro_batch_size"]);
  taken(actor["ppo_max_token_len_per_gpu"]);
  if (fragment.is_on(actor["use_dynamic_bsz"], {Setting::micro_batch})) {
    fragment.read_keys(actor, {{Setting::micro_batch_tokens, "ppo_max_token_len_per_gpu", "16384"}});
  } else if (each) {
    fragment.take(Setting::micro_batch, each);
  } else if (all) {
    const double replicas = gpus / fragment.settings.number(Setting::cp).value_or(1);
    fragment.state(
        Setting::micro_batch,
        number_text(std::max(
            1.0, std::floor(fragment.count(all, 1, Setting::micro_batch, Gap::Blocks::forecast) / replicas))),
        all);
  }
}

void read_verl_megatron(Fragment& fragment, const Node& megatron) {
  fragment.default_to(Setting::engine, "megatron");
  fragment.default_to(Setting::zero, "1");
  fragment.read_keys(megatron,
                     {{Setting::tp, "tensor_model_parallel_size", "1"},
                      {Setting::pp, "pipeline_model_parallel_size", "1"},
                      {Setting::vp, "virtual_pipeline_model_parallel_size", "1"},
                      {Setting::cp, "context_parallel_size", "1"},
                      {Setting::ep, "expert_model_parallel_size", "1"},
                      {Setting::sequence_parallel, "sequence_parallel", "true"},
                      {Setting::recompute, "override_transformer_config.recompute_granularity", "none"}});
}

void read_verl_fsdp(Fragment& fragment, const Node& actor, const Node& model) {
  const Node& fsdp = actor["fsdp_config"];
  fragment.default_to(Setting::engine, actor["strategy"].is("fsdp2") ? "fsdp2" : "fsdp1");
  fragment.read_keys(
      actor,
      {{Setting::cp, "ulysses_sequence_parallel_size fsdp_config.ulysses_sequence_parallel_size", "1"}});
  if (const Node& size = taken(fsdp["fsdp_size"]); size && !size.is("-1"))
    fragment.take(Setting::shard_size, size);
  if (const Node& reshards = fsdp["reshard_after_forward"];
      reshards && !fragment.is_on(reshards, {Setting::zero}))
    fragment.state(Setting::zero, "2", reshards);
  if (const Node& offloads = fsdp["offload_policy"]; fragment.is_on(offloads, {Setting::offload}))
    fragment.state(Setting::offload, "all", offloads);
  if (const Node& recompute = model["enable_gradient_checkpointing"])
    fragment.state(Setting::recompute, fragment.is_on(recompute, {Setting::recompute}) ? "full" : "none",
                   recompute);
  fragment.default_to(Setting::zero, "3");
  fragment.default_to(Setting::hybrid_shard, "false");
  fragment.default_to(Setting::recompute, "full");
}

// Under Hydra the backend is chosen by a config's name, by a group, or by a key.
void read_verl_backend(Fragment& fragment, const Node& document) {
  const Node& actor = document["actor_rollout_ref"]["actor"];
  const Node& model = document["actor_rollout_ref"]["model"];
  bool is_megatron = false;
  for (const Node* choice :
       {&document["config_name"], &document["defaults"], &document["model_engine"], &actor["strategy"]}) {
    choice->is_read = true;
    for (const std::string& word : choice->words()) {
      const std::string name = replace_all(word, ".yaml", "");
      is_megatron = is_megatron || contains(name, "megatron");
      if (!is_one_of(name, "ppo_trainer ppo_megatron_trainer _self_ dp fsdp fsdp2 megatron"))
        fragment.add_unread(*choice, choice->key,
                            fmt::format("{:.30}: {:.60} is not read", choice->key, word));
    }
  }
  is_megatron ? read_verl_megatron(fragment, actor["megatron"]) : read_verl_fsdp(fragment, actor, model);
  model["enable_gradient_checkpointing"].is_read = true;
  const Node& states = actor[is_megatron ? "megatron" : "fsdp_config"];
  taken(states["param_offload"]);
  fragment.read_keys(states, {{Setting::park_states, "optimizer_offload", "false"}});
  fragment.default_to(Setting::offload, "none");
}

void read_verl_model(Fragment& fragment, const Node& model) {
  fragment.read_keys(model, {{Setting::model, "path", ""},
                             {Setting::fused_loss, "use_fused_kernels", ""},
                             {Setting::compile, "use_liger", ""},
                             {Setting::activation_offload, "enable_activation_offload", ""},
                             {Setting::tiled_mlp, "tiled_mlp.enabled", ""}});
  if (const Node& unpads = model["use_remove_padding"];
      unpads && !fragment.is_on(unpads, {Setting::pad_to_limit}))
    fragment.state(Setting::pad_to_limit, "true", unpads);
  const Node& rank = taken(model["lora_rank"]).is_set() ? model["lora_rank"] : taken(model["lora"]["rank"]);
  const Node& targets = taken(model["target_modules"]);
  if (rank.is_set()) {
    const Node none;
    read_adapters(fragment, {.enabled = rank,
                             .four_bit = none,
                             .eight_bit = none,
                             .targets = targets,
                             .target_parameters = none,
                             .trained_whole = none,
                             .usual_targets = "all"});
    fragment.take(Setting::lora_rank, rank);
  }
  fragment.default_to(Setting::method, "full");
}

void read_verl_engine(Fragment& fragment, const Node& rollout) {
  fragment.read_keys(
      rollout, {{Setting::rollouts, "n", "1"},
                {Setting::rollout_tp, "tensor_model_parallel_size", rollout["name"].is("hf") ? "1" : "2"},
                {Setting::memory_share, "gpu_memory_utilization", "0.5"},
                {Setting::rollout_sleep, "free_cache_engine", ""}});
  read_rollout_engine(fragment, rollout["name"]);
  read_eager(fragment, rollout["enforce_eager"]);
}

// Returns the GPUs that train.
double read_verl_pools(Fragment& fragment, const Node& document) {
  constexpr double usual_node = 8;
  const auto pool_of = [&](const Node& section, double usual_nodes, double usual_gpus) {
    return Pool{fragment.count(section["nnodes"], usual_nodes, Setting::gpus, Gap::Blocks::forecast),
                fragment.count(section["n_gpus_per_node"], usual_gpus, Setting::gpus, Gap::Blocks::forecast)};
  };
  const Node& trainer = document["trainer"];
  const Pool training = pool_of(trainer, 1, usual_node);
  const Node& apart =
      document["rollout"]["nnodes"] ? document["rollout"] : document["actor_rollout_ref"]["rollout"];
  const Node& said = trainer.find("n_gpus_per_node nnodes");
  state_pools(fragment, said ? said : document.with("", ""), training,
              pool_of(apart, 0, training.gpus_per_node));
  if (const Node& mode = trainer["v1"]["trainer_mode"];
      is_one_of(mode.text, "sync colocate_async separate_async"))
    fragment.state(Setting::async, mode.is("sync") ? "false" : "true", mode);
  return training.gpus();
}

}  // namespace

Fragment verl(const Node& given, const Node& command) {
  const Node document = with_references_resolved(given);
  Fragment fragment(Fragment::Kind::workload, "verl", document);
  const Node& roles = document["actor_rollout_ref"];
  fragment.default_to(Setting::framework, "verl");
  read_verl_program(fragment, command);
  fragment.read_keys(document, {{Setting::global_batch, "data.train_batch_size", "1024"},
                                {Setting::max_input_len, "data.max_prompt_length", "512"},
                                {Setting::max_output_len, "data.max_response_length", "512"},
                                {Setting::steps, "trainer.total_training_steps", ""},
                                {Setting::epochs, "trainer.total_epochs", "30"},
                                {Setting::update_epochs, "actor_rollout_ref.actor.ppo_epochs", ""}});
  if (const Node& most = taken(document["data"]["train_max_samples"]); most && !most.is("-1"))
    fragment.take(Setting::max_examples, most);
  read_datasets(fragment, document["data"]["train_files"].words(), document["data"]["train_files"]);
  read_estimator(fragment, document);
  read_verl_model(fragment, roles["model"]);
  read_vision_keys(fragment, roles["actor"]);
  read_verl_backend(fragment, document);
  read_verl_engine(fragment, roles["rollout"]);
  read_verl_batches(fragment, document, read_verl_pools(fragment, document));
  for (const auto& [path, what] :
       {std::pair{"reward_model.enable reward.reward_model.enable", "a reward model"},
        {"actor_rollout_ref.rollout.multi_turn.enable", "a rollout of several turns"},
        {"algorithm.filter_groups.enable", "generating again for groups that are filtered out"},
        {"distillation.enabled", "a teacher of rollouts"}}) {
    if (const Node& on = document.find(path); on.is_set())
      fragment.add_unmodelled(what, taken(on).with(std::string(split(path, ' ').front()), ""));
  }
  account_paths(fragment, document, "verl");
  return fragment;
}

}  // namespace gpucost::formats
