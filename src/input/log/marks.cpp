#include "gpucost/input/log/marks.hpp"

#include <charconv>
#include <cmath>

#include "gpucost/core/dates.hpp"
#include "gpucost/core/parse.hpp"
#include "gpucost/core/text.hpp"

namespace gpucost::logs {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Reads a line from left to right.
struct Cursor {
  std::string_view rest;

  bool skip(std::string_view word) {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(' ')));
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  bool move_past(std::string_view name) {
    const std::size_t at = rest.find(name);
    if (at == nowhere) return false;
    rest.remove_prefix(at + name.size());
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of("'\": =")));
    return true;
  }

  std::optional<double> number() {
    constexpr double largest = 1e13;
    skip("");
    double value = 0;
    if (rest.empty() || !is_digit(rest.front())) return std::nullopt;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    return error == std::errc{} && value < largest ? std::optional(value) : std::nullopt;
  }

  // 12/400
  bool steps(Mark& mark) {
    const auto step = number();
    mark.step = step.value_or(0);
    mark.total = step && skip("/") ? number() : std::nullopt;
    return mark.total.has_value();
  }

  // 12:34, 1:02:03, "2 days, 1:02:03" and "1d 2h 3m 4s"
  std::optional<Seconds> time() {
    std::optional<Seconds> sum;
    for (auto value = number(); value; value = number()) {
      Seconds part = *value * second;
      while (skip(":")) part = 60 * part + number().value_or(0) * second;
      if (skip("days,") || skip("day,") || skip("d")) part = *value * day;
      if (skip("h")) part = *value * hour;
      if (skip("m")) part = *value * minute;
      skip("s");
      sum = sum.value_or(Seconds{}) + part;
    }
    return sum;
  }
};

// Training Progress:  16%|█▌  | 17/105 [1:01:46<5:19:23, 217.77s/it]
std::optional<Mark> bar_in(std::string_view line) {
  const std::size_t open = line.rfind("%|");
  if (open == nowhere) return std::nullopt;
  Cursor cursor{line.substr(open + 2)};
  Mark mark{.style = Style::bar};
  const auto time =
      cursor.move_past("|") && cursor.steps(mark) && cursor.skip("[") ? cursor.time() : std::nullopt;
  if (!time || !cursor.skip("<") || contains(cursor.rest, "examples") || contains(cursor.rest, "B/s"))
    return std::nullopt;
  mark.time = *time;
  mark.is_nested = contains(cursor.rest, "\x1b[A");
  // Whatever ends in a bracket is a rank's prefix, a colour or the bar before.
  const std::string_view before = line.substr(0, line.substr(0, open).find_last_not_of("0123456789 ") + 1);
  mark.label = before.substr(before.find_last_of("])}") + 1);
  return mark;
}

// LLaMA-Factory's trainer_log.jsonl, and ms-swift's logging.jsonl and console.
std::optional<Mark> record_in(std::string_view line) {
  if (line.find('{') == nowhere) return std::nullopt;
  Mark mark{.style = Style::record};
  const auto steps_after = [&](std::string_view name) {
    Cursor cursor{line};
    return cursor.move_past(name) && cursor.steps(mark);
  };
  if (const auto step = number_after(line, "current_steps")) {
    mark.step = *step;
    mark.total = number_after(line, "total_steps");
  } else if (!steps_after("global_step/max_steps") && !steps_after("iteration")) {
    mark.step = number_after(line, "global_step").value_or(0);
  }
  Cursor cursor{line};
  auto time = cursor.move_past("elapsed_time") ? cursor.time() : std::nullopt;
  if (!cursor.skip("\"") && !cursor.skip("'")) time.reset();
  if (const auto speed = number_after(line, "train_speed(iter/s)"); !time && speed > 0)
    time = mark.step / *speed * second;
  if (!time || mark.step == 0) return std::nullopt;
  mark.time = *time;
  return mark;
}

// [2026-01-03 13:57:39] iteration  10/ 5000 | consumed samples: 640 | elapsed time per iteration (ms): 812.3
std::optional<Mark> megatron_in(std::string_view line) {
  const auto each = number_after(line, "time per iteration (ms)");
  Cursor cursor{line};
  Mark mark{.style = Style::megatron};
  if (!each || !cursor.move_past("iteration") || !cursor.steps(mark)) return std::nullopt;
  const auto stamp = timestamp_in(line);
  mark.clock = stamp ? Clock::timestamp : Clock::duration;
  mark.time = stamp.value_or(*each * millisecond);
  return mark;
}

// [rank0]:2026-01-03 13:57:39,470 -  step:  1  loss:  8.2933  memory: 44.58GiB(31.89%)  tps: 994
std::optional<Mark> torchtitan_in(std::string_view line) {
  const auto step = number_after(line, "step:");
  const auto stamp =
      step && contains(line, "loss:") && !contains(line, "validate") ? timestamp_in(line) : std::nullopt;
  if (!stamp) return std::nullopt;
  return Mark{.style = Style::torchtitan, .step = *step, .clock = Clock::timestamp, .time = *stamp};
}

// step:5 - timing_s/gen:47.6 - timing_s/testing:29.9 - timing_s/step:239.3
std::optional<Mark> verl_in(std::string_view line) {
  const auto whole = number_after(line, "timing_s/step:");
  const auto step = whole ? number_after(line, "step:") : std::nullopt;
  if (!step) return std::nullopt;
  const auto sum_of = [&](std::initializer_list<std::string_view> names) {
    double sum = 0;
    for (const std::string_view name : names) sum += number_after(line, name).value_or(0);
    return sum;
  };
  // Later releases time validation and saving outside the step.
  const double pauses = sum_of({"timing_s/testing:", "timing_s/save_checkpoint:"});
  const double phases = sum_of({"timing_s/gen:", "timing_s/old_log_prob:", "timing_s/ref:",
                                "timing_s/values:", "timing_s/update_actor:", "timing_s/update_critic:"});
  return Mark{.style = Style::verl,
              .step = *step,
              .clock = Clock::duration,
              .time = (*whole - phases < pauses ? *whole + pauses : *whole) * second};
}

// step 00011/05451 (0.20%) | loss: 4.63 | dt: 39294.67ms | total time: 0.65m
std::optional<Mark> nanochat_in(std::string_view line) {
  const auto each = number_after(line, "| dt");
  Cursor cursor{line};
  Mark mark{.style = Style::nanochat, .clock = Clock::duration};
  if (!each || !cursor.move_past("step ") || !cursor.steps(mark)) return std::nullopt;
  ++mark.step;  // it counts from 0
  mark.time = *each * millisecond;
  return mark;
}

}  // namespace

std::optional<double> number_after(std::string_view line, std::string_view name) {
  Cursor cursor{line};
  auto value = cursor.move_past(name) ? cursor.number() : std::nullopt;
  while (value && cursor.rest.size() >= 4 && cursor.rest[0] == ',' && is_digit(cursor.rest[1]) &&
         is_digit(cursor.rest[3])) {
    cursor.skip(",");
    value = 1000 * *value + cursor.number().value_or(0);
  }
  return value;
}

std::optional<Seconds> timestamp_in(std::string_view line) {
  constexpr std::size_t date_length = 10;
  for (std::size_t dash = line.find('-', 4); dash != nowhere; dash = line.find('-', dash + 1)) {
    const auto date = is_digit(line[dash - 1]) && line.size() > dash + date_length
                          ? parse_date(line.substr(dash - 4, date_length))
                          : std::nullopt;
    if (!date) continue;
    Cursor cursor{line.substr(dash - 4 + date_length + 1, std::string_view("13:57:23,289").size())};
    const auto time = cursor.time();
    if (!time) continue;
    return static_cast<double>(date->time_since_epoch().count()) * day + *time +
           (cursor.skip(",") ? cursor.number().value_or(0) : 0) * millisecond;
  }
  return std::nullopt;
}

std::optional<Mark> mark_in(std::string_view line) {
  for (const auto reader : {bar_in, record_in, nanochat_in, megatron_in, verl_in, torchtitan_in}) {
    if (auto mark = reader(line)) return mark;
  }
  return std::nullopt;
}

}  // namespace gpucost::logs
