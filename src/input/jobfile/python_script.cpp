#include "gpucost/input/jobfile/python_script.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/arguments.hpp"
#include "gpucost/input/python/program.hpp"

namespace gpucost::formats {
namespace {

using python::Call;

std::string_view last_name(const Call& call) {
  return std::string_view(call.callee).substr(call.callee.rfind('.') + 1);
}
bool is_unsloth(const Call& call) {
  return call.callee.starts_with("Fast") && contains(call.callee, "Model.");
}

bool loads_model(const Call& call) {
  return last_name(call) == "from_pretrained" && !contains(call.callee, "Peft") &&
         (contains(call.callee, "Model") || contains(call.callee, "For"));
}

bool holds_arguments(const Call& call) {
  const std::string_view name = last_name(call);
  return name.ends_with("TrainingArguments") ||
         is_one_of(name,
                   "SFTConfig DPOConfig ORPOConfig CPOConfig RewardConfig KTOConfig GRPOConfig PPOConfig "
                   "RLOOConfig GKDConfig") ||
         ((name.ends_with("Config") || name.ends_with("Arguments")) &&
          call.arguments.has("per_device_train_batch_size"));
}

// Gathers the arguments of the calls that matter into one document, under TRL's names.
class Gatherer {
 public:
  explicit Gatherer(const Node& source)
      : document(source.empty_map()), doubts(Fragment::Kind::workload, "", source) {}

  void add(const Call& call) {
    const std::string_view name = last_name(call);
    if (loads_model(call)) {
      add_model(call);
    } else if (name == "BitsAndBytesConfig" && call.is_passed_on) {
      add_quantisation(call);
    } else if ((name == "LoraConfig" && call.is_passed_on) ||
               (is_unsloth(call) && name == "get_peft_model")) {
      add_adapters(call);
    } else if (holds_arguments(call)) {
      add_arguments(call);
    } else if (name.ends_with("Trainer")) {
      add_trainer(call);
    } else if (name == "gradient_checkpointing_enable" ||
               (name == "prepare_model_for_kbit_training" && call.is_certain)) {
      if (!call.arguments["use_gradient_checkpointing"].is("false"))
        recompute = call.arguments.with(std::string(name), "true");
    } else if (name == "load_dataset" && !document.has("dataset")) {
      const Node& files = call.arguments["data_files"];
      put(files.is_map() ? files["train"] : call.arguments.find("data_files 0 path"), "dataset");
    }
  }

  Node document;
  Fragment doubts;
  Node trainer;    // its class
  Node recompute;  // set on the model itself
  Node unsloth;
  Defaults defaults = Defaults::none;

 private:
  static Node perhaps(const Call& call) { return call.arguments.with(call.callee, "${under a condition}"); }

  void put(Node value, const char* name) {
    if (!value) return;
    if (value.key.empty() || value.key == "0") value.key = name;
    value.alias = name;
    document.put(std::move(value));
  }

  void put_all(const Call& call, std::string_view keys) {
    for (const Node& argument : call.arguments.children) {
      if (argument && is_one_of(argument.key, keys)) document.put(argument);
    }
  }

  void doubt_spread(const Call& call) {
    if (call.has_unknown_arguments)
      doubts.add_unmodelled("what ** gives " + call.callee,
                            call.arguments.with(std::string(last_name(call)), ""));
  }

  // A later model is a reference, or the same one again for merging.
  void add_model(const Call& call) {
    const Node& name = call.arguments.find("0 model_name pretrained_model_name_or_path");
    if (contains(lowercase(call.assigned_to), "teacher")) put(name, "teacher_model_name_or_path");
    if (document.has("model_name_or_path") || contains(call.assigned_to, "ref") ||
        contains(lowercase(call.assigned_to), "teacher"))
      return;
    put(name, "model_name_or_path");
    if (is_unsloth(call)) {
      unsloth = call.arguments.with(call.callee, "unsloth");
      put(unsloth.with("load_in_4bit",
                       call.arguments["full_finetuning"].is_true() || call.arguments["load_in_8bit"].is_true()
                           ? "false"
                           : "true"),
          "load_in_4bit");
      put(call.arguments["max_seq_length"], "max_length");
      if (call.arguments["fast_inference"].is_set()) {
        put(call.arguments["fast_inference"], "use_vllm");
        put(call.arguments["gpu_memory_utilization"], "vllm_gpu_memory_utilization");
      }
    }
    put_all(call, "dtype torch_dtype attn_implementation load_in_4bit load_in_8bit");
    if (call.has_unknown_arguments)
      doubts.add_unread(call.arguments, "from_pretrained", "what ** gives from_pretrained is not read");
    if (const Node& quantised = call.arguments["quantization_config"];
        quantised && !contains(quantised.text, "${object"))
      doubts.add_unread(quantised, quantised.key,
                        "quantization_config is computed, and may not be what it was read as");
  }

  void add_quantisation(const Call& call) {
    for (const char* key : {"load_in_4bit", "load_in_8bit"}) {
      if (call.arguments[key].is_set()) put(call.is_certain ? call.arguments[key] : perhaps(call), key);
    }
  }

  void add_adapters(const Call& call) {
    const Node& arguments = call.arguments;
    doubt_spread(call);
    put(call.is_certain ? arguments.with(call.callee, "true") : perhaps(call), "use_peft");
    put(arguments["r"] ? arguments["r"] : arguments.with("r", is_unsloth(call) ? "16" : "8"), "lora_r");
    put(arguments["target_modules"]
            ? arguments["target_modules"]
            : arguments.with("target_modules", is_unsloth(call) ? "all-linear" : "q_proj,v_proj"),
        "lora_target_modules");
    put_all(call,
            "modules_to_save target_parameters use_dora layers_to_transform rank_pattern layer_replication");
    if (is_unsloth(call) && !arguments["use_gradient_checkpointing"].is("false"))
      recompute = arguments.with("use_gradient_checkpointing", "true");
  }

  void add_arguments(const Call& call) {
    doubt_spread(call);
    if (call.is_in_loop || std::exchange(has_arguments_, true)) {
      doubts.add_gap("it may train more than once, or in one of several ways", call.arguments,
                     {Setting::repeats});
      doubts.gaps.back().name = last_name(call);
    }
    for (const Node& argument : call.arguments.children) {
      if (argument.key == "0" || (!argument && argument.key != "max_length")) continue;
      argument.key == "max_seq_length" || argument.key == "max_length"
          ? put(argument ? argument : argument.with(argument.key, "none"), "max_length")
          : document.put(argument);
    }
    if (!trainer || trainer.is("Trainer"))
      trainer = call.arguments.with("class", std::string(last_name(call)));
    defaults = last_name(call).ends_with("Config") ? Defaults::trl : Defaults::trainer;
  }

  void add_trainer(const Call& call) {
    if (!call.arguments["model"].is_unresolved() && call.arguments["model"].is_scalar())
      put(call.arguments["model"], "model_name_or_path");
    if (!document.has("model_name_or_path")) put(call.arguments.find("model 0"), "model_name_or_path");
    put(call.arguments.find("max_seq_length max_length"), "max_length");
    put_all(call, "packing beta loss_type reward_funcs rollout_func tools environment_factory");
    const auto names_a_model = [](const std::string& reward) { return contains(reward, "/"); };
    if (call.arguments["reward_funcs"] &&
        std::ranges::none_of(call.arguments["reward_funcs"].words(), names_a_model))
      put(call.arguments.with("reward_funcs", "true"), "reward_funcs");
    if (call.is_in_loop) doubts.add_gap("it trains in a loop", call.arguments, {Setting::repeats});
    if (last_name(call) != "Trainer" || !trainer)
      trainer = call.arguments.with("class", std::string(last_name(call)));
  }

  bool has_arguments_ = false;
};

// DPOTrainer is "DPO Trainer", whose words name the task.
Node as_words(Node name) {
  for (const std::string_view ending : {"Trainer", "Config"}) name.text = replace_all(name.text, ending, " ");
  for (const std::string_view task : {"GRPO", "RLOO", "PPO", "Online", "Distill"})
    name.text = replace_all(name.text, task, fmt::format(" {} ", task));
  return name;
}

}  // namespace

std::optional<Fragment> python_script(const Node& source, const Node& flags) {
  const python::Program program = python::follow(source, flags);
  Gatherer gatherer(source);
  for (const Call& call : program.calls) gatherer.add(call);
  Node& document = gatherer.document;
  if (gatherer.defaults == Defaults::none) {
    // A loop of the script's own, or arguments that only its command line gives.
    const bool trains = gatherer.trainer || std::ranges::any_of(program.calls, [](const Call& call) {
                          return last_name(call) == "backward";
                        });
    if (!trains) return std::nullopt;
    for (const Node* map : {&program.options, &program.constants}) {
      for (const Node& value : map->children) {
        if (const std::string meaning(usual_meaning(value));
            !meaning.empty() && value && !document.has(meaning))
          document.children.emplace_back(value).alias = meaning;
      }
    }
  }
  if (gatherer.recompute) {
    gatherer.recompute.alias = "gradient_checkpointing";
    document.put(gatherer.recompute);
  }
  for (Node& value : document.children) {
    value.is_read = false;
    if (value.text.starts_with("${object "))
      value.text = "${a call of" + value.text.substr(value.text.find(':') + 1);
  }
  Node overrides = flags;
  std::erase_if(overrides.children, [](const Node& flag) { return flag.is_read; });

  Fragment fragment = usual_names(
      document, overrides, gatherer.trainer ? as_words(gatherer.trainer) : source.with("", *source.file),
      gatherer.defaults);
  if (gatherer.unsloth) fragment.state(Setting::framework, "unsloth", gatherer.unsloth);
  if (gatherer.unsloth && fragment.settings.kind(Setting::memory_share) < Origin::Kind::file)
    fragment.settings.erase(Setting::memory_share);
  // A model that the script loads itself has its checkpoint's format, unless it asks for another.
  if (std::ranges::any_of(program.calls, loads_model) &&
      fragment.settings.kind(Setting::load_dtype) < Origin::Kind::file)
    fragment.settings.set(Setting::load_dtype, "16-bit",
                          {Origin::Kind::trainer_default, "transformers's default"});
  fragment.absorb(gatherer.doubts);
  fragment.notes.push_back(fmt::format(
      "Of {:.60}, only the arguments of its trainer, model and adapters are read.", *source.file));
  return fragment;
}

}  // namespace gpucost::formats
