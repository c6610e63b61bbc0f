#include "gpucost/input/launch_settings.hpp"

#include <fmt/format.h>

#include <set>

#include "gpucost/core/table.hpp"
#include "gpucost/core/text.hpp"
#include "gpucost/input/job_spec.hpp"
#include "gpucost/input/jobfile/arguments.hpp"
#include "gpucost/input/jobfile/megatron_shape.hpp"
#include "gpucost/model/library.hpp"

namespace gpucost {
namespace {

void require(const Settings& settings, Target target, Setting setting, bool holds, std::string_view what) {
  if (holds) return;
  throw settings.problem(setting, fmt::format("--emit {} {}", name_of(target), what),
                         "leave it out, or choose another --emit");
}

void hold_to_transformers(Target target, Settings& settings) {
  settings.assume(Setting::framework, "hf", "the launch file's trainer");
  require(settings, target, Setting::framework,
          find_named(trainers(), settings.chosen(Setting::framework).value())->family == "hf",
          "is for trainers built on transformers");
  for (const Setting degree : {Setting::tp, Setting::pp, Setting::cp, Setting::ep})
    require(settings, target, degree, settings.whole(degree).value_or(1) == 1,
            "is written for data parallelism only");
  require(settings, target, Setting::shard_size, !settings.has(Setting::shard_size),
          "shards over all GPUs or over each node");
  const std::string_view precision = settings.chosen(Setting::precision).value_or("bf16");
  require(settings, target, Setting::precision,
          std::ranges::count(split("bf16 fp16 tf32 fp32", ' '), precision) > 0,
          "cannot ask for this precision");
  require(settings, target, Setting::recompute, settings.chosen(Setting::recompute) != "selective",
          "is for the Trainer, which recomputes whole layers or none");
  require(settings, target, Setting::engine, settings.chosen(Setting::engine) != "megatron",
          "cannot start this engine");
  if (target == Target::accelerate) return;
  settings.assume(Setting::engine, "deepspeed", "the launch file's");
  require(settings, target, Setting::engine, settings.chosen(Setting::engine) == "deepspeed",
          "is for DeepSpeed");
  settings.assume(Setting::hybrid_shard, "false", "DeepSpeed shards over all GPUs");
  require(settings, target, Setting::hybrid_shard, settings.on(Setting::hybrid_shard) == false,
          "shards over all GPUs");
}

// The nearest to the usual trainer, of those that flags alone can start. Empty if none can run the job.
std::string_view trainer_from_flags(const Job& job) {
  if (job.rollouts)
    return job.method == Method::qlora || job.rollouts->engine == RolloutEngine::hf ? "trl" : "verl";
  const bool is_plain =
      job.optimizer == Optimizer::adamw && !job.software.engine && !job.software.eager_attention;
  if (!job.fine_tunes && is_plain && !job.lengths.ragged_mean()) {
    if (job.precision == nullptr && torchtitan_config_of(*job.model) != nullptr) return "torchtitan";
    if (formats::megatron_flags_of(*job.model)) return "megatron";
  }
  return job.model->generates && !job.model->checkpoint.empty() ? "trl" : "";
}

void hold_to_a_command(Settings& settings, const Job& asked) {
  if (const std::string_view trainer = trainer_from_flags(asked); !trainer.empty())
    settings.assume(Setting::framework, std::string(trainer), "the command's trainer");
  const auto trainer = settings.chosen(Setting::framework);
  if (trainer == "torchtitan" || trainer == "megatron")
    settings.assume(Setting::packing, "true", "as the trainer does");
  // verl splits its GPUs only to run asynchronously, and TRL only with a server that has to be asked for.
  if (asked.rollouts && (trainer != "verl" || asked.rollouts->async != true))
    settings.assume(Setting::rollout_gpus, "0", "the command's placement");
  if (trainer != "torchtitan") return;
  settings.assume(Setting::engine, "fsdp2", "as the trainer does");
  settings.assume(Setting::fused_loss, "true", "as its configs do");
}

}  // namespace

std::optional<TrainerFile> trainer_file_of(const Settings& job) {
  std::set<std::string> tried;
  for (const SettingInfo& setting : all_settings()) {
    if (job.kind(setting.id) != Origin::Kind::file) continue;
    const std::string where = job.origin(setting.id).where;
    const std::string path = where.substr(0, where.rfind(':'));
    if (!formats::is_config_name(path) || !tried.insert(path).second) continue;
    try {
      Settings says = merge_files({path}, {}).front().alternatives.front();
      const bool is_trainers =
          is_one_of(says.text(Setting::framework).value_or(""), "axolotl llamafactory trl");
      if (is_trainers && says.origin(Setting::model).where.starts_with(path) && !says.has(Setting::gpu) &&
          !says.has(Setting::instance))
        return TrainerFile{path, std::move(says)};
    } catch (const Problem&) {
      continue;  // it means something only beside the job's other files
    }
  }
  return std::nullopt;
}

const tables::TorchtitanRow* torchtitan_config_of(const Model& model) {
  const auto* const row = std::ranges::find_if(tables::torchtitan, [&](const tables::TorchtitanRow& each) {
    const Model own = model_of(*find_named(presets(), each.preset));
    return own.layers == model.layers && total_parameters(own) == total_parameters(model);
  });
  return row != tables::torchtitan.end() ? row : nullptr;
}

void hold_settings_to(Target target, Settings& settings, const Job& asked) {
  if (configures_trainer(target)) {
    hold_to_transformers(target, settings);
    return;
  }
  if (!settings.has(Setting::command)) hold_to_a_command(settings, asked);
  if (!rents_hardware(target)) return;
  const bool names_aws = same_name(settings.text(Setting::cloud).value_or(""), "aws");
  if (is_sagemaker(target) && names_aws) settings.erase(Setting::cloud);
  if (target != Target::skypilot && !settings.has(Setting::instance) && !settings.has(Setting::gpus_per_node))
    settings.assume(Setting::cloud, target == Target::ec2 ? "aws" : "sagemaker", "the launch file's");
  require(settings, target, Setting::nodes,
          target != Target::ec2 || settings.whole(Setting::nodes).value_or(1) == 1, "launches one instance");
}

}  // namespace gpucost
