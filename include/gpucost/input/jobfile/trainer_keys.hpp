#pragma once

#include "gpucost/input/jobfile/fragment.hpp"

namespace gpucost::formats {

// What the files of trainers built on transformers have in common.

// The Trainer's own keys: steps, precision, optimizer, attention, fused kernels, FSDP and DeepSpeed.
void read_trainer_keys(Fragment& fragment, const Node& document);

// Call it last: it fills in the Trainer's defaults for what is left.
void default_to_trainer(Fragment& fragment);

// A switch for recomputation. "Off" is no claim, since FSDP may switch it on in another file.
void read_recompute(Fragment& fragment, const Node& node, bool on);

void read_optimizer(Fragment& fragment, const Node& node);
void read_load_dtype(Fragment& fragment, const Node& node);
void read_attention(Fragment& fragment, const Node& node);
void read_vision_keys(Fragment& fragment, const Node& document);

struct AdapterKeys {
  const Node& enabled;
  const Node& four_bit;  // null unless the base is loaded so
  const Node& eight_bit;
  const Node& targets;
  const Node& target_parameters;
  const Node& trained_whole;
  std::string_view usual_targets;
};
void read_adapters(Fragment& fragment, const AdapterKeys& keys);

// The node if its switch is on, and otherwise a null one.
const Node& if_on(Fragment& fragment, const Node& node, Setting settled_by);

// The schemas for a trainer's keys, with those of adapters where the job has none.
std::string with_unused_adapters(const Fragment& fragment, std::string_view schemas);

// The keys that TRL and the scripts modelled on it share.
void read_trl_keys(Fragment& fragment, const Node& document, const Node& command);
void default_to_trl(Fragment& fragment, const Node& document);

struct GrpoDefaults {
  std::string_view rollouts = "8";
  std::string_view cap = "512";
  bool reference = false;
};
// After the batch and the length are read. `evidence` is what gave the task away.
void read_grpo_keys(Fragment& fragment, const Node& keys, const Node& evidence, GrpoDefaults usual = {});
// The options of a server that generates for the trainer.
void read_vllm_server(Fragment& fragment, const Node& options);
void read_rollout_engine(Fragment& fragment, const Node& name);
void read_eager(Fragment& fragment, const Node& eager);
// The schema for the keys of the task that the fragment has; empty for the plain one.
std::string_view schema_of_task(const Fragment& fragment);

// Whether it has a word such as dpo or sft.
bool names_a_task(const Node& command);

// The paths or ids of the data that is trained on.
void read_datasets(Fragment& fragment, const std::vector<std::string>& names, const Node& node);

}  // namespace gpucost::formats
