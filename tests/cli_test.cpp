#include "gpucost/input/settings.hpp"
#include "gpucost/io/csv.hpp"
#include "support/run.hpp"

namespace gpucost::test {
namespace {

const std::vector<std::string> every_command{
    "plan --params 8e9 --tokens 2e9 --budget 5000",
    "plan --params 8e9 --tokens 2e9 --budget 5",
    "estimate --model llama-3-8b --tokens 2e9 --gpu H100 --gpus 8",
    "memory --model llama-3-70b --gpu L4",
    "check --model llama-3-8b --tokens 2e9 --gpu H100 --gpus 8 --budget 100",
    "calibrate --model llama-3-8b --gpu H100 --gpus 8 --tokens-per-second 60k",
    "serve --model qwen3-32b --requests-per-second 5 --max-latency 8s",
    "list gpus",
    "list instances",
    "list models"};

std::ptrdiff_t columns(std::string_view line) {
  return std::ranges::count_if(line, [](char c) { return (c & 0xC0) != 0x80; });
}

TEST_CASE("every command works in every format") {
  const Scratch scratch;
  for (const std::string& command : every_command) {
    CAPTURE(command);
    const Outcome table = run(command);
    REQUIRE(table.exit_code != bad_input);
    for (const std::string_view line : split(table.out, '\n')) CHECK(columns(line) <= 100);
    CHECK(json_of(command)["schema"] == 1);
    CHECK(run(command + " --format markdown").out.starts_with("#"));
    CHECK(run(command + " --format HTML").out.ends_with("</html>\n"));
    const Outcome csv = run(command + " --format csv");
    CHECK(csv.exit_code == table.exit_code);
    const auto rows = parse_csv(csv.out, command);
    REQUIRE(rows.size() >= 2);
    CHECK(rows.back().cells.size() == rows.front().cells.size());
  }
}

TEST_CASE("a caveat appears in every command and every format") {
  const Scratch scratch;
  for (const std::string command : {"plan --tokens 1e9", "estimate --tokens 1e9", "memory",
                                    "check --tokens 1e9", "calibrate --tokens-per-second 9k"}) {
    for (const char* format : {"table", "json", "csv", "markdown", "html"}) {
      CAPTURE(command, format);
      CHECK(contains(run(command + " --model gpt2 --gpu MI300X --gpus 1 --format " + format).out, "ROCm"));
    }
  }
}

TEST_CASE("the JSON has the scaling that the page shows") {
  const std::string command = "estimate --model llama-3-8b --tokens 2e9 --instance p5.48xlarge --nodes 2";
  const auto scaling = json_of(command + " --scaling")["scaling"];
  const std::string page = run(command + " --format html").out;
  REQUIRE(scaling.size() > 4);
  for (const auto& plan : scaling) CHECK(contains(page, "<td>" + plan["gpus"].dump() + " × H100</td>"));
}

TEST_CASE("each setting's default and choices are ones that it accepts") {
  for (const SettingInfo& setting : all_settings()) {
    CAPTURE(setting.name);
    CHECK(choices_of(setting.id).empty() == (setting.type != ValueType::choice));
    if (setting.usual.empty()) continue;
    if (setting.is_switch())
      CHECK(Settings().on(setting.id).has_value());
    else
      CHECK((setting.type == ValueType::choice ? Settings().chosen(setting.id).has_value()
                                               : Settings().number(setting.id).has_value()));
  }
}

TEST_CASE("colour is used only where the environment asks for it") {
  CHECK_FALSE(contains(run(every_command[0]).out, "\x1b"));
  CHECK(contains(run(every_command[0], {}, {.colour = true}).out, "\x1b["));
}

TEST_CASE("the JSON has the keys that scripts rely on") {
  const auto answer = json_of(every_command[0]);
  for (const std::string_view path :
       split("/model/name /model/parameters /model/active_parameters /model/trainable_parameters /job/tokens "
             "/job/seq_len "
             "/job/global_batch /job/steps /job/method /job/precision /assumptions/0/key "
             "/assumptions/0/value /assumptions/0/from /plan/cloud /plan/region "
             "/plan/instance /plan/pricing /plan/price_date /plan/gpu /plan/gpus /plan/nodes "
             "/plan/usd_per_hour /plan/layout/framework /plan/layout/micro_batch "
             "/plan/layout/tp /plan/layout/pp /plan/layout/vp /plan/layout/cp /plan/layout/ep "
             "/plan/layout/zero /plan/layout/recompute /plan/layout/offload "
             "/plan/tokens_per_second/low /plan/hours/expected /plan/cost_usd/high "
             "/plan/memory_gib/allocated /plan/memory_gib/reserved /plan/memory_gib/process "
             "/plan/memory_gib/capacity /plan/fits /frontier/0/gpus /search/candidates /search/evaluated",
             ' ')) {
    CAPTURE(path);
    CHECK(answer.contains(nlohmann::json::json_pointer(std::string(path))));
  }
}

TEST_CASE("bad input names the flag, the cause and the fix") {
  for (const auto& [flags, part] :
       std::vector<std::pair<std::string, std::string>>{{"--tokens lots", "--tokens: 'lots'"},
                                                        {"--tokens -5", "--tokens"},
                                                        {"--tokens 1e9 --budgte 5", "--budget"},
                                                        {"--tokens 1e9 --gpu H1OO", "H100"},
                                                        {"--tokens 1e9 --deadline 36", "unit"},
                                                        {"--tokens 1e9 --steps 5", "cannot be combined"},
                                                        {"--examples 1000", "--mean-len"},
                                                        {"--tokens 1e9 --method qlroa", "qlora"},
                                                        {"--tokens 1e9 --region us-eats-1", "us-east-1"},
                                                        {"", "--tokens"},
                                                        {"--tokens 1e9 missing.yaml", "missing.yaml"}}) {
    const std::string message = refusal("plan --params 1e9 " + flags);
    CAPTURE(message);
    CHECK(contains(message, part));
    CHECK(contains(message, "fix: "));
  }
  CHECK(contains(refusal("plna"), "plan"));
}

TEST_CASE("names match in any letter case") {
  CHECK(plan_of("memory --model LLAMA-3-8B --gpu h100 --method QLoRA") ==
        plan_of("memory --model llama-3-8b --gpu H100 --method qlora"));
}

TEST_CASE("users' text stays text") {
  const Scratch scratch;
  const std::string file = "=cmd|<img src=x>*[a](b)\x1b[31m%0A.yaml";
  write(file, "resources: {accelerators: 'H100:8'}\nrun: x\n");
  const auto shown = [&](const char* format) {
    return run("check --format", {format, file}, {.github_actions = true});
  };
  CHECK_FALSE(contains(shown("table").out, "\x1b"));
  CHECK_FALSE(contains(shown("html").out, "<img"));
  CHECK_FALSE(contains(shown("markdown").out, "[a](b)"));
  CHECK_FALSE(contains(shown("markdown").out, "=cmd|"));
  CHECK(parse_csv(shown("csv").out, "csv")[1].cells[0].starts_with("'="));
  CHECK(contains(shown("json").err, "%250A"));
}

TEST_CASE("every flag is in the help of its commands") {
  for (const std::string command : {"plan", "check", "calibrate", "serve"}) {
    const std::string help = run(command + " --help").out;
    for (const SettingInfo& setting : all_settings()) {
      CAPTURE(command, setting.name);
      if (setting.applies_to(command)) CHECK(contains(help, flag_name(setting.id).substr(2)));
    }
  }
}

}  // namespace
}  // namespace gpucost::test
