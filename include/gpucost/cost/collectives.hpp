#pragma once

#include "gpucost/cost/constants.hpp"
#include "gpucost/hardware/hardware.hpp"

namespace gpucost {

// `size` ranks, `stride` apart. All such groups talk at once, and share each node's network.
struct Group {
  int size = 1;
  int stride = 1;
};

// The links that a group really crosses, and the time of collectives over them. Each formula is a latency
// term plus a bandwidth term, for `calls` collectives that carry
// `bytes` between them.
class Route {
 public:
  Route(const Topology& topology, Group group, const Constants& k);

  [[nodiscard]] bool crosses_nodes() const { return nodes_ > 1; }

  // `bytes` is the gathered size. A reduce-scatter costs the same.
  [[nodiscard]] Seconds all_gather(Bytes bytes, double calls) const;
  [[nodiscard]] Seconds all_reduce(Bytes bytes, double calls) const;

  // Lower bound on a sum that every rank gets, however the group is divided for it.
  [[nodiscard]] Seconds least_all_reduce(Bytes bytes) const;

  // `bytes` is what each rank starts with: `copies` of each item, of which those bound for one node cross to
  // it as one.
  [[nodiscard]] Seconds all_to_all(Bytes bytes, double calls, double copies) const;

  // To the next rank, over the slowest hop.
  [[nodiscard]] Seconds send(Bytes bytes, double calls) const;

 private:
  double size_;
  double neighbours_;  // members that share the inside link, this rank included
  double nodes_;
  Bandwidth inside_;
  Bandwidth network_;  // one GPU's share
  Seconds inside_hop_;
  Seconds network_hop_;
  double all_to_all_efficiency_;
};

}  // namespace gpucost
