#pragma once

#include "gpucost/cost/work.hpp"

namespace gpucost {

// The communication inside the layers that compute does not hide.
struct LayerTraffic {
  Seconds tensor;
  Seconds context;
  Seconds expert;
  double calls = 0;
};

// One micro-batch forward and back through all the layers. Of a layout, only its slice and its
// recomputation matter, so many layouts share one.
struct LayerPass {
  Work kernels;  // with any that run again
  LayerTraffic traffic;

  [[nodiscard]] Seconds total() const {
    return kernels.total() + traffic.tensor + traffic.context + traffic.expert;
  }
};

LayerPass layer_pass(const Setup& setup, const Topology& topology, const Layout& layout,
                     const MicroBatchWork& work);

// What is left of `traffic` when `share` of it hides under up to `compute`.
inline Seconds exposed(Seconds traffic, Seconds compute, double share) {
  const Seconds hideable = traffic + compute - concurrently(traffic, compute);
  return traffic - share * hideable;
}

}  // namespace gpucost
