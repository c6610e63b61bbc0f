#pragma once

#include <variant>

#include "gpucost/planner/estimate_answer.hpp"
#include "gpucost/planner/gate/gate.hpp"
#include "gpucost/planner/list_answer.hpp"
#include "gpucost/planner/pilot_answer.hpp"
#include "gpucost/planner/plan_answer.hpp"
#include "gpucost/planner/project_answer.hpp"
#include "gpucost/planner/serve/hosting.hpp"
#include "gpucost/planner/track/track_answer.hpp"

namespace gpucost {

using Query = std::variant<PlanQuery, CompareQuery, EstimateQuery, GateQuery, PilotQuery, HostingQuery,
                           ListQuery, ProjectQuery, TrackQuery>;

// The answer of the query's own kind, or why there is none.
using Result = std::variant<Refused, PlanAnswer, CompareAnswer, EstimateAnswer, Gate, PilotAnswer,
                            HostingAnswer, ListAnswer, ProjectAnswer, TrackAnswer>;

// A function of its arguments alone: it reads no file, clock or environment, and words nothing.
Result answer(const Query& query, const Tables& tables);

}  // namespace gpucost
