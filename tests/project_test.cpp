#include "support/run.hpp"

namespace gpucost::test {
namespace {

const std::string team_project = R"(version: 1
defaults: {gpu: H100, gpus: 8}
jobs:
  sweep: {model: llama-3-8b, tokens: 2e8, method: lora, repeats: 20, parallel: 5}
  final: {model: qwen3-14b, tokens: 1e9}
)";

TEST_CASE("a project's total holds every job and its repeats") {
  const Scratch scratch;
  write("gpucost.yaml", team_project);
  const auto project = json_of("estimate");
  const auto one_run = plan_of("estimate --model llama-3-8b --tokens 2e8 --method lora --gpu H100 --gpus 8");
  const auto sweep = project["jobs"][0];
  const auto final_run = project["jobs"][1];
  CHECK(expected(sweep["cost_usd"]) == Approx(20 * expected(one_run["cost_usd"])));
  CHECK(expected(sweep["plan"]["hours"]) == Approx(4 * expected(one_run["hours"])));
  CHECK(plan_of("estimate --job sweep")["cost_usd"] == sweep["cost_usd"]);
  CHECK(expected(project["cost_usd"]) ==
        Approx(expected(sweep["cost_usd"]) + expected(final_run["cost_usd"])));

  // Between jobs that err apart and jobs that err as one.
  const auto above = [](const nlohmann::json& of) {
    return number(of["cost_usd"]["high"]) - expected(of["cost_usd"]);
  };
  CHECK(above(project) > 1.05 * std::hypot(above(sweep), above(final_run)));
  CHECK(above(project) < above(sweep) + above(final_run));
  CHECK(run("estimate --budget " + std::to_string(0.99 * number(project["cost_usd"]["high"]))).exit_code ==
        1);
  CHECK(run("estimate --budget " + std::to_string(1.01 * number(project["cost_usd"]["high"]))).exit_code ==
        0);
}

TEST_CASE("a project with a job that is not understood has no total") {
  const Scratch scratch;
  write("gpucost.yaml", team_project + "  <b>vague: {files: train.sh}\n");
  write("train.sh", "python train.py --model_name_or_path $MODEL\n");
  CHECK(run("estimate").exit_code == 3);
  CHECK(json_of("estimate")["cost_usd"].is_null());
  CHECK(contains(run("estimate --format html").out, "&lt;b&gt;vague"));
}

TEST_CASE("a search gives each repeat its part of the budget, and advises on the whole") {
  const Scratch scratch;
  write("gpucost.yaml", team_project);
  const std::string said = run("plan --job sweep --budget 100").out;
  const std::size_t advice = said.find("--budget ") + std::string("--budget ").size();
  const double enough = std::stod(said.substr(advice));
  CHECK(run("plan --job sweep --budget " + std::to_string(enough)).exit_code == 0);
  CHECK(run("plan --job sweep --budget " + std::to_string(0.9 * enough)).exit_code == 1);
}

}  // namespace
}  // namespace gpucost::test
