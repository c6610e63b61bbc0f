#include "gpucost/workload/job.hpp"

#include <algorithm>
#include <cmath>

namespace gpucost {

std::optional<double> Job::document_length() const {
  return model->fixed_length > 0 ? lengths.limit : lengths.mean_document;
}

std::optional<Tokens> Job::tokens_of_data() const {
  if (amount.tokens) return *amount.tokens * amount.epochs;
  const auto length = document_length();
  const auto rows = amount.rows ? amount.rows : amount.max_rows;
  if (!rows || !length || amount.steps) return std::nullopt;
  return std::min(*rows, amount.max_rows.value_or(*rows)) * *length * sequences_per_row() * amount.epochs *
         token;
}

std::optional<Tokens> Job::tokens() const {
  const auto uncapped = amount.steps ? *amount.steps * tokens_per_step() : tokens_of_data();
  if (!amount.max_steps) return uncapped;
  const Tokens most = *amount.max_steps * tokens_per_step();
  return std::min(most, uncapped.value_or(most));
}

std::optional<double> Job::steps() const {
  constexpr double rounding = 1e-12;
  const auto all = tokens();
  return all ? std::optional(std::ceil(*all / tokens_per_step() * (1 - rounding))) : std::nullopt;
}

}  // namespace gpucost
