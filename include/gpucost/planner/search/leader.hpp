#pragma once

#include "gpucost/planner/search/frontier.hpp"

namespace gpucost {

// The best plan for a goal, among those of one cloud, of one GPU or of all.
class Leader {
 public:
  enum class Standing : std::uint8_t { qualifies, over_budget, too_slow, no_fit };

  // One that `keeps_a_miss` has, until a plan meets the goal, the cheapest that is in time, or else the
  // fastest.
  Leader(const Goal& goal, bool keeps_a_miss) : goal_(goal), keeps_a_miss_(keeps_a_miss) {}

  void add(const Plan& plan);
  [[nodiscard]] const std::optional<Plan>& plan() const { return plan_; }
  [[nodiscard]] Standing standing() const { return plan_ ? standing_ : Standing::no_fit; }

  // The training time beyond which a plan is sure not to lead.
  [[nodiscard]] Seconds longest_useful_training(const TrainingLimits& limits) const;

 private:
  [[nodiscard]] bool is_ahead(const Plan& plan, const Plan& leader) const;

  Goal goal_;
  bool keeps_a_miss_;
  std::optional<Plan> plan_;
  Standing standing_ = Standing::too_slow;
};

}  // namespace gpucost
