#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "gpucost/core/parse.hpp"
#include "gpucost/core/problem.hpp"
#include "gpucost/core/text.hpp"
#include "gpucost/input/prices/quotes.hpp"

namespace gpucost {
namespace {

// What is sold, where and how.
using Item = std::tuple<std::string, std::string, Pricing>;

// The file has a row for each zone, and the cheapest can be a third of the rest. So the middle one counts.
struct ZonePrices {
  std::map<Item, std::vector<double>> of_instances;
  std::map<Item, std::vector<double>> of_gpus;  // GCP's, as "H100:8"
  std::map<std::string, bool> has_gpus;
};

std::optional<Price> middle(const std::map<Item, std::vector<double>>& prices, const Item& item) {
  const auto found = prices.find(item);
  if (found == prices.end()) return std::nullopt;
  std::vector<double> sorted = found->second;
  std::ranges::sort(sorted);
  return sorted[sorted.size() / 2] * usd / hour;
}

// Column order differs from cloud to cloud.
ZonePrices read_zones(const PriceList& list, const std::vector<std::string>& header) {
  constexpr int most_rows = 500'000;
  ZonePrices zones;
  int rows = 0;
  while (const auto cells = next_cells(list)) {
    if (++rows > most_rows)
      throw Problem(list.name, fmt::format("it has more than {} rows", most_rows),
                    "check that this is the right file");
    const auto cell = [&](std::string_view column) {
      const auto at = static_cast<std::size_t>(
          std::ranges::find_if(header, [&](const std::string& name) { return same_name(name, column); }) -
          header.begin());
      return at < std::min(header.size(), cells->size()) ? (*cells)[at] : "";
    };
    // AWS's Local Zones, such as use1-atl2-az1, are filed under their parent region.
    const std::string zone = cell("AvailabilityZone");
    if (contains(zone, "-az") && std::ranges::count(zone, '-') > 1) continue;
    const std::string instance = cell("InstanceType");
    const std::string gpus =
        fmt::format("{}:{}", cell("AcceleratorName"), parse_number(cell("AcceleratorCount")).value_or(0));
    zones.has_gpus[instance] = !cell("AcceleratorName").empty();
    for (const auto& [column, pricing] :
         {std::pair{"Price", Pricing::on_demand}, {"SpotPrice", Pricing::spot}}) {
      const auto price = parse_number(cell(column));
      if (price)
        (instance.empty() ? zones.of_gpus
                          : zones.of_instances)[{instance.empty() ? gpus : instance, cell("Region"), pricing}]
            .push_back(*price);
    }
  }
  return zones;
}

// RunPod's bare names are the PCIe cards, where ours are the SXM ones.
std::string catalog_name(const std::string& name) {
  if (!name.ends_with("_SECURE") && !name.ends_with("_COMMUNITY")) return name;
  if (contains(name, "-SXM_")) return replace_all(name, "-SXM_", "_");
  return replace_all(replace_all(name, "_A100-80GB_", "_A100-80GB-PCIe_"), "_H100_", "_H100-PCIe_");
}

std::string gcp_gpus_of(const Instance& instance) {
  if (instance.name.starts_with("tpu-")) return std::string(instance.name) + ":1";
  const std::string gpu =
      replace_all(replace_all(instance.accelerator->name, "A100-40GB", "A100"), "V100-16GB", "V100");
  return fmt::format("{}{}:{}", gpu, instance.name.starts_with("a3-mega") ? "-MEGA" : "",
                     instance.topology.gpus_per_node);
}

// For its newest GPUs the file often has a Dynamic Workload Scheduler rate in place of the on-demand one.
bool looks_like_scheduler_rate(const Catalog& catalog, const Instance& instance, Price price) {
  if (!contains("A100-80GB H100 H200 B200", instance.accelerator->name)) return false;
  const auto& known = catalog.offers(instance, Pricing::on_demand);
  return known.empty() || price < 0.75 * std::ranges::min(known, {}, &Offer::price).price;
}

// GCP prices a machine's GPUs and its host in separate rows.
void add_gcp_quotes(Quotes& quotes, const PriceList& list, const ZonePrices& zones) {
  for (const Instance* instance : list.catalog.instances()) {
    if (instance->cloud->name != "gcp" || instance->gpu_share < 1) continue;
    const std::string host(instance->name.substr(0, instance->name.find('+')));
    const std::string gpus = gcp_gpus_of(*instance);
    for (const auto& [item, prices] : zones.of_gpus) {
      const auto& [sold, region, pricing] = item;
      if (sold != gpus) continue;
      const auto host_price =
          host.starts_with("tpu-") ? Price{} : middle(zones.of_instances, {host, region, pricing});
      if (!host_price) continue;
      const Price price = *host_price + middle(zones.of_gpus, item).value_or(Price{});
      if (pricing == Pricing::on_demand && looks_like_scheduler_rate(list.catalog, *instance, price)) {
        quotes.skip(instance->name, region,
                    "its on-demand price looks like a Dynamic Workload Scheduler rate");
      } else {
        quotes.rows.push_back({"", std::string(instance->name), region, pricing, price, "", "skypilot"});
      }
    }
  }
}

// Some clouds repeat every instance in every region, at one price.
bool has_one_region(const Catalog& catalog, const Instance& instance) {
  const auto& offers = catalog.offers(instance, Pricing::on_demand);
  return !offers.empty() && offers.front().region == every_region;
}

}  // namespace

Quotes read_skypilot_list(const PriceList& list, const std::vector<std::string>& header) {
  ZonePrices zones = read_zones(list, header);
  Quotes quotes;
  if (!zones.of_gpus.empty()) {
    add_gcp_quotes(quotes, list, zones);
    return quotes;
  }
  std::map<Item, std::vector<double>> prices;
  for (const auto& [item, values] : zones.of_instances) {
    const auto& [name, region, pricing] = item;
    const Instance* instance = list.catalog.find(catalog_name(name));
    if (instance == nullptr && zones.has_gpus[name])
      quotes.skip(name, "", "its hardware is not in the catalog");
    if (instance == nullptr || contains(region, "-gov-")) continue;
    auto& all =
        prices[{std::string(instance->name),
                has_one_region(list.catalog, *instance) ? std::string(every_region) : region, pricing}];
    all.insert(all.end(), values.begin(), values.end());
  }
  for (const auto& [item, values] : prices) {
    const auto& [name, region, pricing] = item;
    quotes.rows.push_back(
        {"", name, region, pricing, middle(prices, item).value_or(Price{}), "", "skypilot"});
  }
  return quotes;
}

}  // namespace gpucost
