#include <fmt/format.h>

#include <cmath>

#include "gpucost/core/parse.hpp"
#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/formats.hpp"
#include "gpucost/input/jobfile/megatron_shape.hpp"
#include "gpucost/input/jobfile/trainer_keys.hpp"

namespace gpucost::formats {
namespace {

void read_sharding(Fragment& fragment, const Node& flags) {
  const Node& strategy = flags["data_parallel_sharding_strategy"];
  if (is_one_of(strategy.text, "optim_grads optim_grads_params") &&
      fragment.is_on(flags["use_megatron_fsdp"]))
    fragment.state(Setting::zero, strategy.is("optim_grads") ? "2" : "3", strategy);
  // More groups than one are taken to be one in each node.
  const Node& groups = flags["num_distributed_optimizer_instances"];
  if (fragment.count(groups, 1, Setting::hybrid_shard, Gap::Blocks::forecast) > 1)
    fragment.state(Setting::hybrid_shard, "true", groups);
  fragment.default_to(Setting::hybrid_shard, "false");
}

// A layout such as Ett|ttt|ttt|ttL lists every chunk. One with repeats is left unread.
void read_stages(Fragment& fragment, const Node& flags) {
  const Node& layout = flags["pipeline_model_parallel_layout"];
  if (!layout.is_set() || layout.text.find_first_not_of("EtL|") != std::string::npos) return;
  const double chunks = 1.0 + static_cast<double>(std::ranges::count(layout.text, '|'));
  fragment.state(Setting::vp,
                 number_text(std::ceil(chunks / flags["pipeline_model_parallel_size"].number().value_or(1))),
                 layout);
}

void read_layout(Fragment& fragment, const Node& flags, bool is_swift) {
  fragment.read_keys(
      flags, {{Setting::tp, "tensor_model_parallel_size", "1"},
              {Setting::pp, "pipeline_model_parallel_size", "1"},
              {Setting::vp, "virtual_pipeline_model_parallel_size num_virtual_stages_per_pipeline_rank", "1"},
              {Setting::cp, "context_parallel_size", "1"},
              {Setting::ep, "expert_model_parallel_size", "1"},
              {Setting::sequence_parallel, "sequence_parallel", "false"},
              {Setting::recompute, "recompute_granularity", is_swift ? "selective" : "none"}});
  if (const Node& chunk = flags["num_layers_per_virtual_pipeline_stage"]; chunk.number() > 0) {
    const double on_a_stage =
        flags["num_layers"].number().value_or(0) / flags["pipeline_model_parallel_size"].number().value_or(1);
    fragment.state(Setting::vp, number_text(std::ceil(on_a_stage / chunk.number().value())), chunk);
  }
  for (const auto& [key, setting, value] :
       {std::tuple{"recompute_activations", Setting::recompute, "selective"},
        {"use_distributed_optimizer", Setting::zero, "1"},
        {"optimizer_cpu_offload", Setting::offload, "optimizer"},
        {"fp16", Setting::precision, "fp16"},
        {"bf16", Setting::precision, "bf16"}}) {
    if (fragment.is_on(flags[key], {setting})) fragment.state(setting, value, flags[key]);
  }
  for (const std::string format : {"fp8", "fp4"}) {
    const Node& narrow = taken(flags[format + "_format"]);
    if (narrow.is_set()) fragment.state(Setting::precision, format, narrow);
  }
  read_sharding(fragment, flags);
  read_stages(fragment, flags);
  fragment.default_to(Setting::zero, is_swift && !flags["use_distributed_optimizer"] ? "1" : "0");
  fragment.default_to(Setting::precision, is_swift ? "bf16" : "fp32");
  fragment.default_to(Setting::offload, "none");
}

// ms-swift runs Megatron on a named model and a dataset.
void read_swift_keys(Fragment& fragment, const Node& flags, const Node& command) {
  fragment.read_keys(flags, {{Setting::model, "model", ""},
                             {Setting::seq_len, "max_length", ""},
                             {Setting::epochs, "num_train_epochs max_epochs", ""},
                             {Setting::packing, "packing", ""},
                             {Setting::global_batch, "global_batch_size", "16"}});
  read_vision_keys(fragment, flags);
  read_datasets(fragment, flags["dataset"].words(), flags["dataset"]);
  if (const Node& method = flags.find("tuner_type train_type"); method.is("lora") || method.is("full"))
    fragment.take(Setting::method, method);
  if (fragment.settings.text(Setting::method) == "lora")
    fragment.read_keys(flags, {{Setting::lora_rank, "lora_rank", "8"}});
  if (!command.is("rlhf")) return;
  const Node& task = flags["rlhf_type"] ? flags["rlhf_type"] : command;
  if (is_one_of(task.text, "rlhf dpo rm")) {
    fragment.state(Setting::task, task.is("rm") ? "reward" : "dpo", task);
  } else {
    fragment.add_gap(task.text + " under ms-swift's Megatron is not modelled", task);
  }
}

}  // namespace

Fragment megatron(const Node& flags, const Node& swift_command) {
  Fragment fragment(Fragment::Kind::workload, "Megatron", flags);
  fragment.read_keys(flags, {{Setting::micro_batch, "micro_batch_size", "1"},
                             {Setting::global_batch, "global_batch_size", ""},
                             {Setting::seq_len, "seq_length", ""},
                             {Setting::steps, "train_iters", ""}});
  swift_command ? read_swift_keys(fragment, flags, swift_command) : read_megatron_shape(fragment, flags);
  if (!swift_command) fragment.default_to(Setting::packing, "true");
  if (!fragment.settings.has(Setting::global_batch)) fragment.default_to(Setting::grad_accum, "1");
  if (const Node& samples = flags["train_samples"]; samples && !flags["train_iters"]) {
    const double rows = fragment.count(samples, 1, Setting::steps, Gap::Blocks::forecast);
    if (const auto batch = flags["global_batch_size"].number(); batch > 0)
      fragment.state(Setting::steps, number_text(std::ceil(rows / *batch)), samples);
  }
  read_layout(fragment, flags, static_cast<bool>(swift_command));
  read_optimizer(fragment, flags["optimizer"]);
  fragment.default_to(Setting::framework, "megatron");
  fragment.account(flags, swift_command ? "megatron swift peft preference" : "megatron");
  return fragment;
}

}  // namespace gpucost::formats
