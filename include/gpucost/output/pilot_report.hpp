#pragma once

#include "gpucost/input/reading.hpp"
#include "gpucost/io/json.hpp"
#include "gpucost/output/render/report.hpp"

namespace gpucost {

// A pilot run, once it has been stored.
struct StoredRun {
  const PilotAnswer& answer;
  const Reading& reading;
  std::string path;
  std::size_t pilots = 0;          // that the file now holds
  std::optional<Plan> calibrated;  // the whole job by them, where its amount is known
};

Report pilot_report(const StoredRun& run);
Json pilot_json(const StoredRun& run);
Json pilot_rows(const StoredRun& run);

}  // namespace gpucost
