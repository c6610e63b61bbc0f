#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

namespace gpucost {

// How documents become the rows of a micro-batch.
enum class Batching : std::uint8_t {
  padded_to_longest,  // one document in each row
  padded_to_limit,
  unpadded,     // one document in each row, and a micro-batch's rows end to end
  packed,       // as many documents as fill a row
  packed_apart  // packed, and each attends only to itself
};

// The lengths of a phase's sequences, in tokens.
struct Lengths {
  int limit = 0;                        // of a row
  std::optional<double> mean_document;  // absent if every row is full
  double spread = 0.5;  // the documents' standard deviation over their mean; assumed without data
  Batching batching = Batching::padded_to_longest;
  std::optional<double> longest_document;

  double padded_together = 1;  // rows, where they are padded before they are dealt into micro-batches

  // In a run's fullest micro-batch, where rows are laid end to end: the longest, and mean ones beside it.
  [[nodiscard]] double unpadded_tokens(double rows) const { return limit + (rows - 1) * mean(); }

  // The mean row of a run's fullest micro-batch.
  [[nodiscard]] double longest_row(double rows = 1) const {
    if (batching == Batching::unpadded) return unpadded_tokens(std::max(1.0, rows)) / std::max(1.0, rows);
    return batching == Batching::padded_to_longest ? std::min<double>(limit, longest_document.value_or(limit))
                                                   : limit;
  }

  [[nodiscard]] bool is_packed() const { return batching >= Batching::packed; }

  // The mean tokens in a row, where rows are not all full.
  [[nodiscard]] std::optional<double> ragged_mean() const {
    return !is_packed() && mean_document < limit ? mean_document : std::nullopt;
  }
  // Whether the mean is impossible, since no row holds that much.
  [[nodiscard]] bool cuts_the_mean() const { return !is_packed() && mean_document > limit; }
  [[nodiscard]] double mean() const { return ragged_mean().value_or(limit); }

  // The mean length of the document that a token of a row is in. Long documents hold more of the tokens.
  [[nodiscard]] double attended(double row) const {
    if (batching == Batching::unpadded) return std::min<double>(limit, row * (1 + spread * spread));
    if (batching != Batching::packed_apart || !mean_document) return row;
    return std::min(row, *mean_document * (1 + spread * spread));
  }

  // The expected length that `rows` rows are padded to together.
  [[nodiscard]] double padded(double rows) const {
    if (!ragged_mean() || batching == Batching::padded_to_limit) return limit;
    return std::min(std::max(mean(), longest_row()),
                    mean() + excess_of_longest(std::max(rows, padded_together)));
  }

  // How much the longest of `rows` documents exceeds the mean. Lengths are taken to have a long right tail,
  // a Gumbel law, whose maximum grows by sqrt(6) / pi deviations for each factor of e in the count.
  [[nodiscard]] double excess_of_longest(double rows) const {
    constexpr double gumbel_scale = 0.7797;
    if (batching == Batching::unpadded) return 0;  // such rows are dealt out by length
    return mean() * spread * gumbel_scale * std::log(rows);
  }

  bool operator==(const Lengths&) const = default;
};

}  // namespace gpucost
