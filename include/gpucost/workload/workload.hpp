#pragma once

#include <memory>
#include <vector>

#include "gpucost/model/counts.hpp"
#include "gpucost/workload/lengths.hpp"
#include "gpucost/workload/numerics.hpp"
#include "gpucost/workload/stack.hpp"

namespace gpucost {

// Which of a model's weights are trained.
struct Trainable {
  enum class Kind : std::uint8_t { nothing, adapters, everything };
  Kind kind = Kind::nothing;
  Lora lora;
  double layer_share = 1;  // below 1, the lower layers, the embedding and the output layer are frozen

  [[nodiscard]] Trainable at(Place place) const {
    return place == Place::layers || layer_share == 1 ? *this : Trainable{};
  }
  [[nodiscard]] bool is_everything() const { return kind == Kind::everything; }
  [[nodiscard]] bool has_adapters() const { return kind == Kind::adapters; }
  [[nodiscard]] bool adapts(const Linear& linear) const { return has_adapters() && lora.adapts(linear); }
  [[nodiscard]] bool trains_whole(const Linear& linear) const {
    return is_everything() || (has_adapters() && lora.trains_whole(linear));
  }
  [[nodiscard]] double parameters(const Model& model) const {
    if (has_adapters()) return lora_parameters(model, lora);
    if (layer_share < 1) return layer_share * parameters_in_layers(model);
    return is_everything() ? total_parameters(model) : 0;
  }
};

// One set of weights in GPU memory.
struct Tower {
  std::shared_ptr<const Model> model;
  Trainable trainable;
};

using TowerId = std::size_t;

enum class Pass : std::uint8_t {
  train,    // forward and backward
  forward,  // scores every token, and keeps nothing
  prefill,  // fills the KV cache with a prompt
  decode    // adds tokens to sequences of the phase's length
};

// One pass of every row in a step through one tower.
struct Phase {
  TowerId tower = 0;
  Pass pass = Pass::train;
  Lengths lengths;
  Trainable trainable;  // decides which adapters and casts run
  double sequences_per_row = 1;
  double layer_share = 1;       // of the tower's layers that it passes through
  double per_update = 1;        // how often it runs
  bool takes_its_turn = false;  // it trains after the first phase has freed its activations
  bool keeps_logits = false;    // of a forward pass, for the loss to compare
  bool has_ends = true;         // the embedding and the output layer

  [[nodiscard]] bool generates() const { return pass == Pass::prefill || pass == Pass::decode; }
};

enum class Optimizer : std::uint8_t { adamw, adamw_8bit, adafactor, lion, sgd, muon };
constexpr auto names_of(Optimizer /*unused*/) {
  return std::to_array<std::string_view>({"adamw", "adamw-8bit", "adafactor", "lion", "sgd", "muon"});
}

struct Sampling;

// What one step does, on one kind of accelerator. It is all that the formulas for time and memory see.
struct Workload {
  std::vector<Tower> towers;                 // the first is the one that is trained or served
  std::vector<Phase> step;                   // the first sets the lengths that replicas wait for
  int global_batch = 0;                      // rows in one update
  double updates = 1;                        // in a step
  std::shared_ptr<const Sampling> sampling;  // where the step generates its own rows
  Optimizer optimizer = Optimizer::adamw;
  Numerics numerics;
  Stack stack;

  [[nodiscard]] const Model& model() const { return *towers.front().model; }
  [[nodiscard]] const Model& model(const Phase& phase) const { return *towers[phase.tower].model; }
  [[nodiscard]] const Trainable& trainable() const { return towers.front().trainable; }

  TowerId add_tower(Tower tower) {
    towers.push_back(std::move(tower));
    return towers.size() - 1;
  }
};

}  // namespace gpucost
