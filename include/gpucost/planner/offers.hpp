#pragma once

#include <optional>
#include <vector>

#include "gpucost/planner/hardware_choice.hpp"
#include "gpucost/planner/refusal.hpp"

namespace gpucost {

// Picks an instance's offer. It borrows the catalog and the terms.
class OfferFilter {
 public:
  OfferFilter(const Catalog& catalog, const PriceTerms& terms, bool seller_is_named);

  // Doubtful offers are spot quotes that are stale or implausibly low, and list prices of instances that
  // are sold only as spot.
  [[nodiscard]] std::optional<Offer> offer_for(const Instance& instance, bool even_doubtful) const;

  [[nodiscard]] std::optional<Offer> offer_for_cpu(std::string_view instance) const;

 private:
  void weigh(Offer offer, std::optional<Offer>& best) const;
  [[nodiscard]] const std::vector<Offer>& offers_of(const Instance& instance) const;
  [[nodiscard]] bool in_region(const Offer& offer) const;

  const Catalog& catalog_;
  const PriceTerms& terms_;
  std::vector<std::string_view> region_starts_;  // so that eastus does not take in eastus2

  bool seller_is_named_;
};

// The offer for a spot machine's instance on demand, in the same region. A dearest one may be doubtful.
std::optional<Offer> on_demand_offer(const Catalog& catalog, const HardwareChoice& choice,
                                     const Machine& machine, PriceChoice which);

// The first region in which nothing has a price, which is more likely a slip than a fact.
std::optional<refusal::UnknownRegion> unknown_region(const Catalog& catalog,
                                                     const std::vector<std::string>& regions);

bool is_doubtful(const Catalog& catalog, const Instance& instance, const Offer& offer);

}  // namespace gpucost
