#pragma once

#include "gpucost/workload/training.hpp"

namespace gpucost {

// What makes one run like another, for pilots and for published runs alike.
struct Likeness {
  std::string_view gpu;
  const Generation* generation = nullptr;
  std::string_view family;  // of its trainer
  const Precision* precision = nullptr;
  int year = 0;
  Method method{};
  double parameters = 0;
  double active_parameters = 0;
  double length = 0;
  bool has_rollouts = false;
};

inline Likeness likeness_of(const Job& job, const Accelerator& accelerator) {
  return {.gpu = accelerator.name,
          .generation = accelerator.generation,
          .family = kernels_of(trainer_of(job, accelerator), job.software)->family,
          .precision = &precision_of(job, accelerator.usual_format()),
          .year = job.software.year,
          .method = job.method,
          .parameters = total_parameters(*job.model),
          .active_parameters = active_parameters(*job.model),
          .length = job.lengths.mean(),
          .has_rollouts = job.rollouts.has_value()};
}

}  // namespace gpucost
