#pragma once

#include <memory>
#include <optional>

#include "gpucost/model/vision.hpp"
#include "gpucost/workload/rollouts.hpp"
#include "gpucost/workload/tasks.hpp"
#include "gpucost/workload/trainer.hpp"

namespace gpucost {

enum class Method : std::uint8_t { full, lora, qlora };
constexpr auto names_of(Method /*unused*/) {
  return std::to_array<std::string_view>({"full", "lora", "qlora"});
}

enum class Recompute : std::uint8_t { none, selective, full };
constexpr auto names_of(Recompute /*unused*/) {
  return std::to_array<std::string_view>({"none", "selective", "full"});
}

enum class Offload : std::uint8_t { none, optimizer, all };
constexpr auto names_of(Offload /*unused*/) {
  return std::to_array<std::string_view>({"none", "optimizer", "all"});
}

enum class LoadDtype : std::uint8_t { half, fp32 };
constexpr auto names_of(LoadDtype /*unused*/) { return std::to_array<std::string_view>({"16-bit", "fp32"}); }

// The parts of the layout that the user fixed. The rest is searched.
struct Pins {
  std::optional<int> micro_batch, tp, pp, vp, cp, ep, zero, shard_size;
  std::optional<int> micro_batch_tokens;  // on each GPU
  std::optional<int> rollout_gpus, rollout_tp;
  std::optional<bool> sequence_parallel, hybrid_shard;
  std::optional<Recompute> recompute;
  std::optional<Offload> offload;

  [[nodiscard]] double gpus_of_a_replica() const {
    return 1.0 * tp.value_or(1) * pp.value_or(1) * cp.value_or(1);
  }
  [[nodiscard]] double fewest_gpus() const {
    return std::max<double>(std::max<double>(gpus_of_a_replica(), ep.value_or(1)) + rollout_gpus.value_or(0),
                            rollout_tp.value_or(1));
  }
};

// Hoffmann et al. 2022, "Training Compute-Optimal Large Language Models": size and tokens should grow alike,
// and their optimal model has 70B parameters and 1.4T tokens.
inline constexpr double optimal_tokens_a_parameter = 20;

// How much is trained on, in whichever terms it was given.
struct Amount {
  std::optional<Tokens> tokens;  // in one epoch
  std::optional<double> rows;    // in one epoch
  std::optional<double> steps;   // in all
  double epochs = 1;
  std::optional<double> max_rows;
  std::optional<double> max_steps;
  double error = 0;  // the share by which the tokens may be off, four times in five
};

struct Images {
  double in_a_row = 0;  // of the data set, on average
  ImageCut each;
  bool trains_tower = false;
};

// What is to be learned, and with what software. Nothing here depends on the hardware; what is absent takes
// a default that does.
struct Job {
  std::shared_ptr<const Model> model;
  std::shared_ptr<const Model> teacher;  // under distillation
  std::optional<Images> images;          // whose tokens are in the lengths too
  std::optional<Rollouts>
      rollouts;  // under reinforcement learning; the lengths are of a prompt and a completion
  Amount amount;
  Lengths lengths;
  int global_batch = 0;     // rows
  bool fine_tunes = false;  // which decides the usual trainer, length and batch, under every method
  Method method = Method::full;
  const Task* task = &tasks().front();
  Lora lora;
  double trained_layer_share = 1;  // the top layers, under Method::full
  const Precision* precision = nullptr;
  std::optional<LoadDtype> load_dtype;
  std::optional<Format> quantised_base;  // under Method::lora
  Optimizer optimizer = Optimizer::adamw;
  SoftwareChoice software;
  Pins pins;
  std::optional<double> efficiency;
  double correction = 1;

  [[nodiscard]] bool trains_all() const { return method == Method::full; }
  [[nodiscard]] Trainable trainable() const {
    return {.kind = trains_all() ? Trainable::Kind::everything : Trainable::Kind::adapters,
            .lora = lora,
            .layer_share = trained_layer_share};
  }
  [[nodiscard]] double trainable_parameters() const { return trainable().parameters(*model); }
  [[nodiscard]] int sequences_per_row() const {
    return rollouts ? rollouts->per_prompt : task->sequences_per_row;
  }
  [[nodiscard]] Tokens tokens_per_step() const {
    return lengths.mean() * global_batch * sequences_per_row() * token;
  }
  // What replicas and micro-batches divide: the global batch, or a mini-batch of rollouts.
  [[nodiscard]] int rows_per_update() const {
    if (!rollouts) return global_batch;
    return rollouts->mini_batch.value_or(global_batch * rollouts->per_prompt / rollouts->mini_batches);
  }
  [[nodiscard]] double updates_per_step() const {
    return rollouts ? 1.0 * rollouts->epochs * global_batch * rollouts->per_prompt / rows_per_update() : 1;
  }

  // The mean tokens in one row of the data set, where that is known.
  [[nodiscard]] std::optional<double> document_length() const;
  // Over all epochs, before a count of steps has its say.
  [[nodiscard]] std::optional<Tokens> tokens_of_data() const;
  // Nothing if the amount is not given, which `memory` does not need.
  [[nodiscard]] std::optional<Tokens> tokens() const;
  // The last step may be a short one.
  [[nodiscard]] std::optional<double> steps() const;
};

}  // namespace gpucost
