#include "gpucost/output/rollout_facts.hpp"

#include <fmt/format.h>

#include <cmath>

#include "gpucost/core/readable.hpp"

namespace gpucost {
namespace {

std::string placement_text(const Job& job, const Plan& plan) {
  const Rollouts& rollouts = job.rollouts.value();
  if (rollouts.engine == RolloutEngine::hf) return "transformers' generate, on the trainer's GPUs";
  const RolloutPlacement placement = plan.estimate.layout.rollout;
  const std::string_view if_colocated =
      engine_sleeps(job) ? "colocated, asleep during the update" : "colocated, awake throughout";
  return fmt::format(
      "{}, tp {}, {}, with {} of the memory{}", name_of(rollouts.engine), placement.tp,
      placement.gpus > 0 ? fmt::format("on {} of its own", counted(placement.gpus, "GPU")) : if_colocated,
      percent(plan.estimate.rollouts.value().memory.share),
      rollouts.async.value_or(false) ? "; asynchronous" : "");
}

std::string phases_text(const Job& job, const Plan& plan) {
  const StepTime& step = plan.estimate.step;
  const RolloutEstimate& rollouts = plan.estimate.rollouts.value();
  const Seconds training = step.total() - step[TimePart::generation] - step[TimePart::weight_sync];
  const bool overlaps = job.rollouts.value().async.value_or(false) && plan.estimate.layout.rollout.gpus > 0;
  std::string text = fmt::format("{} {}", overlaps ? "waiting for generation" : "generation",
                                 readable(step[TimePart::generation]));
  for (const auto& [name, time] : {std::pair{"scoring", rollouts.scoring_share * training},
                                   {"update", (1 - rollouts.scoring_share) * training},
                                   {"weight sync", step[TimePart::weight_sync]}}) {
    if (time > Seconds{}) text += fmt::format(", {} {}", name, readable(time));
  }
  return text;
}

// All but the longest completion and the sync shrinks with the GPUs. Once it is no more than they are, twice
// the GPUs save under a quarter of the time.
std::string limit_text(const Plan& plan) {
  const RolloutTime& time = plan.estimate.rollouts.value().time;
  const Seconds fixed = time.longest_alone + time.sync;
  const double useful =
      std::exp2(std::ceil(std::log2(std::max(1.0, plan.gpus() * (plan.estimate.step.total() / fixed - 1)))));
  return fmt::format(
      "the longest completion, about {} tokens, takes {} a step on any number. {}, twice the GPUs save under "
      "a quarter of the time",
      with_commas(time.longest), readable(time.longest_alone),
      useful > plan.gpus() ? fmt::format("From about {}", with_commas(useful)) : "Already");
}

}  // namespace

std::string rollouts_text(const Job& job) {
  const Rollouts& rollouts = job.rollouts.value();
  return fmt::format("{} of about {} tokens × {} of about {} (at most {})",
                     counted(job.global_batch, "prompt"), with_commas(rollouts.prompt),
                     counted(rollouts.per_prompt, "completion"), with_commas(rollouts.completion),
                     with_commas(rollouts.cap));
}

Facts rollout_facts(const Job& job, const Plan& plan) {
  return {{"Rollouts", placement_text(job, plan)},
          {"Step", phases_text(job, plan)},
          {"More GPUs", limit_text(plan)}};
}

}  // namespace gpucost
