#include "gpucost/output/refusals.hpp"

#include <fmt/format.h>

#include <cmath>

#include "gpucost/core/readable.hpp"
#include "gpucost/core/table.hpp"
#include "gpucost/input/calibration_file.hpp"

namespace gpucost {
namespace {

Problem layout_problem(const refusal::NoLayout& why) {
  using enum refusal::NoLayout::Rule;
  const auto& [broken, job, gpus, layers] = why;
  const Pins& pins = job.pins;
  const int tp = pins.tp.value_or(1);
  const int pp = pins.pp.value_or(1);
  const int cp = pins.cp.value_or(1);
  const int dp = gpus / tp / pp / cp;
  switch (broken) {
    case a_gpu_for_training:
      return {"--rollout-gpus", fmt::format("that leaves none of the {} to train", counted(gpus, "GPU")),
              "raise --gpus, which counts both kinds"};
    case rollout_tp_divides:
      return {"--rollout-tp",
              fmt::format("{} must divide both the model's {} attention heads and the {} generating",
                          pins.rollout_tp.value_or(1), job.model->heads,
                          counted(pins.rollout_gpus > 0 ? pins.rollout_gpus.value() : gpus, "GPU")),
              "use a divisor of both"};
    case degrees_divide_gpus:
      return {"--tp, --pp, --cp",
              fmt::format("tp {} x pp {} x cp {} = {}, which does not divide {}", tp, pp, cp,
                          pins.gpus_of_a_replica(), counted(gpus, "GPU")),
              "change a degree, or --gpus"};
    case tp_divides_heads:
      return {"--tp", fmt::format("{} does not divide the model's {} attention heads", tp, job.model->heads),
              "use a divisor of that"};
    case a_layer_for_each_stage:
      return {"--pp, --vp",
              fmt::format("pp {} x vp {} is more stages than the model's {} layers", pp, pins.vp.value_or(1),
                          layers),
              "use fewer"};
    case a_token_for_each_shard:
      return {"--cp", fmt::format("{} is more than a sequence's {} tokens", cp, job.lengths.limit),
              "use fewer"};
    case ep_divides_experts:
      return {"--ep",
              fmt::format("{} must divide both the model's {} and a stage's {}", pins.ep.value_or(1),
                          counted(job.model->experts, "expert"), counted(1.0 * gpus / pp, "GPU")),
              "use a divisor of both"};
    case shards_divide_replicas:
      return {"--shard-size",
              fmt::format("{} does not divide the {} GPUs that hold the same weights",
                          pins.shard_size.value_or(1), dp * cp),
              "use a divisor of that"};
    case replicas_divide_batch: break;
  }
  const double at_once = static_cast<double>(dp) * pins.micro_batch.value_or(1);
  if (job.rollouts) {
    return {"--mini-batch",
            fmt::format("an update's {} are not a multiple of {} x micro-batch {} = {}",
                        counted(job.rows_per_update(), "sequence"), counted(dp, "replica"),
                        pins.micro_batch.value_or(1), at_once),
            "change it, or --global-batch, --micro-batch or --gpus"};
  }
  return {"--global-batch",
          fmt::format("{} is not a multiple of {} x micro-batch {} = {}", job.global_batch,
                      counted(dp, "replica"), pins.micro_batch.value_or(1), at_once),
          fmt::format("use --global-batch {}, or change --micro-batch or --gpus",
                      std::ceil(job.global_batch / at_once) * at_once)};
}

Problem obstacle_problem(const refusal::CannotRun& why) {
  if (why.obstacle == Obstacle::four_bit_kernels) {
    return {"--method", fmt::format("the 4-bit kernels of QLoRA do not run on {}", why.gpu),
            "use --method lora, or another GPU"};
  }
  if (why.obstacle == Obstacle::narrow_matmul) {
    std::vector<std::string_view> able{"H100", "L40S", "B200"};
    std::erase_if(able,
                  [&](std::string_view gpu) { return !find_named(accelerators(), gpu)->peak(why.matmul); });
    able.resize(std::min<std::size_t>(able.size(), 2));
    return {"--precision", fmt::format("{} has no {} arithmetic", why.gpu, name_of(why.matmul)),
            "use bf16, or a GPU such as " + one_of(able)};
  }
  const auto its_own = std::ranges::find_if(accelerators(), [&](const Accelerator& chip) {
    return why.trainer->runs_on.has(chip.generation->stack, 0);
  });
  return {"--framework",
          fmt::format("{} runs only on {}, not on {}", why.trainer->name, its_own->name, why.gpu),
          fmt::format("choose another trainer, or --gpu {}", its_own->name)};
}

struct RefusalWords {
  const Settings& settings;
  const Reading& reading;

  Problem operator()(refusal::NothingMatches /*unused*/) const {
    std::string subjects;
    for (const Setting setting : {Setting::gpu, Setting::cloud, Setting::instance}) {
      if (const auto text = settings.text(setting))
        subjects += fmt::format("{}{} {}", subjects.empty() ? "" : ", ", settings.subject(setting), *text);
    }
    return {subjects, "no instance matches all of these", "see `gpucost list instances` with one of them"};
  }
  Problem operator()(const refusal::UnknownRegion& why) const {
    return settings.problem(Setting::region, "no price is known in '" + why.region + "'",
                            suggest(why.region, why.known));
  }
  Problem operator()(const refusal::NoSuchPartition& why) const {
    return settings.problem(Setting::mig, why_no_partition(why.gpu, why.partition),
                            "choose a partition that the GPU offers");
  }
  Problem operator()(const refusal::NotSoldInThatNumber& why) const {
    const Machine& largest = why.largest;
    const auto most_nodes = largest.limits().max_nodes;
    return settings.problem(
        why.by_nodes ? Setting::nodes : Setting::gpus,
        fmt::format("no matching hardware is sold in that number: {} has {} in a node{}",
                    largest.instance != nullptr ? largest.instance->name : "the cluster",
                    largest.partition != nullptr ? "partitions that cannot be joined"
                                                 : counted(largest.gpus_per_node(), "GPU"),
                    most_nodes ? " and joins at most " + counted(*most_nodes, "node") : ""),
        "change the number or the hardware, or describe your own with --gpus-per-node and --network-gbps");
  }
  Problem operator()(const refusal::CannotRun& why) const { return obstacle_problem(why); }
  Problem operator()(const refusal::NoLayout& why) const { return layout_problem(why); }
  Problem operator()(const refusal::NoReplica& why) const {
    if (why.heads % why.gpus != 0) {
      return settings.problem(
          Setting::gpus,
          fmt::format("{} does not divide the model's {} attention heads", why.gpus, why.heads),
          "use a divisor of that");
    }
    return settings.problem(Setting::gpus,
                            why.is_partitioned ? "a replica cannot span partitions"
                                               : "no matching hardware joins " + counted(why.gpus, "GPU"),
                            "use fewer, or other hardware");
  }
  Problem operator()(const refusal::IllegalPilot& why) const {
    return damaged_pilot(reading.files.calibration_paths.at(why.calibration), why.pilot,
                         "layout: it is not a legal one");
  }
  Problem operator()(const refusal::FasterThanPeak& why) const {
    return settings.problem(
        rate_setting(),
        fmt::format("{} is above the physical peak of {} on {} × {}", readable(why.rate), readable(why.peak),
                    why.gpus, why.gpu),
        "check --gpus, the model and the method; a resumed run's log needs --resumed-at-step");
  }
  Problem operator()(const refusal::ImplausiblySlow& why) const {
    return settings.problem(rate_setting(),
                            fmt::format("{} is under a thousandth of the expected {}", readable(why.rate),
                                        readable(why.expected)),
                            "check that it is in tokens a second, over all GPUs");
  }
  Problem operator()(const refusal::MoreMemoryThanGpu& why) const {
    return settings.problem(Setting::peak_memory_gib, "the GPU has only " + readable(why.capacity),
                            "give one GPU's peak, in GiB");
  }
  Problem operator()(const refusal::LessMemoryThanWeights& why) const {
    return settings.problem(Setting::peak_memory_gib, "the weights alone take " + readable(why.weights),
                            "give the run's own --method, --zero and --offload");
  }
  Problem operator()(refusal::NothingToLaunch /*unused*/) const {
    return {"--emit",
            fmt::format("{} can launch none of the priced hardware that the other flags allow",
                        settings.chosen(Setting::emit).value_or("")),
            "leave out --cloud, --instance or --gpu, or choose another --emit; docs/launch.md says what each "
            "one launches"};
  }
  Problem operator()(const refusal::NoCeilingOnSpot& why) const {
    return {"--pricing",
            fmt::format("{} has no on-demand price there, so its spot price has no ceiling", why.instance),
            "choose another --region or --instance"};
  }
  Problem operator()(refusal::NoTimeWithinBudget /*unused*/) const {
    return settings.problem(Setting::budget, "starting and stopping this plan could use it all", "raise it");
  }

  [[nodiscard]] Setting rate_setting() const {
    return settings.has(Setting::log) ? Setting::log : Setting::tokens_per_second;
  }
};

}  // namespace

Problem problem_of(const Refusal& why, const Settings& settings, const Reading& reading) {
  return std::visit(RefusalWords{settings, reading}, why);
}

Problem problem_of(const Refused& refused, const Reading& reading) {
  const JobEcho& job = (refused.in_baseline ? reading.baseline : reading.jobs).at(refused.job);
  const AlternativeEcho& echo = job.alternatives.at(refused.alternative);
  return problem_of(refused.why, echo.used, reading);
}

std::string why_no_partition(std::string_view gpu, std::string_view name) {
  std::vector<std::string_view> offered;
  for (const Partition& each : partitions()) {
    if (each.accelerator->name == gpu) offered.push_back(each.name);
  }
  if (offered.empty()) return fmt::format("no partitions are known for {}", gpu);
  return fmt::format("{} has no partition {:.40}, only {}", gpu, name, one_of(offered));
}

}  // namespace gpucost
