#pragma once

#include <vector>

namespace gpucost {

// A run of decoding iterations, over which the batch and the context change little.
struct Stretch {
  double start = 0;  // tokens into a completion
  double tokens = 0;
  double unfinished = 0;  // the share of the completions, on average
};

// From the first token to the cap, or until no completion is left. Lengths follow a log-normal law with this
// `spread`, which the cap cuts off and whose mean is then `mean`.
std::vector<Stretch> stretches_of(double mean, double cap, double spread);

}  // namespace gpucost
