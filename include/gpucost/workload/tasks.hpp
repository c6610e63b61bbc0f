#pragma once

#include <span>
#include <string_view>

#include "gpucost/workload/workload.hpp"

namespace gpucost {

struct Job;

// What a job learns from its rows.
struct Task {
  std::string_view name;
  std::string_view label;     // in reports; empty for the ordinary task
  std::string_view row_noun;  // empty if a row is one sequence
  int sequences_per_row = 1;
  bool is_post_training = false;  // it tunes a decoder that is already trained

  bool has_teacher = false;  // which is the second tower
  int usual_rollouts = 0;    // of each prompt, where it generates its rows
  // Adds the step's phases, and any further towers, given the phase that trains the first tower.
  void (*list_phases)(Workload& workload, const Phase& training, const Job& job) = nullptr;
};

// The model with one score in place of the logits.
std::shared_ptr<const Model> scorer_of(Model model);

// The first is the default.
std::span<const Task> tasks();

}  // namespace gpucost
