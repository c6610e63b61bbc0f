#include <random>

#include "gpucost/cost/completions.hpp"
#include "gpucost/cost/constants.hpp"
#include "support/run.hpp"

namespace gpucost::test {
namespace {

const std::string grpo_job =
    " --model qwen3-8b --task grpo --steps 100 --global-batch 64 --input-len 200 --max-output-len 4096 ";
const std::string grpo_node = grpo_job + "--output-len 1000 --gpu H100 --gpus 8 ";

double rollout_step(const std::string& flags) {
  return expected(plan_of("estimate" + flags)["seconds_per_step"]);
}
double part_of_step(const std::string& flags, const char* part) {
  return number(plan_of("estimate" + flags)["step_seconds"][part]);
}

TEST_CASE("the stretches of decoding hold every token, and end by the cap") {
  const double cap = GENERATE(1.0, 200.0, 8192.0, 1.6e7);
  const double mean = std::max(1.0, cap * GENERATE(1e-4, 0.1, 0.6, 0.99, 1.0));
  double tokens = 0;
  double unfinished = 1;
  for (const Stretch& stretch : stretches_of(mean, cap, 0.5)) {
    CHECK(stretch.unfinished <= unfinished + 1e-6);
    CHECK(stretch.start + stretch.tokens <= cap * (1 + 1e-12));
    unfinished = stretch.unfinished;
    tokens += stretch.tokens * stretch.unfinished;
  }
  CHECK(tokens == Approx(mean).epsilon(1e-4));
}

TEST_CASE("the longest completion is that of a simulation") {
  std::mt19937 engine(7);
  const double spread = fitted_constants()[Constant::rollout_spread];
  std::lognormal_distribution<double> length(std::log(1000) - spread * spread / 2, spread);
  constexpr int steps = 200;
  double sum = 0;
  for (int step = 0; step < steps; ++step) {
    double longest = 0;
    for (int i = 0; i < 64 * 8; ++i) longest = std::max(longest, length(engine));
    sum += longest;
  }
  CHECK(number(plan_of("estimate" + grpo_node + "--max-output-len 64k")["rollouts"]["longest_completion"]) ==
        Approx(sum / steps).epsilon(0.05));
}

TEST_CASE("no number of GPUs generates faster than the weights can be read for each token") {
  const auto plan = plan_of("estimate" + grpo_node + "--gpus 512 --rollout-tp 1");
  CHECK(number(plan["step_seconds"]["generation"]) >
        number(plan["rollouts"]["longest_completion"]) * 15e9 / 3.35e12);
  CHECK(expected(plan["seconds_per_step"]) > rollout_step(grpo_node + "--gpus 256 --rollout-tp 1") * 0.8);
}

TEST_CASE("each thing that a step does more makes it longer") {
  const auto [less, more] =
      GENERATE(table<std::string, std::string>({{"--no-reference", "--reference"},
                                                {"--rollouts 8", "--rollouts 8 --task ppo"},
                                                {"", "--update-epochs 2"},
                                                {"", "--mini-batch 8"},
                                                {"", "--no-rollout-graphs"},
                                                {"", "--rollout-engine hf"},
                                                {"", "--pad-to-limit"},
                                                {"--async", "--no-async"},
                                                {"--rollout-gpus 0", "--rollout-gpus 4"},
                                                {"--rollout-tp 1", "--rollout-tp 1 --memory-share 0.25"},
                                                {"--method lora", "--method qlora"}}));
  CAPTURE(less, more);
  CHECK(rollout_step(grpo_node + less) * 1.02 < rollout_step(grpo_node + more));
}

TEST_CASE("asynchronous pools take about the slower one's time") {
  const std::string split = grpo_node + "--gpus 16 --rollout-gpus 8 --micro-batch 2 ";
  const double training = rollout_step(split) - part_of_step(split, "generation");
  const auto async = plan_of("estimate" + split + "--async");
  const double slower = std::max(training, number(async["rollouts"]["generation_seconds"]));
  CHECK(expected(async["seconds_per_step"]) >= slower);
  CHECK(expected(async["seconds_per_step"]) < 1.3 * slower);
}

TEST_CASE("asynchronous training is offered and never picked") {
  const std::string job = "plan" + grpo_job + "--output-len 1000 --gpu H100 --gpus 32";
  const auto answer = json_of(job);
  CHECK(answer["job"]["async"] == false);
  CHECK(contains(answer["notes"].dump(), "With --async"));
  CHECK_FALSE(contains(json_of(job + " --no-async")["notes"].dump(), "--async"));
  CHECK(contains(run(job).out, "the longest completion"));
}

TEST_CASE("the search finds the best placement, with or without pruning") {
  const std::string job =
      grpo_job + "--output-len 1000 --gpu H100,L40S " +
      GENERATE(std::string("--async"), "--framework trl --method lora",
               "--model qwen3-30b-a3b --task ppo --rollouts 2", "--framework trl --no-async");
  CAPTURE(job);
  CHECK(json_of("plan --max-gpus 32" + job)["frontier"] ==
        json_of("plan --max-gpus 32 --exhaustive" + job)["frontier"]);
  const std::string named = job + " --gpus 16 --instance p5.48xlarge";
  for (const char* pin : {" --rollout-gpus 0", " --rollout-gpus 8", " --rollout-tp 1", " --rollout-tp 8"}) {
    const auto pinned = plan_of("estimate" + named + pin);
    if (number(pinned["chance_of_fitting"]) >= 0.9)
      CHECK(rollout_step(named) <= expected(pinned["seconds_per_step"]));
  }
}

TEST_CASE("an engine that stays awake adds to the trainer's memory, and one that sleeps does not") {
  const std::string job = "memory" + grpo_node +
                          "--framework trl --method lora --micro-batch 1 --recompute full --zero 0 "
                          "--rollout-gpus 0 --memory-share 0.4 ";
  const auto needed = [&](const char* more) { return number(plan_of(job + more)["memory_gib"]["needed"]); };
  CHECK(needed("--no-rollout-sleep") - needed("--rollout-sleep --rollout-tp 8") ==
        Approx(0.4 * 79.6).epsilon(0.01));
  const Outcome cramped = run("memory" + grpo_node + "--rollout-tp 1 --memory-share 0.1");
  CHECK(cramped.exit_code == 1);
  CHECK(contains(cramped.out, "the rollout engine needs"));
  CHECK(contains(cramped.out, "--memory-share 0.4"));
}

TEST_CASE("with no mean length the range reaches to the cap, and the gate takes the cap") {
  const std::string job =
      grpo_job + "--instance p5.48xlarge --region us-east-1 --micro-batch 1 --recompute full --rollout-tp 2 ";
  const auto at_cap = plan_of("estimate" + job + "--output-len 4096");
  const auto open = plan_of("estimate" + job);
  CHECK(number(open["cost_usd"]["high"]) > expected(at_cap["cost_usd"]));
  CHECK(number(open["seconds_per_step"]["high"]) >= Approx(number(at_cap["seconds_per_step"]["high"])));
  CHECK(number(json_of("check" + job)["gated_usd"]) == Approx(number(at_cap["cost_usd"]["high"])));
  CHECK(run("check --model qwen3-8b --task grpo --steps 9 --gpu H100 --input-len 9 --output-len 99")
            .exit_code == 3);
  CHECK(run("check --model qwen3-8b --task grpo --steps 9 --gpu H100 --max-output-len 99").exit_code == 3);
}

TEST_CASE("rollouts that cannot be are refused by name") {
  const auto [flags, named] =
      GENERATE(table<std::string, std::string>({{"--output-len 5000", "over the cap"},
                                                {"--rollout-gpus 8", "--rollout-gpus"},
                                                {"--rollout-tp 3", "--rollout-tp"},
                                                {"--mini-batch 1024", "--mini-batch"},
                                                {"--mini-batches 7", "--mini-batches"},
                                                {"--rollout-engine hf --async", "--async"},
                                                {"--global-batch 16M --rollouts 4096", "--global-batch"},
                                                {"--task dpo", "generates nothing"}}));
  CHECK(contains(refusal("estimate" + grpo_node + flags), named));
}

TEST_CASE("a pilot of rollouts is stored whole, and corrects them") {
  const Scratch scratch;
  const double rate = expected(plan_of("estimate" + grpo_node)["tokens_per_second"]) / 2;
  REQUIRE(run("calibrate" + grpo_node + "--output c.json --tokens-per-second " + std::to_string(rate))
              .exit_code == 0);
  CHECK(expected(plan_of("estimate" + grpo_node + "--calibration c.json")["tokens_per_second"]) ==
        Approx(rate).epsilon(0.1));
}

}  // namespace
}  // namespace gpucost::test
