#pragma once

#include <variant>

#include "gpucost/planner/plan.hpp"

namespace gpucost {

// How far the job could grow on the plan's hardware and layout. Zero where nothing fits.
struct Headroom {
  int fastest_micro_batch = 0;  // of those that divide the batch
  int largest_micro_batch = 0;
  int longest_sequence = 0;  // at the plan's micro-batch
};

Headroom headroom_of(const Inquiry& inquiry, const Plan& plan);

namespace edit {
struct MicroBatch {
  int rows = 1;
};
struct Zero {
  int stage = 0;
};
struct Gpus {
  int count = 1;
};
struct Length {
  int tokens = 1;
};
struct FusedAttention {};
struct FusedLoss {};
struct ActivationOffload {};
struct Compile {};
struct Packing {};
struct RolloutTp {
  int degree = 1;
};
struct MemoryShare {
  double share = 0;
};
struct RolloutSleep {};
}  // namespace edit

// One change to a request. An enum or an accelerator replaces the request's own.
using Edit = std::variant<edit::MicroBatch, edit::Zero, edit::Gpus, edit::Length, edit::FusedAttention,
                          edit::FusedLoss, edit::ActivationOffload, edit::Compile, edit::Packing,
                          edit::RolloutTp, edit::MemoryShare, edit::RolloutSleep, Recompute, Offload,
                          Optimizer, Method, Pricing, const Accelerator*>;
using Edits = std::vector<Edit>;

// Edits that were checked to fit, and the plan that they lead to.
struct Remedy {
  Edits edits;
  bool changes_training = false;  // what is learned may differ
  Plan plan;
  std::optional<Bytes> host_memory;  // that each node needs, where the plan offloads
};

// Changes to the job that would cost clearly less on the plan's own hardware, cheapest first.
std::vector<Remedy> savings_for(const Inquiry& inquiry, const Plan& plan);

// The smallest changes that fit, those on the same hardware first. The global batch never changes.
std::vector<Remedy> remedies_for(const Inquiry& inquiry, const Plan& plan);

}  // namespace gpucost
