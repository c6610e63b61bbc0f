#pragma once

#include <string>
#include <variant>

#include "gpucost/planner/machine.hpp"
#include "gpucost/workload/training.hpp"

// Why a question has no answer. Each kind holds the facts that its message needs.
namespace gpucost {

namespace refusal {

// No instance has the named GPU, cloud and type together.
struct NothingMatches {};

struct UnknownRegion {
  std::string region;
  std::vector<std::string_view> known;
};

struct NoSuchPartition {
  std::string_view gpu;
  std::string partition;
};

struct NotSoldInThatNumber {
  Machine largest;
  bool by_nodes = false;
};

struct CannotRun {
  Obstacle obstacle{};
  std::string_view gpu;
  const Trainer* trainer = nullptr;
  Format matmul{};
};

struct NoLayout {
  enum class Rule : std::uint8_t {
    a_gpu_for_training,
    rollout_tp_divides,
    degrees_divide_gpus,
    tp_divides_heads,
    a_layer_for_each_stage,
    a_token_for_each_shard,
    ep_divides_experts,
    shards_divide_replicas,
    replicas_divide_batch
  };
  Rule broken{};
  Job job;
  int gpus = 0;
  int layers = 0;
};

struct NoReplica {
  int gpus = 0;
  int heads = 0;
  bool is_partitioned = false;
};

struct IllegalPilot {
  std::size_t calibration = 0;
  std::size_t pilot = 0;
};

struct FasterThanPeak {
  TokenRate rate, peak;
  int gpus = 0;
  std::string_view gpu;
};

struct ImplausiblySlow {
  TokenRate rate, expected;
};

struct MoreMemoryThanGpu {
  Bytes capacity;
};

struct LessMemoryThanWeights {
  Bytes weights;
};

// The launch file's target can start none of the machines.
struct NothingToLaunch {};

struct NoCeilingOnSpot {
  std::string_view instance;
};

// Starting and stopping alone could use the whole budget.
struct NoTimeWithinBudget {};

}  // namespace refusal

using Refusal =
    std::variant<refusal::NothingMatches, refusal::UnknownRegion, refusal::NoSuchPartition,
                 refusal::NotSoldInThatNumber, refusal::CannotRun, refusal::NoLayout, refusal::NoReplica,
                 refusal::IllegalPilot, refusal::FasterThanPeak, refusal::ImplausiblySlow,
                 refusal::MoreMemoryThanGpu, refusal::LessMemoryThanWeights, refusal::NothingToLaunch,
                 refusal::NoCeilingOnSpot, refusal::NoTimeWithinBudget>;

// A refusal, and the part of the query that it is about.
struct Refused {
  Refusal why;
  std::size_t alternative = 0;
  std::size_t job = 0;
  bool in_baseline = false;
};

// A value, or why there is none. It is std::expected, which C++20 lacks.
template <class T>
class OrRefused {
 public:
  OrRefused(T value) : either_(std::move(value)) {}
  OrRefused(Refused refused) : either_(std::move(refused)) {}

  explicit operator bool() const { return std::holds_alternative<T>(either_); }
  T& operator*() { return std::get<T>(either_); }
  T* operator->() { return &**this; }
  const T& operator*() const { return std::get<T>(either_); }
  const T* operator->() const { return &**this; }
  [[nodiscard]] const Refused& refused() const { return std::get<Refused>(either_); }

 private:
  std::variant<T, Refused> either_;
};

}  // namespace gpucost
