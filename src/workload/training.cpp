#include "gpucost/workload/training.hpp"

#include <algorithm>

#include "gpucost/core/text.hpp"

namespace gpucost {
namespace {

// The layers below the lowest trained one only run forward.
void stop_backward_at_frozen_layers(Workload& workload) {
  Phase& trained = workload.step.front();
  trained.layer_share = trained.trainable.layer_share;
  const Phase frozen{.pass = Pass::forward,
                     .lengths = trained.lengths,
                     .sequences_per_row = trained.sequences_per_row,
                     .layer_share = 1 - trained.layer_share,
                     .has_ends = false};
  workload.step.push_back(frozen);
}

// Every pass over a row looks at its images first. The projector is trained with the language model's own
// weights, and with adapters only if the tower is.
void add_image_phases(Workload& workload, const Job& job, const Images& images) {
  const Vision& vision = *job.model->vision;
  const double documents =
      job.lengths.is_packed() ? job.lengths.limit / job.lengths.mean_document.value_or(job.lengths.limit) : 1;
  const double tiles = documents * images.in_a_row * images.each.tiles * job.task->sequences_per_row;
  const auto passes = static_cast<double>(workload.step.size());
  const auto add = [&](Model model, bool is_trained, double length) {
    const Trainable trainable =
        is_trained ? Trainable{.kind = job.trainable().kind, .lora = job.lora} : Trainable{};
    Phase phase{.tower = workload.add_tower({std::make_shared<const Model>(std::move(model)), trainable}),
                .lengths = {.limit = static_cast<int>(std::ceil(length))},
                .trainable = trainable,
                .sequences_per_row = tiles};
    if (is_trained) workload.step.push_back(phase);
    phase.pass = Pass::forward;
    phase.sequences_per_row *= is_trained ? passes - 1 : passes;
    if (phase.sequences_per_row > 0) workload.step.push_back(phase);
  };
  add(tower_of(vision), images.trains_tower, images.each.patches);
  add(projector_of(vision, job.model->hidden), images.trains_tower || job.trains_all(),
      images.each.patches / (vision.merge * vision.merge));
}

bool quantises_experts(const Job& job, const Accelerator& accelerator) {
  const auto has = [&](Feature feature) {
    return kernels_of(trainer_of(job, accelerator), job.software)->features.has(feature, job.software.year);
  };
  return job.software.quantize_experts.value_or(
      !has(Feature::stacked_experts) ||
      (has(Feature::linear_gpt_oss) && contains(job.model->shape, "model_type=gpt_oss")));
}

Numerics numerics_of(const Job& job, const Accelerator& accelerator, const Stack& stack) {
  Numerics numerics = precision_of(job, accelerator.usual_format()).numerics;
  // Only under autocast can a frozen base stay in the fp32 that it was loaded in.
  const bool stays_wide = job.load_dtype == LoadDtype::fp32 && numerics.is_mixed() && stack.autocast_adapters;
  if (job.method == Method::lora && stays_wide) numerics.frozen_weights = Format::fp32;
  if (const auto base = job.method == Method::qlora ? Format::nf4 : job.quantised_base) {
    numerics.frozen_weights = *base;
    numerics.expands_weights = *base != numerics.matmul;
    numerics.skips_experts = numerics.expands_weights && !quantises_experts(job, accelerator);
  }
  return numerics;
}

}  // namespace

// Weights that are loaded in 16 bits get no fp32 copy, unless a sharding engine makes one.
const Precision& precision_of(const Job& job, Format usual_format) {
  const Precision& asked = job.precision != nullptr ? *job.precision : usual_precision(usual_format);
  const bool stays_half = job.trains_all() && job.load_dtype == LoadDtype::half && job.pins.zero == 0;
  return stays_half ? without_master(asked) : asked;
}

const Trainer& asked_trainer(const Job& job) {
  if (job.software.trainer != nullptr) return *job.software.trainer;
  const std::string_view on_given_rows = job.fine_tunes ? "hf" : "pytorch";
  return *std::ranges::find(trainers(), job.rollouts ? "verl" : on_given_rows, &Trainer::name);
}

// Any trainer reaches Trainium and TPUs through the vendor's compiler, which then sets the speed.
const Trainer& trainer_of(const Job& job, const Accelerator& accelerator) {
  for (const Trainer& trainer : trainers()) {
    if (trainer.required_on.has(accelerator.generation->stack, job.software.year)) return trainer;
  }
  return asked_trainer(job);
}

Software software_of(const Job& job, const Accelerator& accelerator) {
  const Trainer& trainer = trainer_of(job, accelerator);
  const Stack stack = stack_of(trainer, job.software, *accelerator.generation);
  return {.trainer = &trainer,
          .precision = &precision_of(job, accelerator.usual_format()),
          .compiled = stack.fusions.compiled,
          .loss = stack.loss};
}

Workload workload_of(const Job& job, const Accelerator& accelerator) {
  const Stack stack = stack_of(trainer_of(job, accelerator), job.software, *accelerator.generation);
  Workload workload{.towers = {{.model = job.model, .trainable = job.trainable()}},
                    .global_batch = job.rows_per_update(),
                    .optimizer = job.optimizer,
                    .numerics = numerics_of(job, accelerator, stack),
                    .stack = stack};
  if (job.teacher) workload.add_tower({job.teacher});
  Lengths lengths = job.lengths;
  if (lengths.is_packed() && stack.masks_documents) lengths.batching = Batching::packed_apart;
  job.task->list_phases(workload,
                        {.lengths = lengths,
                         .trainable = job.trainable(),
                         .sequences_per_row = static_cast<double>(job.task->sequences_per_row)},
                        job);
  if (job.images) add_image_phases(workload, job, *job.images);
  if (job.trained_layer_share < 1) stop_backward_at_frozen_layers(workload);
  if (job.rollouts) add_sampling(workload, job, accelerator);
  return workload;
}

std::optional<Obstacle> why_impossible(const Job& job, const Accelerator& accelerator) {
  const int year = job.software.year;
  if (const Trainer* asked = job.software.trainer; asked != nullptr &&
                                                   !asked->runs_on.has(VendorStack::cuda, year) &&
                                                   !asked->runs_on.has(accelerator.generation->stack, year)) {
    return Obstacle::vendors_trainer;
  }
  const Numerics& numerics = precision_of(job, accelerator.usual_format()).numerics;
  if (numerics.has_narrow_matmul() && !accelerator.peak(numerics.matmul)) return Obstacle::narrow_matmul;
  if (job.method == Method::qlora && !accelerator.four_bit) return Obstacle::four_bit_kernels;
  return std::nullopt;
}

bool runs_natively(const Job& job, const Accelerator& accelerator) {
  const Trainer& meant =
      job.software.trainer != nullptr ? *job.software.trainer : trainer_of(job, accelerator);
  return accelerator.peak(precision_of(job, accelerator.usual_format()).numerics.matmul) &&
         meant.runs_on.has(accelerator.generation->stack, job.software.year) &&
         !why_impossible(job, accelerator);
}

}  // namespace gpucost
