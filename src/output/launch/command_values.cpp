#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <ranges>

#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/megatron_shape.hpp"
#include "gpucost/output/exact_settings.hpp"
#include "gpucost/output/launch/command.hpp"
#include "gpucost/output/launch/launch.hpp"

namespace gpucost {
namespace {

template <class Value>
void put(CommandValues& values, std::string name, const Value& value) {
  values[std::move(name)] = fmt::format("{}", value);
}

// In the spelling that trainers take: 2048, not 2k.
std::string plain_text(const Settings& settings, const SettingInfo& setting) {
  switch (setting.type) {
    case ValueType::on_off: return fmt::format("{}", settings.on(setting.id).value());
    case ValueType::choice: return std::string(settings.chosen(setting.id).value());
    case ValueType::count:
    case ValueType::whole:
    case ValueType::length: return number_text(settings.number(setting.id).value());
    default: return settings.text(setting.id).value();
  }
}

void add_model(CommandValues& values, const Model& model) {
  values["model"] = model.name;
  values["checkpoint"] = model.checkpoint;
  values["tokenizer"] = model.checkpoint.empty() ? "REPLACE-WITH-TOKENIZER" : model.checkpoint;
  put(values, "named", !model.checkpoint.empty());
  const auto flags = formats::megatron_flags_of(model);
  put(values, "has_megatron_shape", flags.has_value());
  values["megatron_shape"] = flags.value_or("");
  const auto* const config = torchtitan_config_of(model);
  put(values, "has_titan_config", config != nullptr);
  if (config == nullptr) return;
  values["titan_module"] = config->module;
  values["titan_config"] = config->config;
}

void add_sharding(CommandValues& values, const Job& job, const Plan& plan) {
  const Layout& layout = plan.estimate.layout;
  const Engine engine =
      engine_of(*plan.software.trainer, job.software, layout.zero, layout.offload == Offload::optimizer);
  values["sharding"] = name_of(layout.zero == 0 && engine != Engine::deepspeed ? Engine::ddp : engine);
  const bool has_groups = layout.zero > 0 || (engine != Engine::deepspeed && engine != Engine::megatron);
  put(values, "groups", has_groups ? layout.replicas() / layout.shard_size : 1);
  put(values, "shards", std::max(1, layout.shard_size / layout.cp));
  put(values, "reshards", layout.zero == 3);
  values["reshards_no"] = layout.zero == 3 ? "" : "no-";
  values["reshard_policy"] = layout.zero == 3 ? "always" : "never";
  put(values, "offloads", layout.offload == Offload::all);
  values["offloads_no"] = layout.offload == Offload::all ? "" : "no-";
  put(values, "offloads_alone", layout.offload == Offload::optimizer);
  values["optimizer_device"] = layout.offload != Offload::none ? "cpu" : "none";
  values["parameter_device"] = layout.offload == Offload::all ? "cpu" : "none";
  values["fsdp1_strategy"] = fsdp1_strategy(layout);
  values["deepspeed"] = deepspeed_beside_trainer(layout).dump();
}

// Megatron's layout of uneven stages. The ends, which hold the embedding and the loss, get the fewer layers.
void add_stages(CommandValues& values, const Layout& layout, int layers) {
  const int chunks = layout.pp * layout.vp;
  const int fewer = chunks - layers % chunks;
  std::string stages = "E";
  for (int chunk = 0; chunk < chunks; ++chunk) {
    const bool has_fewer = chunk < fewer / 2 || chunk >= chunks - (fewer + 1) / 2;
    stages.append(static_cast<std::size_t>(layers / chunks) + (has_fewer ? 0U : 1U), 't')
        .append(chunk + 1 < chunks ? "|" : "L");
  }
  values["stages"] = stages;
  put(values, "even_stages", layers % chunks == 0);
}

// TRL loads a folder or an id on the Hub, and no single file.
std::string data_of(const Settings& settings) {
  const auto names = settings.list(Setting::dataset);
  const std::filesystem::path first = names.size() == 1 ? names[0] : "";
  const bool is_file = is_one_of(first.extension().string(), ".jsonl .json .csv .tsv .txt .gz");
  const std::string place = (is_file ? first.parent_path() : first).string();
  return place.empty() || place == "." ? "REPLACE-WITH-DATASET" : place;
}

// With no file, nothing may be left to the trainer's own defaults.
void add_what_files_say(CommandValues& values, const CommandSource& source) {
  const Job& job = source.job;
  const Layout& layout = source.plan.estimate.layout;
  const Numerics& numerics = source.plan.software.precision->numerics;
  values["data"] = data_of(source.settings);
  values["saves"] = source.output.empty() ? "checkpoints" : source.output;
  const bool fills_rows = !job.lengths.mean_document && job.task->sequences_per_row == 1 && layout.cp == 1;
  values.try_emplace("packing", fills_rows ? "true" : "false");
  // Loaded in 16 bits, unsharded weights would get no fp32 copy.
  const bool stays_wide =
      numerics.weights == Format::fp32 || (job.trains_all() && layout.zero == 0 && numerics.is_mixed());
  if (values["framework"] == "trl") {
    values.try_emplace("load_dtype", stays_wide ? "fp32" : "16-bit");
    values.try_emplace("fused_loss", source.plan.software.loss == LossKernel::chunked ? "true" : "false");
  }
  const bool goes_by_data = values["framework"] == "trl" && source.settings.has(Setting::dataset) &&
                            !job.amount.steps && !job.amount.max_rows;
  if (goes_by_data && !job.amount.max_steps) return;
  values["steps"] = number_text(job.steps().value());
  for (const char* settled : {"epochs", "max_examples"}) values.erase(settled);
}

// verl counts a mini-batch in prompts and a micro-batch in tokens, and TRL counts steps in updates.
void add_rollout_values(CommandValues& values, const CommandSource& source) {
  const Job& job = source.job;
  const Rollouts& rollouts = job.rollouts.value();
  const Layout& layout = source.plan.estimate.layout;
  const int node = std::min(source.plan.machine.gpus_per_node(), source.plan.gpus());
  const auto put_pool = [&](const std::string& name, int gpus) {
    const int nodes = std::max(1, gpus / node);
    put(values, name + "_nodes", nodes);
    put(values, name + "_gpus_per_node", gpus / nodes);
  };
  put_pool("training", layout.gpus());
  put_pool("rollout", layout.rollout.gpus);
  put(values, "colocated", layout.rollout.gpus == 0);
  values.try_emplace("async", "false");
  values["max_output_len"] = number_text(std::floor(rollouts.cap));
  values.try_emplace("max_input_len",
                     source.file ? "" : number_text(job.lengths.limit - std::floor(rollouts.cap)));
  if (values["max_input_len"].empty()) values.erase("max_input_len");
  values.erase("seq_len");

  const int sequences = job.global_batch * rollouts.per_prompt;
  put(values, "whole_groups",
      job.rows_per_update() % rollouts.per_prompt == 0 && sequences % job.rows_per_update() == 0);
  put(values, "mini_prompts", job.rows_per_update() / rollouts.per_prompt);
  put(values, "updates", sequences / job.rows_per_update());
  put(values, "passes", layout.micro_batches(sequences));
  values["batches"] = fmt::format("of {} in updates of {}", sequences, job.rows_per_update());
  if (!source.file) values["rewards"] = "REPLACE-WITH-REWARD";
  if (!source.file && values["framework"] == "verl") values["data"] = "REPLACE-WITH-PROMPTS.parquet";
  values["micro_tokens"] =
      number_text(std::ceil(job.lengths.unpadded_tokens(layout.micro_batch) / layout.cp));
  values["rollout_replicas"] = number_text(1.0 * layout.rollout.gpus / layout.rollout.tp);
  values["training_devices"] =
      fmt::format("{}", fmt::join(std::views::iota(0, std::min(node, layout.gpus())), ","));
  values["rollout_devices"] =
      fmt::format("{}", fmt::join(std::views::iota(std::min(node, layout.gpus()), node), ","));
  values["eager"] = engine_has_graphs(job) ? "false" : "true";
  if (values["framework"] == "verl") values.try_emplace("park_states", "true");
  if (values.contains("steps") && values["framework"] != "verl")
    values["steps"] = number_text(std::ceil(job.steps().value() * job.updates_per_step()));
}

}  // namespace

CommandValues command_values(const CommandSource& source) {
  const Job& job = source.job;
  const Plan& plan = source.plan;
  const Layout& layout = plan.estimate.layout;
  const Settings exact = exact_settings(source.settings, job, plan);
  CommandValues values{{"task", std::string(job.task->name)}};
  for (const SettingInfo& setting : all_settings()) {
    if (exact.has(setting.id)) values[std::string(setting.name)] = plain_text(exact, setting);
  }
  const int nodes = plan.machine.nodes_for(plan.gpus());
  put(values, "gpus", layout.gpus());
  put(values, "nodes", nodes);
  put(values, "gpus_per_node", plan.gpus() / nodes);
  put(values, "grad_accum", layout.micro_batches(job.rows_per_update()));
  put(values, "lora_alpha", 2 * job.lora.rank);
  values["micro_tokens"] = number_text(1.0 * layout.micro_batch * job.lengths.limit);
  values["step_tokens"] = number_text(1.0 * job.global_batch * job.lengths.limit);
  if (job.amount.max_steps) values["steps"] = number_text(job.steps().value());
  if (!source.output.empty()) values["output"] = source.output;
  if (plan.bill.rental().pricing == Pricing::spot) values["resumes"] = "true";
  put(values, "has_file", source.file.has_value());
  add_model(values, *job.model);
  add_sharding(values, job, plan);
  add_stages(values, layout, job.model->layers);
  if (source.file) {
    values["file"] = source.file->path;
  } else {
    add_what_files_say(values, source);
  }
  if (job.rollouts) add_rollout_values(values, source);
  return values;
}

}  // namespace gpucost
