#include "support/run.hpp"

namespace gpucost::test {
namespace {

const std::string verl_script = R"(python3 -m verl.trainer.main_ppo algorithm.adv_estimator=grpo \
  data.train_batch_size=64 data.max_prompt_length=256 data.max_response_length=1024 \
  actor_rollout_ref.model.path=$HOME/models/Qwen3-4B actor_rollout_ref.rollout.n=4 actor_rollout_ref.rollout.name=sglang \
  actor_rollout_ref.actor.ppo_mini_batch_size=16 actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu=2 \
  actor_rollout_ref.actor.optim.lr=1e-6 'trainer.logger=["console"]' trainer.nnodes=2 trainer.total_training_steps=50)";

const std::string trl_grpo = R"(model_name_or_path: Qwen/Qwen3-0.6B
num_generations: 4
max_prompt_length: 128
max_completion_length: 512
per_device_train_batch_size: 4
gradient_accumulation_steps: 2
max_steps: 120
temperature: 0.7
)";

nlohmann::json gated_rollouts(const std::string& file, const std::string& text,
                              const std::string& more = "") {
  write(file, text);
  return json_of("check " + file + " --gpu H100 --budget 1e9 " + more)["jobs"][0];
}

TEST_CASE("verl's overrides give the job, and its defaults the rest") {
  const Scratch scratch;
  const auto job = gated_rollouts("run.sh", verl_script);
  CHECK(job["verdict"] == "pass");
  CHECK(job["job"]["task"] == "grpo");
  CHECK(job["job"]["mini_batch"] == 16 * 4);
  CHECK(job["job"]["tokens"] == 50 * 64 * 4 * (256 + 1024));
  CHECK(job["job"]["reference"] == false);
  CHECK(job["job"]["rollout_engine"] == "sglang");
  CHECK(job["plan"]["gpus"] == 16);
  CHECK(job["plan"]["layout"]["rollout_tp"] == 2);
  CHECK(gated_rollouts("run.sh",
                       replace_all(verl_script, "algorithm.adv_estimator=grpo", ""))["job"]["task"] == "ppo");
  CHECK(gated_rollouts("run.sh", "ray job submit --no-wait -- " + verl_script)["gated_usd"] ==
        job["gated_usd"]);
  const auto apart = gated_rollouts(
      "run.sh", verl_script + " trainer.v1.trainer_mode=separate_async actor_rollout_ref.rollout.nnodes=1");
  CHECK(apart["plan"]["gpus"] == 24);
  CHECK(apart["job"]["async"] == true);
}

TEST_CASE("what verl is told and gpucost does not model never passes") {
  const Scratch scratch;
  const std::string more =
      GENERATE("reward_model.enable=True", "actor_rollout_ref.rollout.multi_turn.enable=True",
               "+algorithm.filter_groups.enable=True", "algorithm.adv_estimator=remax",
               "actor_rollout_ref.rollout.ignore_eos=True", "actor_rollout_ref.rollout.max_num_seqs=4",
               "+actor_rollout_ref.actor.novelty=3", "--config-name=ours", "data.max_response_length=$LENGTH",
               "data.gen_batch_size=256");
  CAPTURE(more);
  CHECK(gated_rollouts("run.sh", verl_script + " " + more)["verdict"] == "unknown");
}

TEST_CASE("TRL's batch counts sequences, and its steps count updates") {
  const Scratch scratch;
  const auto plain = gated_rollouts("a.yml", trl_grpo, "--gpus 2");
  CHECK(plain["verdict"] == "pass");
  CHECK(plain["job"]["global_batch"] == 4 * 2 * 2 / 4);
  CHECK(plain["job"]["rollout_engine"] == "hf");
  const auto reused = gated_rollouts(
      "a.yml", trl_grpo + "steps_per_generation: 6\nnum_iterations: 2\nbeta: 0.04\n", "--gpus 2")["job"];
  CHECK(reused["global_batch"] == 4 * 6 * 2 / 4);
  CHECK(reused["mini_batch"] == 16);
  CHECK(reused["steps"] == 120 / (3 * 2));
  CHECK(reused["reference"] == true);
  CHECK(gated_rollouts("a.yml", trl_grpo + "generation_batch_size: 64\n", "--gpus 2")["job"]["steps"] ==
        120 / 4);
  CHECK(gated_rollouts("a.yml", trl_grpo + "reward_funcs: [Skywork/Reward-8B]\n")["verdict"] == "unknown");
}

TEST_CASE("a vLLM server's GPUs are counted beside the trainer's, or asked for") {
  const Scratch scratch;
  const std::string config = trl_grpo + "use_vllm: true\nvllm_mode: server\n";
  CHECK(gated_rollouts("a.yml", config)["missing"] == nlohmann::json{"--rollout-gpus"});
  const std::string train = "accelerate launch --num_processes 4 grpo.py --config a.yml\n";
  CHECK(gated_rollouts("run.sh", train, "--rollout-gpus 4")["plan"]["gpus"] == 8);
  const auto served = gated_rollouts(
      "run.sh",
      "trl vllm-serve --model Qwen/Qwen3-0.6B --tensor-parallel-size 2 --data-parallel-size 2 &\n" + train);
  CHECK(served["verdict"] == "pass");
  CHECK(served["plan"]["gpus"] == 8);
  CHECK(served["plan"]["layout"]["rollout_tp"] == 2);
  CHECK(served["job"]["global_batch"] == 4 * 2 * 4 / 4);
}

TEST_CASE("Axolotl and Python scripts give TRL's keys, and a dataset the prompts") {
  const Scratch scratch;
  std::string rows;
  for (int i = 0; i < 400; ++i)
    rows += R"({"prompt": "What is the sum of these two numbers, one and two?", "answer": "3"})"
            "\n";
  write("rows.jsonl", rows);
  const auto axolotl_job = gated_rollouts("a.yml", R"(base_model: Qwen/Qwen3-0.6B
rl: grpo
trl: {use_vllm: true, vllm_mode: server, num_generations: 4, max_completion_length: 256}
vllm: {tensor_parallel_size: 2, host: 0.0.0.0}
micro_batch_size: 4
sequence_len: 512
datasets: [{path: rows.jsonl}]
)",
                                          "--gpus 4");
  CHECK(axolotl_job["verdict"] == "pass");
  CHECK(axolotl_job["plan"]["layout"]["rollout_gpus"] == 2);
  CHECK(axolotl_job["job"]["steps"] == 400 / 2);
  CHECK(number(axolotl_job["job"]["input_len"]) == Approx(13).margin(4));

  const auto script = gated_rollouts("train.py", R"(from trl import GRPOConfig, GRPOTrainer
arguments = GRPOConfig(num_generations=4, max_completion_length=300, use_vllm=True, max_steps=10)
GRPOTrainer(model="Qwen/Qwen3-0.6B", reward_funcs=[length, correct], args=arguments).train()
)",
                                     "--gpus 1 --input-len 100");
  CHECK(script["verdict"] == "pass");
  CHECK(script["job"]["tokens"] == 10 * 8 * 400);
}

TEST_CASE("a recipe of NeMo RL inherits, and its length holds the prompt too") {
  const Scratch scratch;
  write("grpo_base.yaml",
        R"(grpo: {num_prompts_per_step: 16, num_generations_per_prompt: 8, max_num_steps: 1000000}
policy:
  model_name: Qwen/Qwen3-0.6B
  train_global_batch_size: 64
  max_total_sequence_length: 512
  generation: {max_new_tokens: "${policy.max_total_sequence_length}", colocated: {enabled: true}}
cluster: {gpus_per_node: 8, num_nodes: 1}
)");
  const std::string recipe = R"(defaults: grpo_base.yaml
grpo: {max_num_steps: 30}
policy:
  max_total_sequence_length: 2048
  megatron_cfg: {enabled: true, pipeline_model_parallel_size: 2}
  generation: {colocated: {enabled: false, resources: {num_nodes: 1}}}
cluster: {num_nodes: 2}
)";
  const auto job = gated_rollouts("recipe.yaml", recipe, "--input-len 48");
  CHECK(job["verdict"] == "pass");
  CHECK(job["job"]["max_output_len"] == 2000);
  CHECK(job["job"]["steps"] == 30);
  CHECK(job["plan"]["layout"]["dp"] == 4);
  CHECK(job["plan"]["layout"]["rollout_gpus"] == 8);
  CHECK(gated_rollouts(
            "run.sh",
            "uv run examples/run_grpo.py --config recipe.yaml cluster.num_nodes=3")["plan"]["gpus"] == 24);
  CHECK(gated_rollouts("lost.yaml", replace_all(recipe, "grpo_base", "grpo_other"))["verdict"] == "unknown");
  write("grpo_loop.yaml", "defaults: grpo_loop.yaml\n");
  CHECK(contains(refusal("memory grpo_loop.yaml --gpu H100"), "from itself"));
}

TEST_CASE("a command for rollouts reads back as its plan") {
  const Scratch scratch;
  const std::string job = GENERATE(
      "--gpus 16", "--gpus 8 --method lora --mini-batch 128 --update-epochs 2",
      "--gpus 16 --async --rollout-gpus 8", "--gpus 8 --async --rollout-gpus 2 --global-batch 48",
      "--gpus 16 --task ppo --rollout-engine sglang", "--gpus 32 --model qwen3-30b-a3b",
      "--gpus 8 --framework trl --mini-batch 64", "--gpus 8 --framework trl --method lora --rollout-gpus 4",
      "--gpus 2 --method qlora", "--gpus 8 --rollout-engine hf --method lora --global-batch 8");
  const std::string known = " --gpu H200 --price-per-gpu-hour 2 --input-len 100 --output-len 500 ";
  const std::string plan =
      "plan --model qwen3-8b --task grpo --steps 60 --global-batch 64 --max-output-len 2048" + known + job;
  const Outcome emitted = run(plan + " --emit command");
  CAPTURE(job, emitted.out, emitted.err);
  REQUIRE(emitted.exit_code == 0);
  write("run.sh", emitted.out);
  const auto again = json_of("estimate run.sh" + known);
  const auto pick = json_of(plan + " --framework " + again["plan"]["layout"]["framework"].get<std::string>());
  CHECK(again["unread"].empty());
  CHECK(again["job"] == pick["job"]);
  CHECK(again["plan"]["layout"] == pick["plan"]["layout"]);
  CHECK(expected(again["plan"]["seconds_per_step"]) ==
        Approx(expected(pick["plan"]["seconds_per_step"])).epsilon(0.005));
}

}  // namespace
}  // namespace gpucost::test
