#pragma once

#include "gpucost/input/reading.hpp"
#include "gpucost/io/json.hpp"
#include "gpucost/output/render/report.hpp"

namespace gpucost {

Report track_report(const TrackQuery& query, const TrackAnswer& answer);
Json track_json(const TrackQuery& query, const TrackAnswer& answer);

}  // namespace gpucost
