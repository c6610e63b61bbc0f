#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpucost/hardware/hardware.hpp"
#include "gpucost/hardware/pricing.hpp"

namespace gpucost {

inline constexpr std::chrono::sys_days catalog_date = std::chrono::year(2027) / 1 / 2;

struct Cloud {
  std::string_view name;
  bool only_when_named = false;
  Seconds billing_minimum;
  Seconds billing_step;
  std::optional<StoragePrice> disk;
  std::optional<StoragePrice> storage;
};

// How an instance is really sold.
struct PurchaseLimits {
  int min_nodes = 1;
  std::optional<int> max_nodes;
  int node_step = 1;
  Seconds min_term;

  bool operator==(const PurchaseLimits&) const = default;

  // How many must be paid for to use `nodes`.
  [[nodiscard]] int rented(int nodes) const {
    return std::max(min_nodes, (nodes + node_step - 1) / node_step * node_step);
  }
};

struct Instance {
  std::string_view name;
  const Cloud* cloud = nullptr;
  const Accelerator* accelerator = nullptr;
  double gpu_share = 1;  // below 1 for a slice of one GPU
  Topology topology;
  std::optional<Bytes> host_memory;
  std::optional<Bytes> local_disk;  // where it bounds the volume that can be asked for
  PurchaseLimits limits;
  bool spot_only = false;
  bool retired = false;
  std::string_view resells;  // the EC2 instance behind a SageMaker one
  double markup = 1;

  [[nodiscard]] Hardware hardware() const;
};

// One price for one whole instance. An instance with no known price has no offer.
struct Offer {
  std::string_view region;
  Pricing pricing{};
  Price price;
  std::string_view date;  // empty if the source gives none
  std::string_view source;
  bool derived = false;  // from the EC2 price, by SageMaker's usual markup
  bool from_user = false;
};

// Whether an EC2 or SageMaker instance type belongs to a family without accelerators. One that is merely
// missing from the catalog does not.
bool is_cpu_instance(std::string_view name);

// Instances and their prices: the built-in ones, and any that are added.
class Catalog {
 public:
  Catalog() = default;
  Catalog(const Catalog&) = delete;  // its members point into each other
  Catalog& operator=(const Catalog&) = delete;

  [[nodiscard]] std::vector<const Instance*> instances() const;
  [[nodiscard]] std::vector<const Cloud*> clouds() const;
  [[nodiscard]] std::vector<std::string_view> regions() const;
  [[nodiscard]] bool has_region(std::string_view name) const;
  [[nodiscard]] const Instance* find(std::string_view name) const;
  // Valid until an offer is added.
  [[nodiscard]] const std::vector<Offer>& offers(const Instance& instance, Pricing pricing) const;

  // On demand. An instance with no accelerator is known only by its name and its prices.
  [[nodiscard]] std::vector<Offer> cpu_offers(std::string_view instance) const;

  // Each of these keeps its own copy of any text that it is given.
  const Cloud& add_cloud(std::string_view name);
  const Instance& add_instance(Instance instance);
  // An offer with no region holds in every region, except those that are given one of their own.
  void add_offer(const Instance& instance, Offer offer);
  void add_cpu_offer(std::string_view instance, Offer offer);

 private:
  std::string_view keep(std::string_view text) { return *texts_.emplace(text).first; }
  [[nodiscard]] std::vector<Offer> merge_offers(const Instance& instance, Pricing pricing) const;
  void overlay(std::vector<Offer>& offers, const Instance& instance, Pricing pricing,
               bool with_negotiated) const;

  std::set<std::string, std::less<>> texts_;
  std::set<std::string_view> added_regions_;
  std::map<const Instance*, std::vector<Offer>> added_offers_;
  std::map<std::string, std::vector<Offer>> added_cpu_offers_;  // by name, in lower case
  mutable std::map<std::pair<const Instance*, Pricing>, std::vector<Offer>> merged_offers_;
  std::deque<Instance> private_instances_;
  std::deque<Cloud> private_clouds_;
  std::map<std::string, const Instance*> by_name_;  // the private ones, in lower case
};

}  // namespace gpucost
