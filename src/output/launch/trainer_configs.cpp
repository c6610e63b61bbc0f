#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include "gpucost/output/launch/launch.hpp"
#include "gpucost/output/launch/quoting.hpp"

namespace gpucost {
namespace {

std::string_view mixed_precision(const Plan& plan) {
  const Format format = plan.software.precision->numerics.weights;
  return size_of(format) < size_of(Format::fp32) ? name_of(format) : "no";
}

Json fsdp_config(const Layout& layout, Engine engine) {
  Json config{{"fsdp_version", engine == Engine::fsdp1 ? 1 : 2},
              {"fsdp_auto_wrap_policy", "TRANSFORMER_BASED_WRAP"},
              {"fsdp_state_dict_type", "SHARDED_STATE_DICT"},
              {"fsdp_offload_params", layout.offload != Offload::none}};
  if (engine == Engine::fsdp1) {
    config.update({{"fsdp_sharding_strategy", fsdp1_strategy(layout)}, {"fsdp_use_orig_params", true}});
  } else {
    config["fsdp_reshard_after_forward"] = layout.zero == 3;
  }
  return config;
}

Json zero_optimization(const Layout& layout) {
  const Json on_host{{"device", "cpu"}, {"pin_memory", true}};
  Json zero{{"stage", layout.zero}};
  if (layout.zero > 0) zero["overlap_comm"] = true;
  if (layout.zero == 3) zero["stage3_gather_16bit_weights_on_model_save"] = true;
  if (layout.offload != Offload::none) zero["offload_optimizer"] = on_host;
  if (layout.offload == Offload::all) zero["offload_param"] = on_host;
  return zero;
}

}  // namespace

std::string_view fsdp1_strategy(const Layout& layout) {
  const bool hybrid = layout.shard_size < layout.replicas();
  if (layout.zero == 3) return hybrid ? "HYBRID_SHARD" : "FULL_SHARD";
  return hybrid ? "HYBRID_SHARD_ZERO2" : "SHARD_GRAD_OP";
}

Json deepspeed_beside_trainer(const Layout& layout) {
  const Json from_trainer{{"enabled", "auto"}};
  return {{"train_batch_size", "auto"},
          {"train_micro_batch_size_per_gpu", "auto"},
          {"gradient_accumulation_steps", "auto"},
          {"gradient_clipping", "auto"},
          {"bf16", from_trainer},
          {"fp16", from_trainer},
          {"zero_optimization", zero_optimization(layout)}};
}

// The Trainer refuses a DeepSpeed file whose precision its own arguments do not repeat.
std::string trainer_arguments(const Job& job, const Plan& plan) {
  const Layout& layout = plan.estimate.layout;
  return fmt::format(
      "--per_device_train_batch_size {} --gradient_accumulation_steps {} --gradient_checkpointing {}{}",
      layout.micro_batch, layout.micro_batches(job.rows_per_update()), layout.recompute != Recompute::none,
      mixed_precision(plan) == "no" ? "" : fmt::format(" --{} true", mixed_precision(plan)));
}

std::string deepspeed_config(const Job& job, const Plan& plan) {
  const Layout& layout = plan.estimate.layout;
  Json config = deepspeed_beside_trainer(layout);
  config.update({{"train_batch_size", job.rows_per_update()},
                 {"train_micro_batch_size_per_gpu", layout.micro_batch},
                 {"gradient_accumulation_steps", layout.micro_batches(job.rows_per_update())},
                 {"bf16", {{"enabled", mixed_precision(plan) == "bf16"}}},
                 {"fp16", {{"enabled", mixed_precision(plan) == "fp16"}}}});
  return json_text(config);
}

// FSDP has no stage 1, and cannot offload the optimizer alone.
std::string accelerate_config(const Job& job, const Plan& plan) {
  const Layout& layout = plan.estimate.layout;
  const int machines = plan.machine.nodes_for(plan.gpus());
  Json config{{"compute_environment", "LOCAL_MACHINE"},
              {"distributed_type", plan.gpus() > 1 ? "MULTI_GPU" : "NO"},
              {"mixed_precision", mixed_precision(plan)},
              {"num_machines", machines},
              {"num_processes", plan.gpus()},
              {"machine_rank", 0}};
  if (machines > 1)
    config.update({{"main_process_ip", "REPLACE-WITH-ADDRESS"}, {"main_process_port", 29500}});
  const Engine engine =
      engine_of(*plan.software.trainer, job.software, layout.zero, layout.offload == Offload::optimizer);
  if (engine == Engine::deepspeed || layout.zero == 1 || layout.offload == Offload::optimizer) {
    config["distributed_type"] = "DEEPSPEED";
    config["deepspeed_config"] = {
        {"zero_stage", layout.zero},
        {"deepspeed_multinode_launcher", "standard"},  // each machine starts its own processes
        {"gradient_accumulation_steps", layout.micro_batches(job.rows_per_update())},
        {"offload_optimizer_device", layout.offload != Offload::none ? "cpu" : "none"},
        {"offload_param_device", layout.offload == Offload::all ? "cpu" : "none"}};
  } else if (layout.zero > 1) {
    config["distributed_type"] = "FSDP";
    config["fsdp_config"] = fsdp_config(layout, engine);
    if (engine == Engine::fsdp2 && layout.shard_size < layout.replicas()) {
      config["parallelism_config"] = {
          {"parallelism_config_dp_replicate_size", layout.replicas() / layout.shard_size},
          {"parallelism_config_dp_shard_size", layout.shard_size}};
    }
  }
  return fmt::format("# Train with {}\n{}", trainer_arguments(job, plan), yaml_text(config));
}

}  // namespace gpucost
