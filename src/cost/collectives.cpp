#include "gpucost/cost/collectives.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gpucost {
namespace {

constexpr Bandwidth not_crossed = std::numeric_limits<double>::infinity() * byte / second;

Bandwidth inside_bandwidth(const Topology& topology, double neighbours, const Constants& k) {
  const Fabric& fabric = *topology.inside.fabric;
  double share = k[fabric.efficiency];
  if (fabric.full_mesh) share *= std::min(1.0, (neighbours - 1) / std::max(1, topology.gpus_per_node - 1));
  if (fabric.efficiency == Constant::link_pcie && neighbours > 4) share *= k[Constant::link_pcie_wide];
  if (neighbours == 2 && !fabric.full_mesh) share *= k[Constant::link_pair];
  return share * topology.inside.one_way;
}

}  // namespace

Route::Route(const Topology& topology, Group group, const Constants& k)
    : size_(group.size),
      neighbours_(std::clamp(topology.domain() / group.stride, 1, group.size)),
      nodes_(std::ceil(size_ / neighbours_)),
      inside_(not_crossed),
      network_(not_crossed),
      all_to_all_efficiency_(k[Constant::link_all_to_all]) {
  if (neighbours_ > 1) {
    inside_ = inside_bandwidth(topology, neighbours_, k);
    inside_hop_ = k[topology.inside.fabric->latency] * microsecond;
  }
  // With no network, the cluster is one domain, and a group that seems to leave it has merely wrapped around.
  if (nodes_ > 1 && topology.network.fabric != nullptr) {
    network_ = k[topology.network.fabric->efficiency] * topology.network.one_way / topology.gpus_per_node;
    network_hop_ = k[topology.network.fabric->latency] * microsecond;
  }
}

// A ring of size - 1 steps. The members in a node each start a ring of their own, so between them they
// use all their network shares.
Seconds Route::all_gather(Bytes bytes, double calls) const {
  const Seconds latency = (size_ - nodes_) * inside_hop_ + (nodes_ - 1) * network_hop_;
  return calls * latency + (size_ - 1) / size_ * bytes / std::min(inside_, neighbours_ * network_);
}

// A reduce-scatter and an all-gather, with the latency of a tree between nodes.
Seconds Route::all_reduce(Bytes bytes, double calls) const {
  const Seconds latency =
      (neighbours_ - 1) * inside_hop_ + (nodes_ > 1 ? std::log2(nodes_) : 0) * network_hop_;
  return 2 * (calls * latency + all_gather(bytes, 0));
}

// At best each node first adds up its own members' parts, at no cost.
Seconds Route::least_all_reduce(Bytes bytes) const {
  return nodes_ > 1 ? 2 * (nodes_ - 1) / nodes_ * bytes / (neighbours_ * network_) : Seconds{};
}

Seconds Route::all_to_all(Bytes bytes, double calls, double copies) const {
  const Seconds latency = (neighbours_ - 1) * inside_hop_ + (nodes_ - 1) * network_hop_;
  const Seconds inside = (neighbours_ - 1) / size_ * bytes / inside_;
  const double nodes_reached = nodes_ > 1 ? (nodes_ - 1) * (1 - std::pow(1 - 1 / nodes_, copies)) : 0;
  const Seconds between = nodes_reached / copies * bytes / network_;
  // Kernels that merge the copies also keep the network full.
  return calls * latency + std::max(inside, between / (copies > 1 ? 1 : all_to_all_efficiency_));
}

Seconds Route::send(Bytes bytes, double calls) const {
  return calls * std::max(inside_hop_, network_hop_) + bytes / std::min(inside_, network_);
}

}  // namespace gpucost
