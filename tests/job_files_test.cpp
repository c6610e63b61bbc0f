#include "support/job_files.hpp"
#include "support/run.hpp"

namespace gpucost::test {
namespace {

nlohmann::json job_in(const std::string& text, const std::string& flags = "") {
  write("job.yaml", text);
  return json_of("check job.yaml " + flags)["jobs"][0];
}

void check_settings(const std::string& text, const char* wanted) {
  const auto settings = job_in(text)["settings"];
  const auto facts = nlohmann::json::parse(wanted);
  for (const auto& [key, value] : facts.items()) {
    CAPTURE(text, key);
    CHECK(settings.value(key, nlohmann::json()) == value);
  }
}

TEST_CASE("each trainer's absent keys take that trainer's defaults") {
  const Scratch scratch;
  check_settings(
      axolotl,
      R"({"method": "qlora", "lora_rank": 32, "seq_len": 2048, "packing": true, "grad_accum": 4, "epochs": 2, "recompute": "full"})");
  check_settings("base_model: gpt2\n",
                 R"({"method": "full", "recompute": "none", "zero": 0, "framework": "axolotl"})");
  check_settings("model_name_or_path: gpt2\nstage: dpo\ndo_train: true\nfinetuning_type: lora\n",
                 R"({"task": "dpo", "lora_rank": 8, "seq_len": 2048, "recompute": "full", "epochs": 3})");
  check_settings("model_name_or_path: gpt2\nuse_peft: true\nmax_steps: -1\nmax_seq_length: '512'\n",
                 R"({"method": "lora", "seq_len": 512, "micro_batch": 8, "steps": null})");
}

TEST_CASE("sharding files give the stage, the offload and the GPU count") {
  const Scratch scratch;
  check_settings(
      R"({"train_batch_size": "auto", "zero_optimization": {"stage": 2, "offload_optimizer": {"device": "cpu"}}})",
      R"({"zero": 2, "offload": "optimizer", "global_batch": null})");
  check_settings(
      "distributed_type: FSDP\nnum_machines: 2\nnum_processes: 16\nfsdp_config: {fsdp_sharding_strategy: "
      "HYBRID_SHARD}\n",
      R"({"zero": 3, "hybrid_shard": true, "gpus": 16, "nodes": 2})");
}

TEST_CASE("hardware files count every GPU once") {
  const Scratch scratch;
  check_settings(
      "num_nodes: 2\n" + skypilot,
      R"({"gpu": "A100-40GB", "gpus": 16, "cloud": "aws", "region": "us-east-1", "disk_gb": 256})");
  check_settings(R"(apiVersion: kubeflow.org/v1
kind: PyTorchJob
spec:
  pytorchReplicaSpecs:
    Master: &pod
      template:
        spec:
          nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
          containers:
            - resources: {limits: {nvidia.com/gpu: "8"}, requests: {nvidia.com/gpu: 8}}
    Worker:
      <<: *pod
      replicas: 3
)",
                 R"({"gpu": "H100", "gpus": 32})");
  check_settings(
      "apiVersion: trainer.kubeflow.org/v1alpha1\nkind: TrainJob\nspec:\n  trainer: {numNodes: 2, "
      "resourcesPerNode: {limits: {nvidia.com/gpu: 4}}}\n",
      R"({"gpus": 8})");
}

TEST_CASE("a file gives the same verdict however it was saved") {
  const Scratch scratch;
  const std::string flags = "--tokens 1e8 --instance g5.12xlarge --budget 500";
  const auto clean = job_in(axolotl, flags);
  REQUIRE(clean["verdict"] == "pass");
  std::string reversed;
  for (const std::string_view line : split(axolotl, '\n')) reversed.insert(0, std::string(line) + "\n");
  for (const std::string& text :
       {"\xEF\xBB\xBF" + axolotl, replace_all(axolotl, "\n", "\r\n"), replace_all(axolotl, "\n", "\r"),
        reversed, "# Title\n\n---\n" + axolotl + "\n\n", replace_all(axolotl, "true", "True"),
        replace_all(axolotl, "2048", "\"2048\"")}) {
    CHECK(job_in(text, flags)["gated_usd"] == clean["gated_usd"]);
  }
}

TEST_CASE("what is not modelled or not resolved is named, and never passes") {
  const Scratch scratch;
  const std::string flags = "--tokens 1e8 --gpu H100 --gpus 8 --budget 1e6";
  for (const auto& [text, part] : std::vector<std::pair<std::string, std::string>>{
           {axolotl + "rl: kto\n", "kto"},
           {replace_all(axolotl, "2048", "${LENGTH}"), "LENGTH"},
           {axolotl + "deepspeed: gone.json\n", "gone.json"},
           {"model_name_or_path: gpt2\nteacher_model_name_or_path: gpt2-xl\n", "teacher"}}) {
    const auto job = job_in(text, flags);
    CHECK(job["verdict"] == "unknown");
    CHECK(contains(lowercase(job["unknowns"].dump()), lowercase(part)));
    CHECK(run("estimate job.yaml " + flags).exit_code == 3);
  }
  CHECK(job_in(replace_all(sagemaker, "ml.p3.2xlarge", "ml.p9.48xlarge"), "--budget 1e9")["verdict"] ==
        "unknown");
}

TEST_CASE("files that contradict each other are cited by line, and a flag settles it") {
  const Scratch scratch;
  write("a.yml", axolotl);
  write("ds.json", "{\n  \"train_micro_batch_size_per_gpu\": 8\n}\n");
  const std::string message = refusal("memory a.yml ds.json --gpu H100");
  CHECK(contains(message, "a.yml:8"));
  CHECK(contains(message, "ds.json:2"));
  CHECK(plan_of("memory a.yml ds.json --gpu H100 --micro-batch 4")["layout"]["micro_batch"] == 4);
}

TEST_CASE("of alternative hardware, plan leaves out what cannot run the job, and check does not") {
  const Scratch scratch;
  write("a.yml", axolotl);
  write("sky.yaml", "resources: {accelerators: [K80:1, L40S:1]}\nrun: x\n");
  CHECK(plan_of("plan a.yml sky.yaml --tokens 1e8")["gpu"] == "L40S");
  CHECK(contains(refusal("check a.yml sky.yaml --tokens 1e8"), "K80"));
}

TEST_CASE("advice on fitting uses the file's own keys, and keeps the global batch") {
  const Scratch scratch;
  write("a.yml", replace_all(axolotl, "micro_batch_size: 2", "micro_batch_size: 16"));
  const Outcome outcome = run("memory a.yml --gpu L4");
  CHECK(outcome.exit_code == 1);
  CHECK(contains(outcome.out, "micro_batch_size: 2, gradient_accumulation_steps: 32"));
}

TEST_CASE("hostile or broken files are refused with their cause") {
  const Scratch scratch;
  std::string bomb = "base_model: gpt2\na0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i)
    bomb +=
        replace_all(replace_all("aN: &aN [*aM, *aM]\n", "N", std::to_string(i)), "M", std::to_string(i - 1));
  for (const auto& [text, part] :
       std::vector<std::pair<std::string, std::string>>{{bomb, "alias"},
                                                        {"a: " + std::string(100'000, '['), "nest"},
                                                        {std::string(100'000, '['), "nest"},
                                                        {"a: &a [*a]\n", "alias"},
                                                        {axolotl + std::string(1 << 20, '#'), "larger"},
                                                        {axolotl + "lora_r: 8\n", "lora_r"},
                                                        {"a:\n\tb: 1\n", "tabs"},
                                                        {"", "no job"},
                                                        {"colour: blue\n", "not a job file"}}) {
    write("job.yaml", text);
    const std::string message = refusal("check job.yaml");
    CAPTURE(message);
    CHECK(contains(message, part));
  }
}

}  // namespace
}  // namespace gpucost::test
