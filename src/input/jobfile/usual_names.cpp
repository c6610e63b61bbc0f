#include "gpucost/input/jobfile/usual_names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpucost/core/parse.hpp"
#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/harmless.hpp"
#include "gpucost/input/jobfile/trainer_keys.hpp"
#include "tables/vocabulary.hpp"

namespace gpucost::formats {
namespace {

constexpr std::string_view usual_schemas = "usual trl transformers";

// lora_config and LoraArgs are both the section lora. A bare `params` stands for the section above it.
std::string section_name(std::string_view key, std::string_view above) {
  std::string name = replace_all(lowercase(key), "-", "_");
  for (const std::string_view ending :
       {"config", "cfg", "arguments", "kwargs", "args", "params", "parameters", "settings", "_"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  return name.empty() ? std::string(above) : name;
}

bool same_fact(const Node& a, const Node& b) {
  return a.words() == b.words() || (parse_number(a.text) && parse_number(a.text) == parse_number(b.text)) ||
         (a.is_true() && b.is_true());
}

void add_entry(Fragment& fragment, Node entry, std::string_view meaning, Node& flat) {
  if (!meaning.empty()) entry.alias = meaning;
  const Node& earlier = flat[entry.name()];
  const bool only_marks_training = is_one_of(meaning, "learning_rate do_train max_new_tokens");
  if (only_marks_training) return;
  if (meaning.empty() || !earlier) {
    flat.children.push_back(std::move(entry));
  } else if (meaning == "dataset" || meaning == "task") {
    if (!contains(earlier.text, ".") && contains(entry.text, "."))
      flat.put(std::move(entry));  // a file says more than a name
  } else if (meaning == "model_name_or_path" && contains(earlier.text, "/") != contains(entry.text, "/")) {
    if (contains(entry.text, "/")) flat.put(std::move(entry));  // the other is what the result will be called
  } else if (!same_fact(earlier, entry)) {
    fragment.add_gap(
        fmt::format("{:.40} and {:.40} of line {} disagree", entry.key, earlier.key, earlier.line), entry);
    fragment.gaps.back().name = entry.key;
  }
}

// Gathers the keys of every depth into one map, under TRL's names.
void flatten(Fragment& fragment, const Node& map, std::string_view above, Node& flat) {
  for (const Node& node : map.children) {
    const std::string_view meaning = usual_meaning(node, above);
    const std::string section = section_name(node.key, above);
    if (!node.is_map() || is_one_of(meaning, "deepspeed fsdp_config")) {
      if (node) add_entry(fragment, node, meaning, flat);
    } else if (const Node& enabled = node.find("enabled enable"); enabled && !enabled.is_set()) {
      if (usual_meaning(enabled, section) == "use_peft") add_entry(fragment, enabled, "use_peft", flat);
    } else if (!is_harmless("usual_sections", section)) {
      if (is_one_of(section, "dpo orpo simpo grpo ppo kto"))
        add_entry(fragment, node.with(node.key, section), "task", flat);
      flatten(fragment, node, section, flat);
    }
  }
}

void imply(Node& flat, const char* name, const std::string& value, const Node& from) {
  Node implied = taken(from).with(from.key, value);
  implied.alias = name;
  flat.put(std::move(implied));
}

// TRL has switches where other programs name a method or a format, or only give a rank.
void spell_as_switches(Node& flat, Defaults defaults) {
  const auto value_of = [&](const char* name) { return lowercase(flat[name].text); };
  const std::string method = value_of("method");
  if (is_one_of(method, "lora qlora full"))
    imply(flat, "use_peft", method == "full" ? "false" : "true", flat["method"]);
  if (method == "qlora") imply(flat, "load_in_4bit", "true", flat["method"]);
  if (is_one_of(method, "sft dpo orpo simpo grpo ppo kto")) imply(flat, "task", method, flat["method"]);
  if (const std::string bits = value_of("bits"); is_one_of(bits, "4 4bit 4-bit nf4 int4 8 8bit 8-bit int8"))
    imply(flat, contains(bits, "4") ? "load_in_4bit" : "load_in_8bit", "true", flat["bits"]);
  if (const Node& evidence = flat["load_in_4bit"].is_true() ? flat["load_in_4bit"] : flat["lora_r"];
      evidence.is_set() && !flat["use_peft"])
    imply(flat, "use_peft", "true", evidence);
  if (defaults == Defaults::swift && !flat["use_peft"]) flat.put(flat.with("use_peft", "true"));
  if (contains(value_of("model_name_or_path"), "bnb-4bit") && !flat["load_in_4bit"])
    imply(flat, "load_in_4bit", "true", flat["model_name_or_path"]);
  if (value_of("gradient_checkpointing") == "unsloth")
    imply(flat, "gradient_checkpointing", "true", flat["gradient_checkpointing"]);

  const std::string precision = value_of("mixed_precision");
  if (precision.starts_with("bf") || contains(precision, "16"))
    imply(flat, precision.starts_with("bf") ? "bf16" : "fp16", "true", flat["mixed_precision"]);
  if (is_one_of(precision, "32 fp32 float32")) imply(flat, "bf16", "false", flat["mixed_precision"]);
}

// With no accumulation given, ms-swift makes up a batch of 16.
void default_to_swift(Fragment& fragment) {
  fragment.default_to(Setting::framework, "ms-swift");
  fragment.default_to(Setting::micro_batch, "1");
  fragment.default_to(Setting::recompute, "full");
  fragment.default_to(Setting::load_dtype, "16-bit");
  if (fragment.settings.has(Setting::method)) fragment.default_to(Setting::lora_rank, "8");
  if (schema_of_task(fragment) != "grpo") return;
  fragment.default_to(Setting::grad_accum, "1");
  if (fragment.settings.kind(Setting::memory_share) == Origin::Kind::trainer_default)
    fragment.settings.erase(Setting::memory_share);
  fragment.default_to(Setting::memory_share, "0.9");
}

void apply_defaults(Fragment& fragment, const Node& flat, Defaults defaults) {
  const Settings& settings = fragment.settings;
  if (defaults == Defaults::trl) default_to_trl(fragment, flat);
  if (defaults == Defaults::swift) default_to_swift(fragment);
  if (defaults == Defaults::trainer) fragment.default_to(Setting::micro_batch, "8");
  if (defaults != Defaults::swift && settings.has(Setting::micro_batch) &&
      !settings.has(Setting::global_batch))
    fragment.default_to(Setting::grad_accum, "1");
  if (defaults == Defaults::none) return;
  if (!settings.has(Setting::steps)) fragment.default_to(Setting::epochs, "3");
  default_to_trainer(fragment);
}

}  // namespace

std::string_view usual_meaning(const Node& node, std::string_view section) {
  for (const std::string& name : {fmt::format("{}.{}", section, node.name()), node.name()}) {
    const auto* row = std::ranges::find_if(tables::vocabulary, [&](const auto& each) {
      return each.name.size() == name.size() && same_name(each.name, name);
    });
    if (row != tables::vocabulary.end()) return row->means;
  }
  return {};
}

Fragment usual_names(const Node& values, const Node& overrides, const Node& command, Defaults defaults) {
  // Only the Trainer's own parser takes both of these flags.
  if (defaults == Defaults::none && overrides.has("per_device_train_batch_size") &&
      overrides.has("output_dir"))
    defaults = Defaults::trainer;
  constexpr std::array owners{"gpucost", "transformers", "TRL", "ms-swift"};
  Fragment fragment(Fragment::Kind::workload, owners.at(static_cast<std::size_t>(defaults)), values);
  Node flat = values.empty_map();
  Node flags = values.empty_map();
  flatten(fragment, values, "", flat);
  flatten(fragment, overrides, "", flags);
  for (Node& flag : flags.children) flat.put(std::move(flag));
  spell_as_switches(flat, defaults);

  const Node& task = flat["task"];
  read_trl_keys(fragment, flat, names_a_task(task) ? taken(task) : command);
  fragment.take(Setting::global_batch, flat["global_batch_size"]);
  fragment.take(Setting::pad_to_limit, flat["pad_to_limit"]);
  read_datasets(fragment, flat["dataset"].words(), flat["dataset"]);
  fragment.processes.per_node = taken(flat["num_gpus"]);
  apply_defaults(fragment, flat, defaults);

  fragment.account(
      flat, with_unused_adapters(fragment, fmt::format("{} {} {}", usual_schemas, schema_of_task(fragment),
                                                       defaults == Defaults::swift ? "swift" : "")));
  return fragment;
}

bool has_meaning(const Node& values, std::string_view meanings) {
  return std::ranges::any_of(values.children, [&](const Node& node) {
    const std::string section = section_name(values.key, "");
    if (!node.is_map()) return is_one_of(usual_meaning(node, section), meanings);
    return !is_harmless("usual_sections", section_name(node.key, "")) && has_meaning(node, meanings);
  });
}

bool speaks_of_training(const Node& values) {
  return has_meaning(values, "learning_rate do_train num_train_epochs max_steps gradient_accumulation_steps");
}

Node usual_variables(const Node& environment) {
  constexpr int sharing_a_prefix = 3;
  Node found = environment.empty_map();
  for (const Node& variable : environment.children) {
    if (variable.is_read || is_harmless("environment", variable.key, variable)) continue;
    const std::string prefix = variable.key.substr(0, variable.key.find('_') + 1);
    Node bare = variable;
    if (usual_meaning(bare).empty() && !prefix.empty() &&
        std::ranges::count_if(environment.children, [&](const Node& each) {
          return each.key.starts_with(prefix);
        }) >= sharing_a_prefix) {
      bare.alias = variable.key.substr(prefix.size());
    }
    variable.is_read = !usual_meaning(bare).empty() || is_harmless(usual_schemas, bare.name(), bare);
    if (variable.is_read) found.children.push_back(std::move(bare));
  }
  return found;
}

}  // namespace gpucost::formats
