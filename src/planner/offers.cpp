#include "gpucost/planner/offers.hpp"

#include <algorithm>
#include <tuple>

#include "gpucost/core/dates.hpp"
#include "gpucost/core/text.hpp"

namespace gpucost {
namespace {

bool begins_with(std::string_view name, std::string_view start) {
  return same_name(name.substr(0, start.size()), start);
}

// Against the catalog's date, not today's, so that the same command always gives the same plan.
bool is_doubtful_among(const std::vector<Offer>& on_demand, const Instance& instance, const Offer& offer) {
  constexpr double least_plausible_share = 1.0 / 8;
  if (offer.from_user) return false;
  if (offer.pricing != Pricing::spot) return instance.spot_only;
  auto usual = std::ranges::find(on_demand, offer.region, &Offer::region);
  if (usual == on_demand.end()) usual = std::ranges::min_element(on_demand, {}, &Offer::price);
  return is_stale(offer.date, catalog_date) ||
         (usual != on_demand.end() && offer.price < least_plausible_share * usual->price);
}

}  // namespace

bool is_doubtful(const Catalog& catalog, const Instance& instance, const Offer& offer) {
  return is_doubtful_among(catalog.offers(instance, Pricing::on_demand), instance, offer);
}

OfferFilter::OfferFilter(const Catalog& catalog, const PriceTerms& terms, bool seller_is_named)
    : catalog_(catalog), terms_(terms), seller_is_named_(seller_is_named) {
  std::ranges::remove_copy_if(terms.regions, std::back_inserter(region_starts_),
                              [&](std::string_view name) { return catalog.has_region(name); });
}

std::optional<Offer> on_demand_offer(const Catalog& catalog, const HardwareChoice& choice,
                                     const Machine& machine, PriceChoice which) {
  const PriceTerms terms{.regions = {std::string(machine.offer.value_or(Offer{}).region)},
                         .discount = choice.price.discount,
                         .choice = which};
  return OfferFilter(catalog, terms, choice.names_a_seller())
      .offer_for(*machine.instance, which == PriceChoice::dearest);
}

std::optional<refusal::UnknownRegion> unknown_region(const Catalog& catalog,
                                                     const std::vector<std::string>& regions) {
  auto known = catalog.regions();
  for (const std::string& region : regions) {
    if (std::ranges::none_of(known, [&](std::string_view name) { return begins_with(name, region); }))
      return refusal::UnknownRegion{.region = region, .known = std::move(known)};
  }
  return std::nullopt;
}

// Some hardware is sold only in prepaid blocks.
const std::vector<Offer>& OfferFilter::offers_of(const Instance& instance) const {
  const auto& offers = catalog_.offers(instance, terms_.pricing);
  if (offers.empty() && terms_.pricing == Pricing::on_demand)
    return catalog_.offers(instance, Pricing::capacity_block);
  return offers;
}

// A cloud with one price everywhere has it in whatever region the user knows it to have.
bool OfferFilter::in_region(const Offer& offer) const {
  if (terms_.regions.empty() || (seller_is_named_ && offer.region == every_region)) return true;
  return std::ranges::any_of(terms_.regions,
                             [&](std::string_view region) { return same_name(offer.region, region); }) ||
         std::ranges::any_of(region_starts_,
                             [&](std::string_view start) { return begins_with(offer.region, start); });
}

std::optional<Offer> OfferFilter::offer_for(const Instance& instance, bool even_doubtful) const {
  const auto& on_demand = catalog_.offers(instance, Pricing::on_demand);
  std::optional<Offer> best;
  for (const Offer& offer : offers_of(instance)) {
    if (in_region(offer) && (even_doubtful || !is_doubtful_among(on_demand, instance, offer)))
      weigh(offer, best);
  }
  return best;
}

std::optional<Offer> OfferFilter::offer_for_cpu(std::string_view instance) const {
  std::optional<Offer> best;
  for (const Offer& offer : catalog_.cpu_offers(instance)) {
    if (in_region(offer)) weigh(offer, best);
  }
  return best;
}

// Of equal prices, a listed one beats a derived one and a newer one an older.
void OfferFilter::weigh(Offer offer, std::optional<Offer>& best) const {
  const auto rank = [this](const Offer& each) {
    return std::tuple(terms_.choice == PriceChoice::dearest ? each.price : -1 * each.price, !each.derived,
                      each.date);
  };
  if (!offer.from_user) offer.price *= 1 - terms_.discount;
  if (!best || rank(offer) > rank(*best)) best = offer;
}

}  // namespace gpucost
