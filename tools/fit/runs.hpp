#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpucost/input/read_request.hpp"
#include "gpucost/planner/answer.hpp"

// The tables of data/runs, read through the same settings as a command line.
namespace gpucost::fit {

using Record = std::map<std::string, std::string, std::less<>>;
std::vector<Record> read_records(const std::filesystem::path& path);
std::optional<double> number_in(const Record& record, std::string_view column);

struct Run {
  std::string name;
  std::string source;
  std::string organisation;
  Record record;
  Settings settings;

  Job job;
  Hardware hardware;
  Layout layout;

  std::optional<double> speed;   // tokens a second
  std::optional<double> memory;  // GiB
  MemoryKind memory_kind = MemoryKind::reserved;
  bool out_of_memory = false;
  std::map<std::string, double, std::less<>> peers;  // by "speed:NAME" or "memory:NAME"

  [[nodiscard]] double speed_of(const StepTime& step) const {
    return (job.tokens_per_step() / step.total()).in(token / second);
  }
  [[nodiscard]] double memory_of(const Memory& estimate) const {
    return of_kind(estimate, memory_kind).in(GiB);
  }
};

inline Seconds measured_step(const Run& run) {
  return number_in(run.record, "measured_step_seconds").value() * second;
}

// The program's own answer about a run.
template <class Answer>
Answer ask(const Query& query, const Tables& tables, const Run& run) {
  Result result = answer(query, tables);
  if (std::holds_alternative<Refused>(result)) throw Problem(run.name, "it is refused", "");
  return std::get<Answer>(std::move(result));
}

// Only as far as each run's settings.
std::vector<Run> read_table(const std::filesystem::path& data, const std::string& table);

// With the job, the hardware and the layout. What a source leaves open is searched, as it would be for a
// user.
Run with_layout(Run run, const Constants& constants);
std::vector<Run> read_training_runs(const std::filesystem::path& data, const std::string& table,
                                    const Constants& constants);

}  // namespace gpucost::fit
