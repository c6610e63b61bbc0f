#pragma once

#include <string>

#include "gpucost/output/render/report.hpp"
#include "gpucost/planner/plan.hpp"

// What reports say of a plan that generates its own rows.
namespace gpucost {

// "128 prompts × 8 completions of about 2,000 tokens (at most 8,192), after prompts of 200"
std::string rollouts_text(const Job& job);

// Where it generates, where a step goes, and when more GPUs stop helping.
Facts rollout_facts(const Job& job, const Plan& plan);

}  // namespace gpucost
