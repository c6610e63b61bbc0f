#pragma once

#include "gpucost/planner/search/leader.hpp"
#include "gpucost/planner/search/search.hpp"

namespace gpucost {

// What one kind of GPU has to offer.
struct GpuOption {
  using Standing = Leader::Standing;

  std::string_view gpu;
  Standing standing{};
  std::optional<Plan> plan;  // its best, or else its nearest to the goal
};
constexpr auto names_of(GpuOption::Standing /*unused*/) {
  return std::to_array<std::string_view>({"qualifies", "over_budget", "too_slow", "no_fit"});
}

// What stands beside the pick.
struct Alternatives {
  std::vector<Plan> best_of_each_cloud;  // that meet the goal, best first
  std::vector<GpuOption> by_gpu;         // best first
  std::vector<Plan> ties;                // too close to the pick to call
  std::optional<Plan> best_value;        // within the budget, where it is far cheaper than the pick
  std::optional<Plan> best_with_port;    // that meets the goal
  std::optional<Plan> best_on_nvidia;    // where the pick is not
};

// Well inside the error of the estimates that are being compared.
inline constexpr double tie_margin = 0.05;

Alternatives alternatives_in(const SearchResult& search, const Inquiry& inquiry);

}  // namespace gpucost
