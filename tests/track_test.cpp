#include <fmt/format.h>

#include <functional>

#include "support/run.hpp"

namespace gpucost::test {
namespace {

using Line = std::function<std::string(int step, int total, int now, int took)>;

std::string clock_at(int seconds) {
  return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::string bar_line(int step, int total, int now, int /*unused*/) {
  return fmt::format("\r 10%|█    | {}/{} [{}<1:00:00, 9.00s/it]", step, total, clock_at(now));
}

std::string verl_line(int step, int /*unused*/, int /*unused*/, int took) {
  return fmt::format(
      "(TaskRunner pid=7) step:{} - actor/lr:0.0 - timing_s/gen:{} - timing_s/step:{} - perf/x:1\n", step,
      took / 2, took);
}

// The first `steps` of a run of 1,000.
std::string log_of(
    const Line& line, int steps, const std::function<int(int)>& took = [](int) { return 36; }) {
  std::string text;
  for (int step = 1, now = 0; step <= steps; ++step) text += line(step, 1000, now += took(step), took(step));
  return text;
}

nlohmann::json tracked(const std::string& log, const std::string& flags = "") {
  write("train.log", log);
  return json_of("track train.log " + flags);
}

TEST_CASE("every trainer's log of one run gives the same forecast") {
  const Scratch scratch;
  const std::vector<Line> lines{
      bar_line,
      verl_line,
      [](int step, int total, int now, int) {
        return fmt::format("[rank0]:{0}\r\n[rank1]:{0}\r\n", bar_line(step, total, now, 0).substr(1));
      },
      [](int step, int total, int now, int) {
        return fmt::format(R"({{"current_steps": {}, "total_steps": {}, "elapsed_time": "{}"}})"
                           "\n",
                           step, total, clock_at(now));
      },
      [](int step, int total, int now, int) {
        return fmt::format("{{'loss': 1.0, 'global_step/max_steps': '{}/{}', 'elapsed_time': '{}m {}s'}}\n",
                           step, total, now / 60, now % 60);
      },
      [](int step, int total, int, int took) {
        return fmt::format(" iteration {:8}/{:8} | elapsed time per iteration (ms): {}000.0 | loss 2 |\n",
                           step, total, took);
      },
      [](int step, int total, int now, int took) {
        return fmt::format(" [2026-03-01 {}] iteration {}/ {} | elapsed time per iteration (ms): {}000.0 |\n",
                           clock_at(now), step, total, took);
      },
      [](int step, int, int now, int) {
        return fmt::format("[titan] 2026-03-01 {},100 - root - INFO - step: {}  loss:  8.2  tps: 994\n",
                           clock_at(now), step);
      },
      [](int step, int total, int, int took) {
        return fmt::format("step {:05}/{:05} (0.2%) | loss: 4.6 | dt: {}000.0ms | mfu: 40\n", step - 1, total,
                           took);
      }};
  for (const Line& line : lines) {
    INFO(line(1, 1000, 36, 36));
    const auto json = tracked(log_of(line, 100), "--steps 1000 --gpus 4 --price-per-gpu-hour 2.5");
    CHECK(json["step"] == 100);
    CHECK(number(json["spent_usd"]) == Approx(10));
    CHECK(expected(json["hours"]) == Approx(10));
    CHECK(expected(json["cost_usd"]) == Approx(100));
    CHECK(number(json["hours"]["low"]) < 10);
    CHECK(number(json["hours"]["high"]) > 10);
  }
}

TEST_CASE("warm-up is spent but not forecast, and pauses recur") {
  const Scratch scratch;
  CHECK(expected(tracked(log_of(bar_line, 100, [](int step) { return step == 1 ? 3636 : 36; }))["hours"]) ==
        Approx(11));
  // 20 evaluations of 6 minutes, of which 2 have been seen.
  const auto pausing = tracked(log_of(bar_line, 130, [](int step) { return step % 50 == 0 ? 396 : 36; }));
  CHECK(expected(pausing["hours"]) == Approx(12).epsilon(0.01));
  CHECK(number(pausing["seconds_per_step"]) == Approx(36));
}

TEST_CASE("other bars, and a line that is half written, change nothing") {
  const Scratch scratch;
  const std::string clean = log_of(bar_line, 100);
  const auto among_others = [](int step, int total, int now, int took) {
    std::string text = bar_line(step, total, now, took);
    for (int row = 0; step % 25 == 0 && row <= 30; ++row) text += bar_line(row, 30, row, 1);
    return text;
  };
  const auto hours = tracked(clean)["hours"];
  CHECK(tracked("Loading shards: 100%|██| 4/4 [02:00:00<00:00, 9s/it]\n" +
                log_of(among_others, 100))["hours"] == hours);
  CHECK(tracked(clean + "\r 10%|█    | 101/1000 [01:0")["hours"] == hours);
  CHECK(tracked(log_of(verl_line, 100) + "step:101 - timing_s/step:3", "--steps 1000")["step"] == 100);
}

TEST_CASE("a resumed run pays for both attempts") {
  const Scratch scratch;
  std::string log =
      log_of(bar_line, 150) + "\nTraceback (most recent call last):\n" + bar_line(0, 1000, 0, 0);
  for (int step = 101; step <= 200; ++step) log += bar_line(step, 1000, 36 * (step - 100), 36);
  const auto json = tracked(log);
  CHECK(number(json["elapsed_hours"]) == Approx(2.5));
  CHECK(expected(json["hours"]) == Approx(10.5));
}

TEST_CASE("steps of RL that grow are followed") {
  const Scratch scratch;
  const auto json = tracked(log_of(verl_line, 400, [](int step) { return 100 + step; }), "--steps 1000");
  CHECK(expected(json["hours"]) == Approx((100 + 500.5) * 1000 / 3600).epsilon(0.01));
  CHECK(number(json["hours"]["low"]) < (300 * 400 + 500 * 600) / 3600.0);
}

TEST_CASE("track stops a run that is heading over, and never passes what it cannot judge") {
  const Scratch scratch;
  write("train.log", log_of(bar_line, 100));
  const std::string priced = "track train.log --gpus 4 --price-per-gpu-hour 2.5 ";
  CHECK(run(priced + "--budget 101").exit_code == 0);
  CHECK(run(priced + "--budget 99").exit_code == 1);
  CHECK(run(priced + "--budget 101 --confidence 0.9").exit_code == 1);
  CHECK(run("track train.log --deadline 9h").exit_code == 1);
  CHECK(run("track train.log --deadline 11h").exit_code == 0);
  CHECK(run("track train.log --budget 1e6").exit_code == 3);
  CHECK(contains(refusal("track train.log --gpu H100"), "--gpus"));
  CHECK(contains(refusal("track missing.log"), "missing.log"));
  write("train.log", log_of(verl_line, 100));
  CHECK(run("track train.log").exit_code == 3);
  write("train.log", "Loading the model\n");
  CHECK(run(priced + "--budget 100").exit_code == 3);
}

TEST_CASE("with the job, track judges the speed, and calibrate prices the whole run") {
  const Scratch scratch;
  const std::string job = "--model llama-3-8b --gpu H100 --gpus 1 --method lora --global-batch ";
  CHECK(tracked(log_of(bar_line, 100), job + "8")["speed"] == "slow");
  CHECK(tracked(log_of(bar_line, 100), job + "128")["speed"] == "normal");
  CHECK(tracked(log_of(bar_line, 100), job + "1024")["speed"] == "fast");
  const Outcome calibrated = run("calibrate --log train.log " + job + "128");
  CHECK(calibrated.exit_code == 0);
  CHECK(contains(calibrated.out, "$"));
  const auto after = plan_of("estimate --steps 1000 --calibration gpucost-calibration.json " + job + "128");
  CHECK(expected(after["tokens_per_second"]) == Approx(128 * 2048 / 36.0).epsilon(0.02));
}

}  // namespace
}  // namespace gpucost::test
