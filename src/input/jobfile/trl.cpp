#include <algorithm>

#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/formats.hpp"
#include "gpucost/input/jobfile/trainer_keys.hpp"
#include "gpucost/input/shell/utilities.hpp"

namespace gpucost::formats {
namespace {

// The task that a subcommand or a script's name gives away; empty if none.
std::string_view task_named_by(const Node& command) {
  std::string name = lowercase(shell::base_name(command.text));
  std::ranges::replace_if(name, [](char letter) { return contains("_-.", {&letter, 1}); }, ' ');
  for (const std::string_view task : {"grpo", "ppo", "rloo", "kto", "gkd", "distill", "distillation",
                                      "online", "orpo", "simpo", "cpo", "dpo", "reward", "rm", "sft", "pt"}) {
    if (is_one_of(task, name)) return task;
  }
  return {};
}

// Programs name their generation in many ways, but nearly always with one of these words.
const Node& key_of_rollouts(const Node& document) {
  const auto found = std::ranges::find_if(document.children, [](const Node& key) {
    return key.is_set() && (contains(key.name(), "rollout") || key.name().starts_with("vllm"));
  });
  const Node& usual = document.find("num_generations reward_funcs max_completion_length");
  return usual || found == document.children.end() ? usual : *found;
}

// A program that names its rollouts in other words has another batch than TRL's too.
bool speaks_as_trl(const Node& document) {
  return std::ranges::any_of(document.children, [](const Node& key) {
    return is_one_of(key.key, "num_generations max_completion_length reward_funcs use_vllm");
  });
}

void read_preference_task(Fragment& fragment, const Node& document, const Node& command) {
  const std::string_view task = task_named_by(command);
  const Node& loss = document["loss_type"];
  const Node& no_reference =
      is_one_of(loss.text, "simpo orpo") ? loss : document.find("gamma_beta_ratio simpo_gamma cpo_alpha");
  if (is_one_of(task, "orpo simpo cpo") || (task.empty() && no_reference)) {
    fragment.state(Setting::task, "orpo", task.empty() ? no_reference : command);
  } else if (task == "dpo" && no_reference && &no_reference == &loss) {
    fragment.state(Setting::task, "orpo", loss);
  } else if (is_one_of(task, "reward rm")) {
    fragment.state(Setting::task, "reward", command);
  } else if (task == "dpo" || (task.empty() && document["beta"])) {
    fragment.state(Setting::task, "dpo", task.empty() ? document["beta"] : command);
  }
}

// The command decides. Without one, the keys have to give the task away.
void read_task(Fragment& fragment, const Node& document, const Node& command) {
  const std::string_view task = task_named_by(command);
  const Node& loss = document["loss_type"];
  const Node& rollouts =
      is_one_of(loss.text, "grpo dr_grpo dapo bnpo cispo sapo") ? loss : key_of_rollouts(document);
  const Node& teacher = document["teacher_model_name_or_path"];
  // Unless lmbda is 0, the student generates some of the rows.
  if (teacher && parse_number(document["lmbda"].text) == 0 && !taken(document["seq_kd"]).is_set()) {
    fragment.state(Setting::task, "distill", document["lmbda"]);
    fragment.take(Setting::teacher, teacher);
  } else if (is_one_of(task, "grpo rloo") && (speaks_as_trl(document) || fragment.format != "gpucost")) {
    const bool is_swift = fragment.format == "ms-swift";
    read_grpo_keys(fragment, document, command,
                   task == "rloo" ? GrpoDefaults{"2", "256", true} : GrpoDefaults{.reference = is_swift});
  } else if (task.empty() && rollouts && !teacher && (speaks_as_trl(document) || &rollouts == &loss)) {
    read_grpo_keys(fragment, document, rollouts);
  } else if (is_one_of(task, "grpo ppo rloo")) {
    fragment.add_gap(fmt::format("{} is read only in the terms of verl and NeMo RL, or of TRL's GRPO", task),
                     command);
  } else if (is_one_of(task, "kto gkd distill distillation online")) {
    fragment.add_gap(std::string(task) + " is not modelled", command);
  } else if (rollouts) {
    fragment.add_gap(
        "its rollouts (" + rollouts.key + ") are not in the terms of a trainer that gpucost reads", rollouts);
  } else if (teacher) {
    fragment.add_gap("a teacher of rows that the student generates is not modelled", teacher);
  } else {
    read_preference_task(fragment, document, command);
  }
  if (is_one_of(loss.text, "nll dft chunked_nll"))
    fragment.state(Setting::fused_loss, loss.is("chunked_nll") ? "true" : "false", loss);
  fragment.name_unmodelled(document, "reward_model_path desirable_weight");
  if (!document["use_vllm"].is_read) fragment.name_unmodelled(document, "use_vllm");
}

void read_peft(Fragment& fragment, const Node& document) {
  if (!fragment.is_on(document["use_peft"], {Setting::method})) return;
  read_adapters(fragment, {.enabled = document["use_peft"],
                           .four_bit = if_on(fragment, document["load_in_4bit"], Setting::method),
                           .eight_bit = if_on(fragment, document["load_in_8bit"], Setting::weights),
                           .targets = document["lora_target_modules"],
                           .target_parameters = document["lora_target_parameters"],
                           .trained_whole = document["lora_modules_to_save"]});
  fragment.take(Setting::lora_rank, document["lora_r"]);
}

void read_trl_datasets(Fragment& fragment, const Node& document) {
  const Node& named = document.find("datasets dataset_mixture.datasets dataset_mixer dataset_name");
  std::vector<std::string> names = named.is_scalar() ? named.words() : std::vector<std::string>{};
  for (const Node& entry : named.children) {
    for (const std::string& name :
         named.is_map() ? std::vector{entry.key} : entry.find("data_files path id").words())
      names.push_back(name);
  }
  read_datasets(fragment, names, named);
}

// `trl` hands these to accelerate.
void read_launch(Fragment& fragment, const Node& document) {
  fragment.accelerate_path = document["accelerate_config"];
  fragment.processes.nodes = document["num_machines"];
  fragment.processes.total = document["num_processes"];
  for (const char* key : {"accelerate_config", "num_machines", "num_processes"}) document[key].is_read = true;
  fragment.account(document["env"], "environment");
}

}  // namespace

void read_trl_keys(Fragment& fragment, const Node& document, const Node& command) {
  const Node& length = document.find("max_length max_seq_length");
  if ((document.has("max_length") && !length) || length.is("none")) {
    fragment.add_gap("with no max_length, nothing bounds the sequences", document["max_length"],
                     {Setting::seq_len});
  } else {
    fragment.take(Setting::seq_len, length);
  }
  fragment.read_keys(document, {{Setting::model, "model_name_or_path", ""},
                                {Setting::micro_batch, "per_device_train_batch_size", ""},
                                {Setting::grad_accum, "gradient_accumulation_steps", ""},
                                {Setting::epochs, "num_train_epochs", ""},
                                {Setting::packing, "packing", ""},
                                {Setting::activation_offload, "activation_offloading", ""}});
  read_task(fragment, document, command);
  if (const Node& strategy = document["packing_strategy"]; strategy.is("wrapped"))
    fragment.state(Setting::document_mask, "false", strategy);
  read_peft(fragment, document);
  read_load_dtype(fragment,
                  document.find("model_init_kwargs.dtype model_init_kwargs.torch_dtype dtype torch_dtype"));
  read_attention(fragment, document["model_init_kwargs"]["attn_implementation"]);
  fragment.account(document["model_init_kwargs"], "trl transformers");
  read_recompute(fragment, document["gradient_checkpointing"], document["gradient_checkpointing"].is_true());
  if (document["bf16"].is("false")) fragment.suggest(Setting::precision, "fp32", document["bf16"]);
  read_trainer_keys(fragment, document);
}

std::string_view schema_of_task(const Fragment& fragment) {
  if (!fragment.settings.has(Setting::task)) return "";
  return fragment.settings.text(Setting::task) == "grpo" ? "grpo" : "preference";
}

bool names_a_task(const Node& command) { return !task_named_by(command).empty(); }

void default_to_trl(Fragment& fragment, const Node& document) {
  const Settings& settings = fragment.settings;
  const Node nothing;
  if (schema_of_task(fragment) != "grpo")
    fragment.read_keys(nothing, {{Setting::seq_len, "max_length", "1024"}});
  fragment.read_keys(nothing, {{Setting::micro_batch, "per_device_train_batch_size", "8"},
                               {Setting::grad_accum, "gradient_accumulation_steps", "1"},
                               {Setting::packing, "packing", "false"},
                               {Setting::load_dtype, "dtype", "fp32"},
                               {Setting::precision, "bf16", "bf16"}});
  if (!settings.has(Setting::steps)) fragment.default_to(Setting::epochs, "3");
  if (settings.has(Setting::method))
    fragment.read_keys(nothing, {{Setting::lora_rank, "lora_r", "16"},
                                 {Setting::lora_targets, "lora_target_modules", "qv"}});
  // max_seq_length went in 0.20, before recomputation, the chunked loss and packing with masks became
  // defaults.
  if (!document.has("max_seq_length")) {
    fragment.default_to(Setting::recompute, "full");
  } else {
    fragment.default_to(Setting::document_mask, "false");
  }
  fragment.default_to(Setting::fused_loss,
                      document.has("max_seq_length") || settings.has(Setting::task) ? "false" : "true");
  fragment.default_to(Setting::framework, "trl");
  default_to_trainer(fragment);
}

Fragment trl(const Node& document, const Node& command) {
  Fragment fragment(Fragment::Kind::workload, "TRL", document);
  read_trl_keys(fragment, document, command);
  read_launch(fragment, document);
  read_trl_datasets(fragment, document);
  default_to_trl(fragment, document);
  fragment.account(
      document, with_unused_adapters(fragment, fmt::format("trl {} transformers", schema_of_task(fragment))));
  return fragment;
}

}  // namespace gpucost::formats
