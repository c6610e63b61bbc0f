#include "support/random_jobs.hpp"
#include "support/run.hpp"

namespace gpucost::test {
namespace {

const std::string pretraining = "--params 8e9 --tokens 2e9";

void check_pruning(const std::string& flags) {
  CAPTURE(flags);
  const Outcome pruned = run("plan --json " + flags);
  const Outcome whole = run("plan --json --exhaustive " + flags);
  REQUIRE(pruned.exit_code == whole.exit_code);
  if (pruned.exit_code == bad_input) return;
  auto a = nlohmann::json::parse(pruned.out);
  auto b = nlohmann::json::parse(whole.out);
  a.erase("search");
  b.erase("search");
  CHECK(nlohmann::json::diff(a, b).dump().substr(0, 500) == "[]");
}

TEST_CASE("pruning changes nothing, ties included") {
  RandomFlags random(GENERATE(range(0U, 60U)));
  std::string flags = random.job();
  flags += random.one_of({"--max-gpus 8", "--max-gpus 32 --cloud aws,lambda",
                          "--max-gpus 128 --gpu H100,A100-40GB,L40S", "--gpus 16"});
  check_pruning(flags);
}

TEST_CASE("pruning keeps an offloaded base that only just fits its hosts") {
  check_pruning(
      "--model deepseek-v4-pro --method qlora --seq-len 4096 --tokens 4e9 --instance gpu-h200x1-141gb");
}

TEST_CASE("pruning changes nothing for a calibrated job or a large mixture of experts") {
  const Scratch scratch;
  REQUIRE(run("calibrate --params 8e9 --gpu H100 --gpus 16 --tokens-per-second 90k --peak-memory-gib 60 "
              "--output c.json")
              .exit_code == 0);
  check_pruning(pretraining + " --budget 2000 --calibration c.json --cloud aws,nebius");
  check_pruning("--model deepseek-v3 --tokens 1T --gpu H100,GB200 --cloud aws --max-gpus 1024");
}

TEST_CASE("more budget is never slower, and the pick keeps to it") {
  double hours = 1e9;
  for (const int budget : {450, 600, 1000, 5000}) {
    const auto plan = plan_of("plan " + pretraining + " --budget " + std::to_string(budget));
    REQUIRE_FALSE(plan.is_null());
    CHECK(number(plan["cost_usd"]["high"]) <= budget);
    CHECK(number(plan["needed_gib"]["high"]) <= number(plan["memory_gib"]["capacity"]));
    CHECK(expected(plan["hours"]) <= hours);
    hours = expected(plan["hours"]);
  }
}

TEST_CASE("a later deadline is never dearer") {
  double cost = 1e9;
  for (const int hours : {1, 3, 12, 100}) {
    const auto plan =
        plan_of("plan " + pretraining + " --max-gpus 128 --deadline " + std::to_string(hours) + "h");
    CHECK(number(plan["hours"]["high"]) <= hours);
    CHECK(expected(plan["cost_usd"]) <= cost);
    cost = expected(plan["cost_usd"]);
  }
}

TEST_CASE("plan, estimate and check agree on the same job and offer") {
  const std::string flags =
      GENERATE(as<std::string>{}, "--params 8e9 --tokens 2e9",
               "--model llama-3-8b --method qlora --examples 50k --mean-len 600 --epochs 3");
  const auto pick = plan_of("plan --cloud aws --budget 2000 " + flags);
  const std::vector<std::string> offer{"--instance",   pick["instance"], "--region",
                                       pick["region"], "--gpus",         pick["gpus"].dump()};
  const auto estimate = plan_of("estimate " + flags, offer);
  for (const char* key : {"layout", "hours", "cost_usd", "memory_gib"}) CHECK(estimate[key] == pick[key]);
  CHECK(json_of("check " + flags, offer)["gated_usd"] == pick["cost_usd"]["high"]);
}

// Each rival comes from `estimate`, which knows nothing of the search's pruning, contenders or frontier.
TEST_CASE("no plan beats the pick") {
  const auto [goal, budget, deadline] =
      GENERATE(std::tuple{" --budget 1000", 1000.0, 1e9}, std::tuple{" --deadline 3h", 1e9, 3.0});
  const std::string instances = "p5.48xlarge,p4d.24xlarge,g6e.48xlarge,p5en.48xlarge,p6-b200.48xlarge";
  const auto pick = plan_of("plan --max-gpus 64 --instance " + instances + " " + pretraining + goal);
  REQUIRE_FALSE(pick.is_null());
  const char* const measure = deadline < 1e9 ? "cost_usd" : "hours";
  double best = 1e18;
  int rivals = 0;
  for (const std::string_view instance : split(instances, ',')) {
    for (const int nodes : {1, 2, 4, 8}) {
      const auto rival = plan_of("estimate " + pretraining,
                                 {"--instance", std::string(instance), "--nodes", std::to_string(nodes)});
      if (number(rival["chance_of_fitting"]) < 0.9 || number(rival["cost_usd"]["high"]) > budget ||
          number(rival["hours"]["high"]) > deadline)
        continue;
      ++rivals;
      best = std::min(best, expected(rival[measure]));
    }
  }
  CHECK(rivals > 1);
  CHECK(expected(pick[measure]) == Approx(best));
}

TEST_CASE("the frontier gets dearer and faster") {
  const auto answer = json_of("plan " + pretraining);
  const auto& frontier = answer["frontier"];
  REQUIRE(frontier.size() > 2);
  for (std::size_t i = 1; i < frontier.size(); ++i) {
    CHECK(expected(frontier[i]["cost_usd"]) > expected(frontier[i - 1]["cost_usd"]));
    CHECK(expected(frontier[i]["hours"]) < expected(frontier[i - 1]["hours"]));
  }
}

TEST_CASE("when nothing qualifies, the budget that is named would do") {
  const Outcome outcome = run("plan --budget 5 " + pretraining);
  CHECK(outcome.exit_code == 1);
  const auto answer = json_of("plan --budget 5 " + pretraining);
  CHECK(answer["plan"].is_null());
  const double enough = number(answer["no_plan"]["budget_usd"]);
  CHECK(run("plan " + pretraining + " --budget " + std::to_string(enough + 0.01)).exit_code == 0);
  CHECK(run("plan " + pretraining + " --budget " + std::to_string(enough - 0.01)).exit_code == 1);
}

TEST_CASE("with too small a budget, each saving that is offered is real") {
  const std::string tune =
      "plan --model llama-3-8b --method qlora --examples 50k --mean-len 600 --cloud aws --budget ";
  const auto savings = json_of(tune + "1")["savings"];
  REQUIRE(savings.size() >= 2);
  for (const auto& saving : savings) {
    const auto setting = saving["settings"].begin();
    const std::string flag = " --" + setting.key() + "=" + replace_all(setting.value().dump(), "\"", "");
    CAPTURE(flag);
    const std::string budget = std::to_string(number(saving["cost_usd"]["high"]) + 0.01);
    CHECK(run(tune + budget).exit_code == 1);
    CHECK(run(tune + budget, {flag.substr(1)}).exit_code == 0);
  }
}

TEST_CASE("start-up keeps a small job on few GPUs") {
  CHECK(number(plan_of("plan --model gpt2 --tokens 1e7 --budget 1e6 --max-gpus 1024")["gpus"]) <= 8);
}

TEST_CASE("the cap rises only to fit the model or meet the deadline") {
  CHECK(number(json_of("plan --budget 1e6 " + pretraining)["search"]["max_gpus"]) == 64);
  CHECK(number(plan_of("plan --model llama-3-70b --tokens 1T --deadline 20d --cloud aws")["gpus"]) > 64);
}

TEST_CASE("layouts are those that the trainer can run") {
  const auto answer = json_of("plan --model llama-3-70b --tokens 1e9 --framework hf");
  REQUIRE_FALSE(answer["frontier"].empty());
  for (const auto& plan : answer["frontier"]) {
    CHECK(plan["layout"]["tp"] == 1);
    CHECK(plan["layout"]["pp"] == 1);
  }
  CHECK(plan_of(
            "plan --model llama-3-8b --method qlora --tokens 1e9 --framework unsloth --budget 1e5")["gpus"] ==
        1);
}

}  // namespace
}  // namespace gpucost::test
