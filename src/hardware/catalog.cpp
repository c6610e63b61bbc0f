#include "gpucost/hardware/catalog.hpp"

#include <set>

#include "gpucost/hardware/built_in.hpp"
#include "tables/clouds.hpp"
#include "tables/cpu_prices.hpp"
#include "tables/instances.hpp"
#include "tables/prices.hpp"

namespace gpucost {
namespace {

constexpr auto cloud_table = typed_table(tables::clouds, [](const tables::CloudsRow& row) {
  // Where the rule is not known, by the minute: the coarsest of the known ones.
  return Cloud{.name = row.cloud,
               .only_when_named = row.only_when_named,
               .billing_minimum = with_unit(row.minimum_s, second).value_or(minute),
               .billing_step = with_unit(row.step_s, second).value_or(minute),
               .disk = with_unit(row.disk_usd_per_gb_month, usd / GB / month),
               .storage = with_unit(row.storage_usd_per_gb_month, usd / GB / month)};
});

template <class Number>
constexpr Link link_of(std::optional<std::size_t> fabric, std::optional<Number> speed, Bytes unit) {
  return fabric && speed ? Link{&built_in::fabrics[*fabric], *speed * unit / second} : Link{};
}

constexpr auto instance_table = typed_table(tables::instances, [](const tables::InstancesRow& row) {
  return Instance{.name = row.instance,
                  .cloud = &cloud_table[row.cloud],
                  .accelerator = &built_in::accelerators[row.accelerator],
                  .gpu_share = std::min(1.0, row.gpus),
                  .topology = {.gpus_per_node = std::max(1, static_cast<int>(row.gpus)),
                               .inside = link_of(row.link, row.link_gb_s, GB),
                               .network = link_of(row.network, row.network_gbit_s, Gbit),
                               .domain_gpus = row.domain_gpus.value_or(0)},
                  .host_memory = with_unit(row.host_memory_gib, GiB),
                  .local_disk = with_unit(row.local_disk_gb, GB),
                  .limits = {.min_nodes = row.min_nodes,
                             .max_nodes = row.max_nodes,
                             .node_step = row.node_step,
                             .min_term = row.min_term_hours * hour},
                  .spot_only = row.spot_only,
                  .retired = row.retired,
                  .resells = row.resells ? tables::instances[*row.resells].instance : "",
                  .markup = row.markup.value_or(1)};
});

static_assert(std::ranges::is_sorted(tables::prices, {}, &tables::PricesRow::instance),
              "prices.csv must be sorted by instance, as `prices import` writes it");

std::vector<Offer> built_in_offers(std::string_view instance, Pricing pricing) {
  std::vector<Offer> offers;
  for (const auto& row :
       std::ranges::equal_range(tables::prices, instance, {}, &tables::PricesRow::instance)) {
    if (row.pricing == name_of(pricing))
      offers.push_back({row.region, pricing, row.usd_per_hour * usd / hour, row.date, row.source});
  }
  return offers;
}

template <class Row, std::size_t Size>
std::vector<const Row*> addresses(const std::array<Row, Size>& built_in, const std::deque<Row>& added) {
  std::vector<const Row*> pointers;
  pointers.reserve(Size + added.size());
  for (const Row& row : built_in) pointers.push_back(&row);
  for (const Row& row : added) pointers.push_back(&row);
  return pointers;
}

void replace_or_add(std::vector<Offer>& offers, Offer offer) {
  const bool everywhere = offer.region.empty();
  if (everywhere) offer.region = every_region;
  bool replaced = false;
  for (Offer& listed : offers) {
    if (!everywhere && !same_name(listed.region, offer.region)) continue;
    offer.region = listed.region;
    listed = offer;
    replaced = true;
  }
  if (!replaced) offers.push_back(offer);
}

}  // namespace

Hardware Instance::hardware() const {
  return {share_of(*accelerator, gpu_share, gpu_share, gpu_share * accelerator->memory), topology};
}

std::vector<const Instance*> Catalog::instances() const {
  return addresses(instance_table, private_instances_);
}
std::vector<const Cloud*> Catalog::clouds() const { return addresses(cloud_table, private_clouds_); }

const Instance* Catalog::find(std::string_view name) const {
  for (const Instance& known : instance_table) {
    if (known.name.size() == name.size() && same_name(known.name, name)) return &known;
  }
  const auto added = by_name_.find(lowercase(name));
  return added != by_name_.end() ? added->second : nullptr;
}

std::vector<std::string_view> Catalog::regions() const {
  std::set<std::string_view> regions = added_regions_;
  for (const auto& row : tables::prices) regions.insert(row.region);
  return {regions.begin(), regions.end()};
}

bool Catalog::has_region(std::string_view name) const {
  const auto is_it = [name](std::string_view region) { return same_name(region, name); };
  return std::ranges::any_of(tables::prices, is_it, &tables::PricesRow::region) ||
         std::ranges::any_of(added_regions_, is_it);
}

// SageMaker lists few regions and no spot prices, so the rest follow EC2's. A rate that the user has
// negotiated for EC2 says nothing of SageMaker's.
const std::vector<Offer>& Catalog::offers(const Instance& instance, Pricing pricing) const {
  const auto [entry, is_new] = merged_offers_.try_emplace({&instance, pricing});
  if (is_new) entry->second = merge_offers(instance, pricing);
  return entry->second;
}

std::vector<Offer> Catalog::merge_offers(const Instance& instance, Pricing pricing) const {
  std::vector<Offer> offers = built_in_offers(instance.name, pricing);
  if (!instance.resells.empty() && (pricing == Pricing::on_demand || pricing == Pricing::spot)) {
    std::vector<Offer> resold = built_in_offers(instance.resells, pricing);
    if (!added_offers_.empty()) overlay(resold, *find(instance.resells), pricing, false);
    for (Offer& offer : resold) {
      if (std::ranges::find(offers, offer.region, &Offer::region) != offers.end()) continue;
      offer.price *= instance.markup;
      offer.derived = true;
      offers.push_back(offer);
    }
  }
  overlay(offers, instance, pricing, true);
  return offers;
}

bool is_cpu_instance(std::string_view name) {
  const std::string type = lowercase(name);
  const std::string_view family = std::string_view(type).substr(type.starts_with("ml.") ? 3 : 0);
  return family.size() > 2 && contains("tmcrixz", family.substr(0, 1)) &&
         contains("0123456789", family.substr(1, 1)) && contains(family, ".");
}

std::vector<Offer> Catalog::cpu_offers(std::string_view instance) const {
  std::vector<Offer> offers;
  for (const auto& row : tables::cpu_prices) {
    if (same_name(row.instance, instance))
      offers.push_back({row.region, Pricing::on_demand, row.usd_per_hour * usd / hour, row.date, row.source});
  }
  if (const auto added = added_cpu_offers_.find(lowercase(instance)); added != added_cpu_offers_.end()) {
    if (added->second.front().region.empty()) offers.clear();
    for (const Offer& offer : added->second) replace_or_add(offers, offer);
  }
  return offers;
}

void Catalog::add_cpu_offer(std::string_view instance, Offer offer) {
  for (std::string_view* text : {&offer.region, &offer.date, &offer.source}) *text = keep(*text);
  std::vector<Offer>& offers = added_cpu_offers_[lowercase(instance)];
  offers.insert(offer.region.empty() ? offers.begin() : offers.end(), offer);
}

const Cloud& Catalog::add_cloud(std::string_view name) {
  return private_clouds_.emplace_back(Cloud{.name = keep(name), .billing_step = second});
}

const Instance& Catalog::add_instance(Instance instance) {
  instance.name = keep(instance.name);
  return *(by_name_[lowercase(instance.name)] = &private_instances_.emplace_back(instance));
}

void Catalog::add_offer(const Instance& instance, Offer offer) {
  merged_offers_.clear();
  for (std::string_view* text : {&offer.region, &offer.date, &offer.source}) *text = keep(*text);
  added_regions_.insert(offer.region.empty() ? every_region : offer.region);
  added_offers_[&instance].push_back(offer);
}

void Catalog::overlay(std::vector<Offer>& offers, const Instance& instance, Pricing pricing,
                      bool with_negotiated) const {
  const auto added = added_offers_.find(&instance);
  if (added == added_offers_.end()) return;
  for (const bool regional : {false, true}) {
    for (const Offer& offer : added->second) {
      if (offer.pricing == pricing && offer.region.empty() != regional &&
          (with_negotiated || !offer.from_user))
        replace_or_add(offers, offer);
    }
  }
}

}  // namespace gpucost
