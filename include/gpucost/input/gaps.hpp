#pragma once

#include <string>
#include <vector>

#include "gpucost/input/stored_files.hpp"

namespace gpucost {

// Something that a file leaves unresolved, or says and gpucost cannot model.
struct Gap {
  enum class Blocks : std::uint8_t {
    amount,  // only the totals: speed and memory can still be told
    forecast,
    time_limit,
    everything
  };

  std::string what;
  std::string where;
  std::vector<Setting> settled_by;  // any one of them, given as a flag
  Blocks blocks = Blocks::forecast;
  std::string name;  // by which --ignore accepts it; empty if it cannot be ignored

  [[nodiscard]] std::string text() const { return where.empty() ? what : where + ": " + what; }
};

// Takes out all that says how much is trained on, which leaves a job with a speed and a memory.
void erase_amount(Settings& settings);

// What a command has to know of a job.
struct Needs {
  bool data = true;
  bool hardware = true;
  bool caps = false;  // on whatever lengths are not given
};

// The gaps of a training job's files, and after them whatever else it lacks before it can be estimated.
std::vector<Gap> all_gaps(const std::vector<Gap>& of_files, const Settings& settings, Needs needs,
                          StoredFiles& files);

}  // namespace gpucost
