#pragma once

#include "gpucost/evidence/measured_runs.hpp"
#include "gpucost/planner/advice.hpp"
#include "gpucost/planner/caveats.hpp"

namespace gpucost {

// A job on the hardware that it names.
struct Forecast {
  Request request;  // as it was answered: its global batch may have been raised
  Plan plan;
  Outlook outlook;
  std::vector<Remedy> remedies;  // where it does not fit
  Caveats caveats;
  SearchEffort effort;
};

OrRefused<Forecast> forecast_of(const Request& request, const Grounds& grounds);

// What `estimate` and `memory` ask.
struct EstimateQuery {
  std::vector<Request> alternatives;  // more than one where a file allows several kinds of hardware
  bool with_scaling = false;
  bool with_headroom = true;  // and the nearest run
};

struct EstimateAnswer : Forecast {
  std::size_t alternative = 0;
  Verdict verdict = Verdict::yes;
  Headroom headroom;
  const MeasuredRun* nearest_run = nullptr;
  std::vector<Plan> scaling;
};

// On the cheapest alternative that will do. One that cannot run the job is left out, unless all are.
OrRefused<EstimateAnswer> answer_to(const EstimateQuery& query, const Knowledge& knowledge);

}  // namespace gpucost
