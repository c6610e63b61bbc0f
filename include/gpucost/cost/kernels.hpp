#pragma once

#include "gpucost/cost/slice.hpp"

namespace gpucost {

// Device time by kind of kernel, and how many kernels the host has to launch.
struct Work {
  Seconds matmul;
  Seconds attention;
  Seconds elementwise;
  Seconds dequantize;
  Seconds stalls;  // in which it waits for the host
  double launches = 0;

  [[nodiscard]] Seconds total() const { return matmul + attention + elementwise + dequantize + stalls; }
  void add(const Work& other, double times) {
    matmul += times * other.matmul;
    attention += times * other.attention;
    elementwise += times * other.elementwise;
    dequantize += times * other.dequantize;
    stalls += times * other.stalls;
    launches += times * other.launches;
  }
};

// What goes through a tower at once.
struct Batch {
  double sequences = 0;
  double tokens = 0;  // of each sequence, with any padding; in a decode pass, only the new ones
  double parts = 1;   // that the cache sees one at a time, in a lower bound
};

struct BlockWork {
  Work forward;
  Work backward;  // nothing unless the phase trains
};

// The kernels of one block, operator by operator. Every pass of training and of serving is timed here.
BlockWork block_work(const Setup& setup, const Phase& phase, const Slice& slice, const Batch& batch,
                     const Block& block, const LocalBlock& local);

}  // namespace gpucost
