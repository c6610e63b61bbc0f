#include "gpucost/workload/tasks.hpp"

#include "gpucost/workload/rollouts.hpp"

#include <array>

namespace gpucost {
namespace {

void next_token_prediction(Workload& workload, const Phase& training, const Job& /*unused*/) {
  workload.step = {training};
}

// A frozen reference scores each pair too. Under
// adapters the reference is the same weights with the adapters off; otherwise it is a second copy. Either
// way its pass is priced like the policy's own forward pass.
void direct_preference_optimization(Workload& workload, const Phase& training, const Job& /*unused*/) {
  Phase reference = training;
  reference.pass = Pass::forward;
  if (training.trainable.is_everything())
    reference.tower = workload.add_tower({workload.towers.front().model});
  workload.step = {training, reference};
}

void reward_modelling(Workload& workload, const Phase& training, const Job& /*unused*/) {
  workload.towers.front().model = scorer_of(workload.model());
  workload.step = {training};
}

// The loss compares the student's logits with the teacher's, on the rows as they are given.
void distillation(Workload& workload, const Phase& training, const Job& /*unused*/) {
  workload.step = {training,
                   {.tower = 1, .pass = Pass::forward, .lengths = training.lengths, .keeps_logits = true}};
}

constexpr std::array task_table{
    Task{.name = "lm", .list_phases = next_token_prediction},
    Task{.name = "dpo",
         .label = "DPO",
         .row_noun = "pair",
         .sequences_per_row = 2,
         .is_post_training = true,
         .list_phases = direct_preference_optimization},
    // ORPO and SimPO compare the pair with no reference.
    Task{.name = "orpo",
         .label = "ORPO",
         .row_noun = "pair",
         .sequences_per_row = 2,
         .is_post_training = true,
         .list_phases = next_token_prediction},
    Task{.name = "reward",
         .label = "reward modelling",
         .row_noun = "pair",
         .sequences_per_row = 2,
         .is_post_training = true,
         .list_phases = reward_modelling},
    Task{.name = "distill",
         .label = "distillation",
         .is_post_training = true,
         .has_teacher = true,
         .list_phases = distillation},
    Task{.name = "grpo",
         .label = "GRPO",
         .row_noun = "prompt",
         .is_post_training = true,
         .usual_rollouts = 8,
         .list_phases = group_relative_policy_optimization},
    Task{.name = "ppo",
         .label = "PPO",
         .row_noun = "prompt",
         .is_post_training = true,
         .usual_rollouts = 1,
         .list_phases = proximal_policy_optimization},
};

}  // namespace

std::shared_ptr<const Model> scorer_of(Model model) {
  for (Block& block : model.blocks) {
    for (Linear& linear : block.linears) {
      if (linear.role == Role::vocabulary)
        linear = {.inputs = linear.inputs, .outputs = 1, .role = Role::unadapted};
    }
  }
  return std::make_shared<const Model>(std::move(model));
}

std::span<const Task> tasks() { return task_table; }

}  // namespace gpucost
