#pragma once

#include "gpucost/input/job_spec.hpp"

namespace gpucost {

inline constexpr std::string_view project_file_name = "gpucost.yaml";
inline constexpr int project_file_version = 1;

// The jobs of the files that a command is given: job files, or one gpucost.yaml. With `--job`, or for
// a command that `takes_all` with nothing else to go by, ./gpucost.yaml is read unasked.
std::vector<JobSpec> read_jobs(const std::vector<std::string>& operands, const Settings& flags,
                               bool takes_all);

}  // namespace gpucost
