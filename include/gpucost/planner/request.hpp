#pragma once

#include <algorithm>
#include <limits>

#include "gpucost/planner/billing/bill.hpp"
#include "gpucost/planner/hardware_choice.hpp"
#include "gpucost/planner/tables.hpp"

namespace gpucost {

inline constexpr Seconds forever = std::numeric_limits<double>::infinity() * second;

struct Goal {
  std::optional<Dollars> budget;
  std::optional<Seconds> deadline;
  double confidence = 0.9;
  Price hour_value;  // of waiting, which decides where there is no budget or deadline
  std::optional<Seconds>
      longest;  // that the platform lets a job run; unlike a deadline, it only rules plans out

  [[nodiscard]] Seconds time_allowed() const {
    return std::min(deadline.value_or(forever), longest.value_or(forever));
  }
  [[nodiscard]] Goal at_any_cost() const { return {.deadline = deadline, .longest = longest}; }
};

// With no deadline, a plan should end within this.
inline constexpr Seconds patience = 30 * day;

// A global batch that is our own default may be raised until the GPUs can share it.
enum class BatchOrigin : std::uint8_t { given, ours, raised };

// How often a job runs, and in how many rounds one after another.
struct Repeats {
  double runs = 1;
  double rounds = 1;
};

// A question about one training job.
struct Request {
  TableChoice tables;
  Job job;
  BatchOrigin batch = BatchOrigin::given;
  HardwareChoice hardware;
  std::optional<int> max_gpus;
  Goal goal;
  BillingOptions billing;
  Repeats repeats;    // only on named hardware; a search is for one run
  Repeats shared_by;  // where a search has one run's part of their budget and deadline
  bool exhaustive = false;
  bool may_add_gpus = false;  // its files give no count, so it runs on the fewest that it fits on
  bool batch_is_per_gpu = false;
};

// A request that is being worked on.
struct Inquiry : Request {
  Grounds grounds;
  std::vector<Machine> machines;  // that can run the job; never none
};

OrRefused<Inquiry> open_inquiry(Request request, const Grounds& grounds);

// If the global batch is ours, rounds it up until these GPUs can share it, and says whether it did.
bool raise_own_batch(Request& request, int gpus);

}  // namespace gpucost
