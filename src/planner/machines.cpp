#include "gpucost/planner/machines.hpp"

#include <algorithm>

#include "gpucost/core/prefer.hpp"
#include "gpucost/planner/offers.hpp"

namespace gpucost {
namespace {

template <class Row>
bool allows(const std::vector<const Row*>& wanted, const Row* row) {
  return wanted.empty() || std::ranges::find(wanted, row) != wanted.end();
}

bool has_offer(const Machine& machine) { return machine.offer.has_value(); }

// An H100 with more than 80 GB is another part, with slower memory and a lower power limit.
const Accelerator& part_with(const Accelerator& named, std::optional<Bytes> memory) {
  constexpr double tolerance = 0.03;
  const auto other = std::ranges::find_if(accelerators(), [&](const Accelerator& each) {
    return memory && each.name.starts_with(named.name) && each.name.ends_with("GB") &&
           std::abs(*memory / each.memory - 1) < tolerance;
  });
  return other != accelerators().end() ? *other : named;
}

Machine own_machine(const OwnCluster& own, const Accelerator& named) {
  const Accelerator& accelerator = part_with(named, own.gpu_memory);
  Machine machine{.hardware = {accelerator, accelerator.usual}};
  machine.hardware.accelerator.memory = own.gpu_memory.value_or(accelerator.memory);
  Topology& topology = machine.hardware.topology;
  topology.gpus_per_node = own.gpus_per_node.value_or(topology.gpus_per_node);
  if (own.network || topology.network.fabric == nullptr)
    topology.network = network_of(own.network.value_or(assumed_network));
  return machine;
}

bool allows_vendor(const HardwareChoice& choice, const Accelerator& accelerator) {
  const Vendor wanted = choice.vendor.value_or(Vendor::any);
  return wanted == Vendor::any || wanted == accelerator.vendor();
}

// A scheduler knows a chip's cards by one name, and takes whichever comes in the size that is asked for.
bool allows_card(const HardwareChoice& choice, const Accelerator* card) {
  const auto is_form_of = [card](const Accelerator* named) {
    if (!card->name.starts_with(named->name)) return false;
    const std::string_view form = card->name.substr(named->name.size());
    return form == "-PCIe" || form == "-NVL";
  };
  return allows(choice.accelerators, card) ||
         (choice.gpus_per_worker && std::ranges::any_of(choice.accelerators, is_form_of));
}

// Of the instances that can hold a worker, the smallest.
void keep_sized_for_workers(std::vector<const Instance*>& instances, const HardwareChoice& choice,
                            int worker) {
  const auto size = [](const Instance* each) { return each->topology.gpus_per_node; };
  prefer(instances, [&](const Instance* each) { return size(each) >= worker; });
  if (choice.nodes && !instances.empty()) {
    prefer(instances,
           [&](const Instance* each) { return each->limits.max_nodes.value_or(most_gpus) >= choice.nodes; });
    const int smallest = size(*std::ranges::min_element(instances, {}, size));
    prefer(instances, [&](const Instance* each) { return size(each) == smallest; });
  }
  prefer(instances, [&](const Instance* each) { return allows(choice.accelerators, each->accelerator); });
}

// Leaves each machine the GPUs that the job's workers can use. With too few for one, it stays as it is.
void fit_workers(std::vector<Machine>& machines, const HardwareChoice& choice) {
  if (!choice.gpus_per_worker) return;
  const int worker = *choice.gpus_per_worker;
  for (Machine& machine : machines) {
    int& usable = machine.hardware.topology.gpus_per_node;
    const int nodes = choice.nodes.value_or(0);
    if (machine.instance == nullptr) {
      // The user's own GPUs cost only while a worker holds them.
      if (nodes == 0) continue;
      if (machine.offer) machine.offer->price *= 1.0 * worker / usable;
      usable = worker;
    }
    if (usable < worker) continue;
    usable = nodes > 0 ? std::min(usable, (choice.gpus.value_or(nodes * worker) + nodes - 1) / nodes)
                       : usable / worker * worker;
  }
}

// Retired instances and marketplace hosts count only when named. Naming a GPU that only they have will do.
std::vector<Machine> rented_machines(const Catalog& catalog, const HardwareChoice& choice) {
  auto all = catalog.instances();
  if (!choice.accelerators.empty())
    std::erase_if(all, [&](const Instance* each) { return !allows_card(choice, each->accelerator); });
  std::erase_if(all, [&](const Instance* each) {
    return (each->cloud->only_when_named && !choice.names_a_seller()) ||
           !allows(choice.clouds, each->cloud) || !allows(choice.instances, each) ||
           !allows_vendor(choice, *each->accelerator);
  });
  if (choice.instances.empty()) {
    prefer(all, [](const Instance* each) { return !each->retired; });
    if (choice.gpus_per_worker) keep_sized_for_workers(all, choice, *choice.gpus_per_worker);
  }
  std::vector<Machine> machines;
  machines.reserve(all.size());
  for (const Instance* instance : all)
    machines.push_back({.instance = instance, .hardware = instance->hardware()});
  return machines;
}

// A GPU that no cloud sells is taken to be the user's own.
OrRefused<std::vector<Machine>> whole_machines(const Catalog& catalog, const HardwareChoice& choice) {
  std::vector<Machine> machines = choice.is_own() ? std::vector<Machine>{} : rented_machines(catalog, choice);
  if (!machines.empty()) return machines;
  if (choice.names_a_place()) return Refused{refusal::NothingMatches{}};
  for (const Accelerator* accelerator : choice.accelerators) {
    if (allows_vendor(choice, *accelerator)) machines.push_back(own_machine(choice.own, *accelerator));
  }
  if (machines.empty()) return Refused{refusal::NothingMatches{}};
  return machines;
}

// Keeps the machines that can be cut that way, each as one partition.
OrRefused<std::vector<Machine>> partitioned(std::vector<Machine> machines, const HardwareChoice& choice) {
  if (!choice.partition) return machines;
  const std::string_view first = machines.front().hardware.accelerator.name;
  for (Machine& machine : machines) {
    const Partition* profile = find_partition(machine.hardware.accelerator.name, *choice.partition);
    if (profile != nullptr && machine.has_whole_gpus()) machine = machine.partitioned(*profile);
  }
  std::erase_if(machines, [](const Machine& machine) { return machine.partition == nullptr; });
  if (machines.empty())
    return Refused{refusal::NoSuchPartition{.gpu = first, .partition = *choice.partition}};
  return machines;
}

// Doubtful offers count towards the cheapest only where there are no others.
void add_offers(std::vector<Machine>& machines, const Catalog& catalog, const HardwareChoice& choice) {
  if (const auto rate = choice.price.own_rate) {
    for (Machine& machine : machines)
      machine.offer = Offer{.price = machine.gpus_per_node() * *rate, .from_user = true};
    return;
  }
  if (machines.front().instance == nullptr) return;
  const OfferFilter filter(catalog, choice.price, choice.names_a_seller());
  for (const bool even_doubtful : {choice.price.choice == PriceChoice::dearest, true}) {
    for (Machine& machine : machines) machine.offer = filter.offer_for(*machine.instance, even_doubtful);
    if (std::ranges::any_of(machines, has_offer)) break;
  }
}

// One region with no price shows as unpriced hardware, but among several it would pass unnoticed.
bool regions_are_in_doubt(const std::vector<Machine>& machines, const PriceTerms& terms) {
  const auto is_everywhere = [](const Machine& machine) {
    return machine.offer && machine.offer->region == every_region;
  };
  return !terms.regions.empty() && (std::ranges::none_of(machines, has_offer) || terms.regions.size() > 1) &&
         std::ranges::none_of(machines, is_everywhere);
}

}  // namespace

OrRefused<std::vector<Machine>> matching_machines(const Catalog& catalog, const HardwareChoice& choice) {
  auto machines = whole_machines(catalog, choice);
  if (!machines) return machines;
  fit_workers(*machines, choice);
  return partitioned(std::move(*machines), choice);
}

OrRefused<std::vector<Machine>> select_machines(const Catalog& catalog, const HardwareChoice& choice) {
  auto machines = whole_machines(catalog, choice);
  if (!machines) return machines;
  add_offers(*machines, catalog, choice);
  fit_workers(*machines, choice);
  if (regions_are_in_doubt(*machines, choice.price)) {
    if (auto unknown = unknown_region(catalog, choice.price.regions)) return Refused{std::move(*unknown)};
  }
  return partitioned(std::move(*machines), choice);
}

void keep_priced(std::vector<Machine>& machines) { prefer(machines, has_offer); }

}  // namespace gpucost
