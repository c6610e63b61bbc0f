#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "gpucost/core/units.hpp"

// What one line of a training log says.
namespace gpucost::logs {

enum class Style : std::uint8_t { bar, record, megatron, torchtitan, verl, nanochat };

enum class Clock : std::uint8_t {
  elapsed,    // since the trainer started
  timestamp,  // since 1970
  duration    // of each step since the last mark
};

// A report that a step is done.
struct Mark {
  Style style{};
  std::string_view label;  // of a bar
  double step = 0;
  std::optional<double> total;
  Clock clock{};
  Seconds time;
  bool is_nested = false;  // a bar that is drawn below another
};

// The last one in the line.
std::optional<Mark> mark_in(std::string_view line);

// The number after a name and any of `'": =`. It may have commas between its thousands.
std::optional<double> number_after(std::string_view line, std::string_view name);

// 2026-01-03 13:57:23,289
std::optional<Seconds> timestamp_in(std::string_view line);

}  // namespace gpucost::logs
