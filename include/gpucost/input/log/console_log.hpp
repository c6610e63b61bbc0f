#pragma once

#include <optional>
#include <string>

#include "gpucost/planner/track/progress.hpp"

namespace gpucost {

// What a trainer's console or line-by-line log shows of its run. Nothing until it shows a step that can be
// timed.
std::optional<RunProgress> read_progress(const std::string& path);

}  // namespace gpucost
