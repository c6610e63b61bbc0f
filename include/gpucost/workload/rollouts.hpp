#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "gpucost/hardware/hardware.hpp"
#include "gpucost/workload/workload.hpp"

// Reinforcement learning: a step generates the sequences that it then trains on.
namespace gpucost {

enum class RolloutEngine : std::uint8_t { vllm, sglang, hf };
constexpr auto names_of(RolloutEngine /*unused*/) {
  return std::to_array<std::string_view>({"vllm", "sglang", "hf"});
}

// What a job says of its rollouts. Lengths are in tokens. What is absent takes the trainer's own default.
struct Rollouts {
  int per_prompt = 1;
  double prompt = 0;
  double completion = 0;  // the mean
  double cap = 0;
  bool completion_is_guessed = false;
  std::optional<int> mini_batch;  // sequences
  int mini_batches = 1;           // where their size is not given
  int epochs = 1;
  bool reference = false;
  std::optional<bool> async;  // absent is no, and leaves it to be offered
  RolloutEngine engine{};
  std::optional<bool> graphs;
  std::optional<bool> sleeps;
  bool parks_states = true;
  std::optional<double> memory_share;
};

// The generating half of a step, as the formulas see it.
struct Sampling {
  Workload engine;  // its prefill and its decode
  double prompts = 0;
  double sequences = 0;
  double prompt = 0;
  double completion = 0;
  double cap = 0;
  bool is_paged =
      true;  // a finished sequence leaves the batch, and a prompt is read once for all its completions
  bool has_graphs = true;
  bool schedules_ahead = false;  // the host prepares an iteration while the device runs the one before
  bool is_async = false;
  bool sleeps = true;
  bool parks_states = true;  // the trainer's wait on the host while a colocated engine has the GPU
  bool has_driver = true;
  std::optional<Constant> update_cost;
  Bytes synced;  // what the engine is sent after each update
  std::optional<double> memory_share;
};

struct Job;

// The phases of the tasks. Both score the rollouts and train on them, and PPO trains a critic too.
void group_relative_policy_optimization(Workload& workload, const Phase& training, const Job& job);
void proximal_policy_optimization(Workload& workload, const Phase& training, const Job& job);

// Adds the engine to a workload that has the trainer's phases.
void add_sampling(Workload& workload, const Job& job, const Accelerator& accelerator);

// Whether a colocated engine gives up its memory during the update.
bool engine_sleeps(const Job& job);
bool engine_has_graphs(const Job& job);

// The job, if every completion ran to the cap.
Job at_the_cap(Job job);

}  // namespace gpucost
