#include "support/job_files.hpp"
#include "support/run.hpp"

namespace gpucost::test {
namespace {

struct Files : Scratch {
  Files() {
    write("axolotl.yml", axolotl);
    write("sky.yaml", skypilot);
    write("nightly.yaml", sagemaker);
  }
};

TEST_CASE("a manifest alone is gated on price x count x time limit") {
  const Files files;
  const auto job = json_of("check nightly.yaml --budget 200")["jobs"][0];
  CHECK(job["basis"] == "ceiling");
  CHECK(number(job["gated_usd"]) == Approx(2 * 3.825 * 24).margin(0.1));
  CHECK(run("check nightly.yaml --budget 200").exit_code == 0);
  CHECK(run("check nightly.yaml --budget 183").exit_code == 1);
}

TEST_CASE("an unstated region and alternative hardware are priced at their dearest") {
  const Files files;
  write("anywhere.yaml", replace_all(sagemaker, "  region: us-west-2\n", ""));
  CHECK(number(json_of("check anywhere.yaml")["gated_usd"]) > 200);
  write("either.yaml",
        "resources: {infra: aws/us-east-1, accelerators: [T4:1, H100:8, A10G:1]}\nrun: python train.py");
  CHECK(json_of("check either.yaml --time-limit 1h")["jobs"][0]["plan"]["gpu"] == "H100");
}

TEST_CASE("a cluster that is sold by the fortnight is the worst case only where nothing else matches") {
  const std::string job = "check --model gpt2 --tokens 1e9 --gpu H100 --gpus 16";
  CHECK(number(json_of(job)["gated_usd"]) < 200);
  CHECK(number(json_of(job + " --cloud lambda")["gated_usd"]) > 10'000);
}

TEST_CASE("complementary files merge into a forecast, and separate jobs add up") {
  const Files files;
  const auto job = json_of("check axolotl.yml sky.yaml --tokens 4e8 --budget 5000")["jobs"].at(0);
  CHECK(job["basis"] == "forecast");
  CHECK(job["job"]["global_batch"] == 2 * 4 * 8);
  CHECK(job["job"]["tokens"] == 8e8);
  CHECK(job["gated_usd"] == job["plan"]["cost_usd"]["high"]);

  write("weekly.yaml", sagemaker);
  CHECK(number(json_of("check nightly.yaml weekly.yaml")["gated_usd"]) == Approx(2 * 183.65).margin(0.2));
  CHECK(run("check nightly.yaml weekly.yaml --budget 200").exit_code == 1);
}

TEST_CASE("cannot tell names the flags that would settle it") {
  const Files files;
  CHECK(run("check axolotl.yml --budget 500").exit_code == 3);
  CHECK(json_of("check axolotl.yml --budget 500")["jobs"][0]["missing"] ==
        nlohmann::json({"--tokens", "--gpu"}));
  CHECK(json_of("check axolotl.yml sky.yaml --examples 50k --budget 500")["jobs"][0]["missing"] ==
        nlohmann::json({"--mean-len"}));
  CHECK(run("check axolotl.yml --budget 500 --tokens 1e7 --gpu H100").exit_code == 0);
}

TEST_CASE("hardware that the catalog lacks is unknown in a file, and a slip in a flag") {
  const Files files;
  write("new.yaml", replace_all(skypilot, "A100:8", "Z900:8"));
  CHECK(run("check new.yaml --time-limit 1h").exit_code == 3);
  CHECK(run("check sky.yaml --time-limit 1h --gpu Z900").exit_code == 2);
}

TEST_CASE("a job fails if it will not fit, or will be cut off") {
  const Files files;
  CHECK(contains(run("check axolotl.yml sky.yaml --tokens 1e6 --seq-len 64k --budget 1e6").out,
                 "does not fit"));
  const Outcome outcome = run("check nightly.yaml --model gpt2 --tokens 1e11 --budget 1e6");
  CHECK(outcome.exit_code == 1);
  CHECK(contains(outcome.out, "cut off"));
}

TEST_CASE("a CPU instance is priced where its price is known, and is otherwise unknown") {
  const Files files;
  write("cpu.yaml", replace_all(sagemaker, "ml.p3.2xlarge", "ml.m5.large"));
  CHECK(run("check cpu.yaml --budget 100").exit_code == 3);
  CHECK(number(json_of("check cpu.yaml --region us-east-1")["gated_usd"]) ==
        Approx(2 * 0.115 * 24).margin(0.06));
  write("prices.csv", "instance,usd_per_hour\nml.m5.large,1\n");
  CHECK(number(json_of("check cpu.yaml --prices prices.csv")["gated_usd"]) == Approx(48).margin(0.06));
}

TEST_CASE("gpucost.yaml gives each job its files, flags and budget") {
  const Files files;
  const std::string project =
      "version: 1\ndefaults: {budget: 100}\njobs:\n  tune: {files: [axolotl.yml, sky.yaml], tokens: 1e7}\n  "
      "nightly:\n    files: nightly.yaml\n";
  write("gpucost.yaml", project);
  const auto gate = json_of("check");
  CHECK(gate["jobs"][0]["verdict"] == "pass");
  CHECK(gate["jobs"][1]["verdict"] == "fail");
  CHECK(run("check --job tune").exit_code == 0);
  CHECK(json_of("estimate --job tune")["job"]["tokens"] == 2e7);
  write("gpucost.yaml", project + "    budget: $200\n");
  CHECK(run("check").exit_code == 0);
  write("gpucost.yaml", project + "    budgte: 200\n");
  const std::string message = refusal("check");
  CHECK(contains(message, "gpucost.yaml:7"));
  CHECK(contains(message, "did you mean budget"));
}

TEST_CASE("a full fine-tune of a named model costs the same in its own baseline") {
  const Scratch scratch;
  const std::string check = "check --model llama-3-8b --tokens 1e8 --gpu H100 --gpus 8";
  write("main.json", run(check + " --json").out);
  CHECK(json_of(check + " --baseline main.json")["baseline"]["change_usd"] == 0);
}

TEST_CASE("a baseline shows the change, its cause and its line") {
  const Files files;
  const std::string check = "check axolotl.yml sky.yaml --tokens 4e8";
  write("main.json", run(check + " --json").out);
  CHECK(run(check + " --baseline main.json --max-increase 0%").exit_code == 0);

  write("axolotl.yml", replace_all(axolotl, "num_epochs: 2", "num_epochs: 3"));
  const auto baseline = json_of(check + " --baseline main.json")["baseline"];
  CHECK(baseline["jobs"][0]["changed"] ==
        nlohmann::json::parse(R"([{"key": "epochs", "before": "2", "after": "3"}])"));
  CHECK(number(baseline["change_usd"]) / number(baseline["gated_usd"]) == Approx(0.5).margin(0.02));
  CHECK(run(check + " --baseline main.json --max-increase 60%").exit_code == 0);
  CHECK(run(check + " --baseline main.json --max-increase $5").exit_code == 1);
  const Outcome outcome =
      run(check + " --baseline main.json --max-increase 10%", {}, {.github_actions = true});
  CHECK(outcome.exit_code == 1);
  CHECK(outcome.err.starts_with("::error file=axolotl.yml,line=10,"));
}

TEST_CASE("both sides of a comparison are priced from today's tables") {
  const Files files;
  write("main.json", run("check nightly.yaml --json").out);
  write("dearer.csv", "instance,usd_per_hour\nml.p3.2xlarge,10\n");
  const auto gate = json_of("check nightly.yaml --baseline main.json --max-increase 1% --prices dearer.csv");
  CHECK(number(gate["gated_usd"]) > 480);
  CHECK(gate["verdict"] == "pass");
}

TEST_CASE("an endpoint is gated by the month, and by SageMaker's rules for partitions") {
  const Scratch scratch;
  write(
      "endpoint.json",
      R"({"ProductionVariants": [{"VariantName": "all", "InstanceType": "ml.p4d.24xlarge", "InitialInstanceCount": 1,
    "ManagedInstanceScaling": {"MaxInstanceCount": 3}}]})");
  const auto job = json_of("check endpoint.json --monthly-budget 1e6")["jobs"][0];
  CHECK(job["plan"]["nodes"] == 3);
  CHECK(number(job["gated_usd"]) == Approx(730 * number(job["plan"]["usd_per_hour"])));
  CHECK(run("check endpoint.json --budget 1e6").exit_code == 3);
  CHECK(run("check endpoint.json --monthly-budget 1000").exit_code == 1);

  const auto verdict = [](const std::string& type, int devices, int copies) {
    const nlohmann::json needs{{"AcceleratorPartitionType", type},
                               {"NumberOfAcceleratorDevicesRequired", devices}};
    write("component.json", nlohmann::json{{"Specification", {{"ComputeResourceRequirements", needs}}},
                                           {"RuntimeConfig", {{"CopyCount", copies}}}}
                                .dump());
    return run("check endpoint.json component.json --monthly-budget 1e6").exit_code;
  };
  CHECK(verdict("mig-3g.20gb", 1, 48) == 0);
  CHECK(verdict("mig-3g.20gb", 1, 49) == 1);
  CHECK(verdict("mig-3g.20gb", 2, 1) == 1);
  CHECK(verdict("mig-3g.40gb", 1, 1) == 1);
  write("endpoint.json", replace_all(read("endpoint.json"), "p4d.24xlarge", "m5.large"));
  CHECK(verdict("mig-3g.20gb", 1, 1) == 1);
}

}  // namespace
}  // namespace gpucost::test
