#pragma once

#include <variant>
#include <vector>

#include "gpucost/planner/outlook.hpp"
#include "gpucost/workload/service.hpp"

// What a reader should know before relying on an answer. `output` words each kind once.
namespace gpucost {

namespace caveat {

// Managed spot has no price list, so the price follows EC2's.
struct DerivedSpotPrice {};
struct StalePrice {
  bool undated = false;
};
struct RetiredInstance {
  std::string_view instance;
};
struct DoubtfulPrice {
  bool is_spot = false;
};

struct NeedsPort {
  std::string_view gpu;
  VendorStack stack{};
};
struct OtherTrainer {
  std::string_view gpu;
  const Trainer* asked = nullptr;
  const Trainer* used = nullptr;
};
struct NotNative {
  std::string_view gpu;
  Software software;
};

struct TowersLeftOut {
  bool takes_images = false;
};
struct ThinEvidence {
  bool has_images = false;  // or else a teacher
};
struct UnmeasuredArchitecture {};
struct PastContext {
  int context = 0;
};

struct IdleGpus {
  int used = 0;
  int billed = 0;
};
struct MinimumTerm {
  Seconds term;
};
struct WholeDays {};
struct Commitment {
  Dollars amount;
};
struct NeedsCheckpoints {
  Seconds interval;
};
struct UnpricedItems {
  std::vector<std::string_view> bill_items;  // beside those that are never priced
};

// The pilots that count most, each with its weight from 0 to 1.
struct Calibrated {
  struct Run {
    std::string_view model, gpu;
    int gpus = 0;
    double weight = 0;
  };
  std::vector<Run> runs;
  std::size_t all = 0;
};
struct FewestGpus {
  int count = 0;
};
struct UnmeasuredRecipe {};
struct OneOfSeveralRuns {
  double runs = 1;
};
struct UncheckedRollouts {};
struct GuessedCompletions {
  double cap = 0;
};
struct AsyncIsFaster {
  Plan plan;
};
struct Tie {
  std::size_t plans = 0;
  double margin = 0;
  std::optional<Plan> cheapest;  // of them, where it costs clearly less than the pick
};
struct CapHoldsBack {
  int cap = 0;
  Plan beyond;
};

struct BatchHoldsBack {
  int batch = 0;
  int larger = 0;
  Plan beyond;
};
// The tokens are the most that the budget buys, but take long.
struct SoonerForLess {
  Tokens tokens;
  Plan plan;
};
struct UnmeasuredServing {
  std::string_view gpu;
};
struct WidenedWeights {
  std::string_view gpu;
  Format format{};
};
struct EvenArrivals {};
struct HoldsPartitions {
  int count = 0;
  std::string_view partition;
};

}  // namespace caveat

using Caveat =
    std::variant<caveat::DerivedSpotPrice, caveat::StalePrice, caveat::RetiredInstance, caveat::DoubtfulPrice,
                 caveat::NeedsPort, caveat::OtherTrainer, caveat::NotNative, caveat::TowersLeftOut,
                 caveat::ThinEvidence, caveat::UnmeasuredArchitecture, caveat::PastContext, caveat::IdleGpus,
                 caveat::MinimumTerm, caveat::WholeDays, caveat::Commitment, caveat::NeedsCheckpoints,
                 caveat::UnpricedItems, caveat::Calibrated, caveat::FewestGpus, caveat::UnmeasuredRecipe,
                 caveat::OneOfSeveralRuns, caveat::UncheckedRollouts, caveat::GuessedCompletions,
                 caveat::AsyncIsFaster, caveat::Tie, caveat::CapHoldsBack, caveat::BatchHoldsBack,
                 caveat::SoonerForLess, caveat::UnmeasuredServing, caveat::WidenedWeights,
                 caveat::EvenArrivals, caveat::HoldsPartitions>;
using Caveats = std::vector<Caveat>;

void add_price_caveats(Caveats& caveats, const Machine& machine, std::chrono::sys_days today);
// Those that bear on speed and memory.
void add_job_caveats(Caveats& caveats, const Job& job, const Plan& plan);
// All that bear on a training plan.
void add_plan_caveats(Caveats& caveats, const Inquiry& inquiry, const Plan& plan, const Outlook& outlook);
Caveats hosting_caveats(const Service& service, const Machine& machine, std::chrono::sys_days today);

}  // namespace gpucost
