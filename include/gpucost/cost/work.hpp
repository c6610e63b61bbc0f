#pragma once

#include "gpucost/cost/kernels.hpp"

namespace gpucost {

// What one kind of collective carries in one forward pass.
struct Exchange {
  Bytes bytes;
  double count = 0;

  void add(const Exchange& other, double times) {
    bytes += times * other.bytes;
    count += times * other.count;
  }
};

struct Exchanges {
  Exchange tensor;
  Exchange context;  // keys and values round a ring, or all four of attention's tensors by all-to-all
  Exchange expert;
  double routed = 1;  // copies of each token in the experts' exchange

  void add(const Exchanges& other, double times) {
    tensor.add(other.tensor, times);
    context.add(other.context, times);
    expert.add(other.expert, times);
    routed = std::max(routed, other.routed);
  }
};

// One batch through a whole tower, as if one GPU held its slice of every layer.
struct PhaseWork {
  Work forward;  // of the layers
  Work backward;
  Work input;   // the embedding, both ways
  Work output;  // the output layer and the loss, both ways
  Exchanges exchanges;

  [[nodiscard]] Seconds total() const {
    return input.total() + forward.total() + backward.total() + output.total();
  }
  void add(const PhaseWork& other, double times) {
    forward.add(other.forward, times);
    backward.add(other.backward, times);
    input.add(other.input, times);
    output.add(other.output, times);
    exchanges.add(other.exchanges, times);
  }
};

// The one walk over a tower's operators, for training and serving alike.
PhaseWork phase_work(const Setup& setup, const Phase& phase, const Slice& slice, const Batch& batch);

// One micro-batch through every phase of a training step.
struct MicroBatchWork {
  PhaseWork trained;       // the phases that go backward too, which recomputation repeats
  PhaseWork forward_only;  // the others
  double length = 0;       // of the first phase's padded sequences
  Bytes stream;            // the residual stream, as it passes between pipeline stages

  [[nodiscard]] Seconds input() const { return trained.input.total() + forward_only.input.total(); }
  [[nodiscard]] Seconds output() const { return trained.output.total() + forward_only.output.total(); }
};

MicroBatchWork micro_batch_work(const Setup& setup, const Slice& slice);

// Lower bound on one row's part of a micro-batch of any size: the whole batch in one pass, with no more
// padding than a row has alone, and with tensors that the cache holds as if there were `parts` of each row.
MicroBatchWork least_row_work(const Setup& setup, const Slice& slice, double parts = 1);

}  // namespace gpucost
