#pragma once

#include "gpucost/workload/job.hpp"

// Turns a job into the workload that it is on one accelerator.
namespace gpucost {

// What a job's open choices come to there, by the names that reports show.
struct Software {
  const Trainer* trainer = nullptr;
  const Precision* precision = nullptr;
  bool compiled = false;
  LossKernel loss{};
};

// `usual_format` is the accelerator's.
const Precision& precision_of(const Job& job, Format usual_format);
// The one that is named or else the usual one, and the one that runs on this accelerator.
const Trainer& asked_trainer(const Job& job);
const Trainer& trainer_of(const Job& job, const Accelerator& accelerator);
Software software_of(const Job& job, const Accelerator& accelerator);

Workload workload_of(const Job& job, const Accelerator& accelerator);

enum class Obstacle : std::uint8_t {
  vendors_trainer,  // the trainer runs on one vendor's chips alone
  narrow_matmul,    // the chip lacks the format of the precision's GEMMs
  four_bit_kernels
};

// Why the job cannot run on this accelerator at all.
std::optional<Obstacle> why_impossible(const Job& job, const Accelerator& accelerator);

// Whether it runs there as meant, with nothing emulated and no trainer substituted.
bool runs_natively(const Job& job, const Accelerator& accelerator);

}  // namespace gpucost
