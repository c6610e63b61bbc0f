#pragma once

#include <optional>

#include "gpucost/cost/collectives.hpp"
#include "gpucost/cost/work.hpp"
#include "gpucost/workload/service.hpp"

namespace gpucost {

// What one round of speculation yields: the drafted tokens up to the first refusal, and one more.
double expected_tokens(double acceptance, int drafted);

// The all-reduces of a pass that generates.
Seconds time_of_sums(const Route& route, const Exchange& sums, const Constants& k);

// A replica that always has `batch` requests in hand.
struct Pace {
  int batch = 0;
  int draft_tokens = 0;
  Seconds first_token;  // of a prompt that does not have to wait
  Seconds latency;      // of a whole request, with the pauses for the others' prompts
  TokenRate rate;       // of output
};

// One model's passes over `tp` GPUs.
class Generator {
 public:
  Generator(Workload workload, const Hardware& hardware, int tp, const Constants& constants);

  // On each GPU.
  [[nodiscard]] Bytes weights() const;
  [[nodiscard]] Bytes cache(double length) const;

  // For this many prompts at once.
  [[nodiscard]] Seconds prefill(double sequences) const;
  // Scores `tokens` new tokens of each sequence.
  [[nodiscard]] Seconds decode(double sequences, double tokens) const;

 private:
  [[nodiscard]] const Phase& phase(Pass pass) const;
  [[nodiscard]] Seconds time_of(const Phase& phase, const Batch& batch) const;

  Setup setup_;
  Route route_;
  Slice slice_;
};

// One copy of the model, with its draft, over `tp` GPUs.
class Replica {
 public:
  Replica(const Service& service, const Hardware& hardware, int tp,
          const Constants& constants = fitted_constants());

  // On each GPU.
  [[nodiscard]] Bytes room() const { return room_; }
  [[nodiscard]] Bytes weights() const { return weights_; }
  [[nodiscard]] Bytes cache_of_a_request() const { return cache_of_a_request_; }

  // Zero if not even one request fits.
  [[nodiscard]] int largest_batch() const;
  // At the given draft length, or else the best.
  [[nodiscard]] Pace pace(int batch) const;

 private:
  // The time for which a batch's prompts hold its replies up.
  [[nodiscard]] Seconds prompts_time(int batch) const;
  [[nodiscard]] Seconds prefill(double prompts) const;

  const Service& service_;
  Bytes room_;
  Generator target_;
  std::optional<Generator> draft_;
  Bytes weights_;
  Bytes cache_of_a_request_;
};

}  // namespace gpucost
