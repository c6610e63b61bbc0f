#pragma once

#include "gpucost/input/reading.hpp"
#include "gpucost/io/json.hpp"
#include "gpucost/output/render/report.hpp"

namespace gpucost {

Report project_report(const ProjectAnswer& answer, const Reading& reading, Room room);
Json project_json(const ProjectAnswer& answer, const Reading& reading);

// For CSV: a row for each job.
Json project_rows(const ProjectAnswer& answer, const Reading& reading);

}  // namespace gpucost
