#pragma once

#include <optional>
#include <vector>

#include "gpucost/input/gaps.hpp"
#include "gpucost/input/settings.hpp"
#include "gpucost/workload/job.hpp"

namespace gpucost {

// Whether the task is one of reinforcement learning.
bool has_rollouts(const Settings& settings);

// Those that mean nothing under another task.
bool is_about_rollouts(const SettingInfo& setting);

// Completions of each prompt. It adds the default to the settings.
int read_rollouts_per_prompt(Settings& settings);

// Gives a job that has its model, recipe and images its rollouts and its lengths, and assumes the software
// that follows. Under another task it refuses their flags.
void read_rollouts(Settings& settings, Job& job);

// Refuses a batch that is too large, or that the mini-batches do not fit. Turns a count of updates into
// steps.
void settle_rollout_batch(const Settings& settings, Job& job);

// A gate does not guess lengths, and takes their caps.
void assume_caps(Settings& settings);
std::vector<Gap> lacking_for_rollouts(const Settings& settings, Needs needs);

}  // namespace gpucost
