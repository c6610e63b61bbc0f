#pragma once

#include <optional>

#include "gpucost/core/breakdown.hpp"
#include "gpucost/evidence/uncertainty.hpp"
#include "gpucost/hardware/catalog.hpp"
#include "gpucost/planner/billing/interruptions.hpp"
#include "gpucost/planner/billing/shortfalls.hpp"

namespace gpucost {

// The user's own figures, where they replace ours.
struct BillingOptions {
  std::optional<Seconds> startup;
  std::optional<Seconds> time_between_reclaims;  // of one spot node
  std::optional<Bytes> disk;                     // on each node
  std::optional<double> evaluation_share;        // of the time spent training
  std::optional<double> idle_share;              // of the time spent working
};

// What is rented, and on what terms.
struct Rental {
  const Cloud* cloud = nullptr;  // none for the user's own hardware
  Pricing pricing{};
  Price price;  // of all nodes
  int nodes = 1;
  int gpus = 1;
  Seconds min_term;
};

enum class Period : std::uint8_t {
  startup,
  training,        // at the plan's steady speed
  untuned_layout,  // what the layout that a team really runs adds to the best one
  optimism,        // by which the best of many estimates is flattered
  evaluation,
  checkpoints,
  interruptions,
  idle,  // until somebody notices that the run has stopped, and mends it
  upload
};
constexpr auto names_of(Period /*unused*/) {
  return std::to_array<std::string_view>({"startup", "training", "untuned_layout", "optimism", "evaluation",
                                          "checkpoints", "interruptions", "idle", "upload"});
}
using Timeline = Breakdown<Period, Seconds>;

// What has to be fetched, compiled and saved around a workload.
struct Payload {
  double parameters = 0;
  double trained_parameters = 0;
  Compilation compilation{};
};

Payload payload_of(const Workload& workload);

// Everything around the training loop, for one job on one rental.
class Bill {
 public:
  Bill(const Payload& payload, const Rental& rental, const BillingOptions& options, Openness openness = {},
       const Shortfalls& shortfalls = fitted_shortfalls());

  [[nodiscard]] const Rental& rental() const { return rental_; }
  [[nodiscard]] const Hazard& hazard() const { return hazard_; }
  [[nodiscard]] Seconds checkpoint_interval() const { return interval_; }
  [[nodiscard]] Seconds startup() const { return startup_; }
  [[nodiscard]] Seconds upload() const { return upload_; }

  // Disks on all nodes, and the latest checkpoint in object storage. Their price is not known on every cloud.
  [[nodiscard]] Bytes disk() const { return disk_; }
  [[nodiscard]] Bytes stored() const { return stored_; }
  [[nodiscard]] std::optional<Price> disk_price() const;
  [[nodiscard]] std::optional<Price> storage_price() const;

  [[nodiscard]] Timeline timeline(Seconds training) const;

  // The wall time that a share `quantile` of runs stay under, given every risk.
  [[nodiscard]] Seconds wall_time(Seconds training, Spread spread, double quantile) const;

  // Upper bound on the training that fits into this much time between start-up and upload.
  [[nodiscard]] Seconds most_training(Seconds time) const;

  [[nodiscard]] Dollars cost(Seconds wall_time) const;

  // The longest wall time that costs at most this; zero if even the minimum is dearer.
  [[nodiscard]] Seconds affordable_time(Dollars budget) const;

  // The benchmarks' spread of speed, as wide as it is for a team's own run.
  [[nodiscard]] Spread for_a_team(Spread spread) const { return spread.widened(trainer_spread_); }

 private:
  // A share of the time, and its 90th percentile over that.
  struct Overhead {
    double share = 0;
    double spread = 1;
  };

  [[nodiscard]] double idle_share(Seconds working) const;

  Rental rental_;
  Overhead layout_;
  double optimism_;
  double trainer_spread_;
  Overhead evaluation_;
  Overhead idle_;  // of a very long run
  Seconds idle_duration_;
  Seconds startup_;
  Seconds upload_;
  Hazard hazard_;
  Seconds interval_;
  double least_stretch_ = 1;  // by interruptions, of a run of at least one interval
  Bytes disk_;
  Bytes stored_;
};

// Rounded up to the cloud's step, its minimum, and the term or block that the hardware is sold by.
Seconds billed_time(const Rental& rental, Seconds wall_time);
// The rental and its disks for that long, whatever runs on them.
Dollars cost_of_holding(const Rental& rental, Bytes disk, Seconds wall_time);

// The quantile at which `wall_time` reaches the limit: the chance of staying within it.
double chance_within(const Bill& bill, Seconds training, Spread spread, Seconds limit);

}  // namespace gpucost
