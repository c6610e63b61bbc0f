#pragma once

#include "gpucost/input/jobfile/fragment.hpp"

namespace gpucost::formats {

// How many GPUs a command starts processes on.

// Takes from `weaker` what `processes` does not say.
void fill_in(Processes& processes, const Processes& weaker);

// What torchrun's or deepspeed's options say, and then the variables that trainers' own launchers read.
Processes read_processes(Fragment& fragment, const Run& run);

// Gives the hardware's settings the number of GPUs that the processes use. What cannot be squared with them
// goes into the fragment.
void settle_gpus(Fragment& fragment, Settings& hardware, const Processes& processes, double rollout_gpus);

}  // namespace gpucost::formats
