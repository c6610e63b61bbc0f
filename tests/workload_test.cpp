#include "support/catch.hpp"
#include "support/typed_jobs.hpp"

namespace gpucost::test {
namespace {

Estimate on_one(std::string_view gpu, const Job& job, const Layout& layout = {}) {
  return Evaluator(job, chip(gpu)).estimate(chip(gpu).usual, layout);
}

// The example of CONTRIBUTING.md: a frozen teacher scores every row.
void distil_from_llama_8b(Workload& workload, const Phase& training, const Job& /*unused*/) {
  const TowerId teacher = workload.add_tower({.model = preset("llama-3-8b")});
  workload.step = {training, {.tower = teacher, .pass = Pass::forward, .lengths = training.lengths}};
}

TEST_CASE("a new task is one function: a teacher adds its weights and its forward pass") {
  const Task distillation{.name = "distil", .list_phases = distil_from_llama_8b};
  Job job = job_for("llama-3.2-1b", "megatron", 8);
  const Estimate alone = on_one("H200", job);
  job.task = &distillation;
  const Estimate taught = on_one("H200", job);

  const double teacher = total_parameters(*preset("llama-3-8b"));
  CHECK((taught.memory.live[MemoryPart::weights] - alone.memory.live[MemoryPart::weights]).in(byte) ==
        Approx(2 * teacher));
  CHECK(taught.memory.live[MemoryPart::optimizer] == alone.memory.live[MemoryPart::optimizer]);
  // Forward is one of the three GEMMs that training runs for each matrix.
  const Seconds training_it = on_one("H200", job_for("llama-3-8b", "megatron", 8)).step[TimePart::matmul];
  CHECK((taught.step[TimePart::matmul] - alone.step[TimePart::matmul]) / training_it ==
        Approx(1.0 / 3).epsilon(0.05));
}

TEST_CASE("every task trains its first tower on the job's rows") {
  for (const Task& task : tasks()) {
    Job job = job_for("gpt2", "hf", 8, 512);
    job.task = &task;
    if (task.has_teacher) job.teacher = job.model;
    if (task.usual_rollouts > 0) job.rollouts = {.prompt = 12, .completion = 500, .cap = 500};
    const Workload workload = workload_of(job, chip("H100"));
    CAPTURE(task.name);
    CHECK(workload.step.front().tower == 0);
    CHECK(workload.step.front().pass == Pass::train);
    CHECK(workload.step.front().sequences_per_row == task.sequences_per_row);
    CHECK(on_one("H100", job).step[TimePart::matmul] >=
          on_one("H100", job_for("gpt2", "hf", 8, 512)).step[TimePart::matmul]);
  }
}

TEST_CASE("a new trainer is one row: its engine decides where the master weights are") {
  tables::TrainersRow row = find_named(trainers(), "hf")->row;
  row.sharded_engine = "deepspeed fsdp2:2030";
  const Trainer trainer(row);
  Job job = job_for("llama-3-8b", "hf", 8);
  job.software.trainer = &trainer;
  const auto bytes_of_a_weight = [&](int year) {
    job.software.year = year;
    const Memory memory = on_one("H100", job, {.dp = 8, .zero = 3, .shard_size = 8}).memory;
    return 8 * memory.live[MemoryPart::weights].in(byte) / total_parameters(*job.model);
  };
  CHECK(bytes_of_a_weight(2029) == Approx(2));
  CHECK(bytes_of_a_weight(2030) == Approx(4));
}

TEST_CASE("no trainer gets slower on the same GPU as its software gets newer") {
  for (const Trainer& trainer : trainers()) {
    Job job = job_for("qwen3-30b-a3b", trainer.name, 8);
    job.software.fused_loss = false;  // a chunked loss gives up time for memory
    Seconds before = forever;
    for (job.software.year = 2021; job.software.year <= 2028; ++job.software.year) {
      CAPTURE(trainer.name, job.software.year);
      const Seconds step = on_one("H100", job).step.total();
      CHECK(step <= before);
      before = step;
    }
  }
}

TEST_CASE("a new precision is one row: its GEMMs run at the rate of their format") {
  Accelerator future = chip("B200");
  future.peaks[static_cast<std::size_t>(Format::int4)] = 4 * future.peak_16_bit();
  const Precision four_bit{.name = "int4", .numerics = {.matmul = Format::int4, .master = Format::fp32}};
  Job job = job_for("llama-3-8b", "megatron", 8);
  const auto matmul_time = [&](const Precision* precision) {
    job.precision = precision;
    return Evaluator(job, future).step(future.usual, {})[TimePart::matmul];
  };
  CHECK(matmul_time(&four_bit) < 0.7 * matmul_time(find_named(precisions(), "fp8")));
  CHECK(matmul_time(&four_bit) > matmul_time(nullptr) / 4);
  job.precision = &four_bit;
  CHECK(why_impossible(job, chip("B200")) == Obstacle::narrow_matmul);
}

TEST_CASE("every format that can be served holds the layers' matrices at its own size") {
  const auto model = preset("llama-3-8b");
  constexpr double in_layers = 32.0 * (2 * 4096 * 4096 + 2 * 4096 * 1024 + 3 * 4096 * 14336);
  for (const tables::FormatsRow& row : tables::formats) {
    if (!row.serves) continue;
    const Service service{
        .model = model, .weights = exact_choice<Format>(row.format), .input_len = 8, .output_len = 8};
    const Bytes weights = Replica(service, {chip("H100"), chip("H100").usual}, 1).weights();
    CAPTURE(row.format);
    CHECK(weights.in(byte) ==
          Approx(in_layers * (row.bits + row.scale_bits) / 8 + 2 * (total_parameters(*model) - in_layers)));
  }
}

TEST_CASE(
    "a packed row is full whatever its documents' length, and a padded one grows with its micro-batch") {
  const Lengths padded{.limit = 2048, .mean_document = 500};
  CHECK(padded.padded(1) == 500);
  CHECK(padded.padded(8) > padded.padded(2));
  CHECK(padded.padded(1e9) == 2048);
  CHECK(Lengths{.limit = 2048, .mean_document = 500, .spread = 0}.padded(8) == 500);
  CHECK(Lengths{.limit = 2048, .mean_document = 500, .batching = Batching::packed}.mean() == 2048);
}

TEST_CASE("an answer needs only typed values, and a refusal is one of them") {
  Request request{.job = job_for("llama-3-8b", "pytorch", 64),
                  .hardware = {.accelerators = {&chip("H100")}, .gpus = 8}};
  request.job.amount.steps = 100;
  const Tables tables;
  const auto estimate = std::get<EstimateAnswer>(answer(EstimateQuery{{request}}, tables));
  CHECK(estimate.plan.training / estimate.plan.estimate.step.total() == Approx(100));

  request.job.pins.tp = 3;
  const auto refused = std::get<Refused>(answer(EstimateQuery{{request}}, tables));
  CHECK(std::get<refusal::NoLayout>(refused.why).broken == refusal::NoLayout::Rule::degrees_divide_gpus);
}

}  // namespace

}  // namespace gpucost::test
