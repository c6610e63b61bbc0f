#include "gpucost/input/jobfile/run.hpp"

#include <algorithm>
#include <array>

#include "gpucost/core/parse.hpp"
#include "gpucost/core/text.hpp"
#include "gpucost/input/shell/utilities.hpp"

namespace gpucost::formats {
namespace {

struct Launcher {
  std::string_view names;  // as a command or as a module
  std::string_view subcommand;
  std::string_view schema;
  std::string_view switches;
};

constexpr auto launchers = std::to_array<Launcher>({
    {"torchrun torch.distributed.run torch.distributed.launch", "", "torchrun",
     "m module standalone no_python run_path use_env virtual_local_rank"},
    {"accelerate", "launch", "accelerate",
     "m module q quiet cpu tpu multi_gpu no_python debug same_network enable_cpu_affinity downcast_bf16 "
     "use_deepspeed use_fsdp "
     "use_megatron_lm use_parallelism_config dynamo_use_fullgraph dynamo_use_dynamic "
     "dynamo_use_regional_compilation"},
    {"deepspeed", "", "deepspeed",
     "module no_python no_local_rank no_ssh no_ssh_check force_multi save_pid bind_cores_to_rank"},
});

std::vector<Node> past_python(std::vector<Node> words) {
  if (words.empty() || !shell::base_name(words[0].text).starts_with("python") ||
      words[0].text.ends_with(".py"))
    return words;
  CommandLine line = read_leading_options(std::span(words).subspan(1), "m u b o oo e s i");
  return line.operands.empty() || line.options.has("c") ? words : std::move(line.operands);
}

std::vector<Node> past_launcher(Run& run, std::vector<Node> words) {
  for (const Launcher& launcher : launchers) {
    const std::size_t length = launcher.subcommand.empty() ? 1 : 2;
    if (words.size() <= length || !is_one_of(shell::base_name(words[0].text), launcher.names)) continue;
    if (length == 2 && words[1].text != launcher.subcommand) continue;
    CommandLine line = read_leading_options(std::span(words).subspan(length), launcher.switches);
    if (line.operands.empty()) continue;
    run.launcher = words[0].with(words[0].text, std::string(launcher.schema));
    run.launcher_options = std::move(line.options);
    return std::move(line.operands);
  }
  return words;
}

// Takes the trainer's own words off the front.
void recognise_trainer(Run& run, std::span<const Node>& words) {
  const std::string_view name = shell::base_name(words[0].text);
  const std::string_view subcommand = words.size() > 1 ? std::string_view(words[1].text) : "";
  if (name == "axolotl.cli.train" || (name == "axolotl" && subcommand == "train"))
    run.program = Program::axolotl;
  if (is_one_of(name, "llamafactory-cli lmf llamafactory.cli") && is_one_of(subcommand, "train sft dpo rm"))
    run.program = Program::llama_factory;
  if (name.starts_with("trl.scripts.") ||
      (name == "trl" && is_one_of(subcommand, "sft dpo grpo kto reward rloo")))
    run.program = Program::trl;
  if (is_one_of(name, "swift megatron") && is_one_of(subcommand, "sft pt rlhf"))
    run.program = name == "swift" ? Program::swift : Program::swift_megatron;
  if (name == "torchtitan.train") run.program = Program::torchtitan;
  if ((is_one_of(name, "trl axolotl") && subcommand == "vllm-serve") ||
      (name == "swift" && subcommand == "rollout"))
    run.program = Program::rollout_server;
  const bool has_subcommand =
      run.program != Program::opaque && (name == "llamafactory.cli" || !contains(name, "."));
  if (has_subcommand) words = words.subspan(1);
  run.name = words[0];
  run.name.key = name;
  words = words.subspan(1);
}

void take_config(Run& run) {
  std::vector<Node>& operands = run.line.operands;
  if (!operands.empty() &&
      (is_config_name(operands[0].text) || (run.program != Program::opaque && operands[0].text != "--"))) {
    run.config = operands[0];
    operands.erase(operands.begin());
    return;
  }
  std::erase_if(run.line.options.children, [&](const Node& option) {
    const bool names_config = !run.config && is_one_of(option.key, "config config_file config_path cfg c") &&
                              (is_config_name(option.text) || option.is_unresolved());
    if (names_config) run.config = option;
    return names_config;
  });
}

// `axolotl train FILE --launcher torchrun -- --nnodes 2` hands the words after -- to the launcher.
std::span<const Node> without_launcher_words(Run& run, std::span<const Node> words) {
  const auto dashes = std::ranges::find(words, "--", &Node::text);
  if (run.program != Program::axolotl || dashes == words.end()) return words;
  const bool by_torchrun = std::ranges::any_of(
      words.begin(), dashes, [](const Node& word) { return word.text.ends_with("torchrun"); });
  run.launcher = dashes->with("--launcher", by_torchrun ? "torchrun" : "accelerate");
  run.launcher_options = read_command_line({dashes + 1, words.end()}).options;
  return {words.begin(), dashes};
}

// `trl` hands the options that its script does not take to accelerate.
void part_launcher_options(Run& run) {
  if (run.program != Program::trl || run.launcher) return;
  Node options = run.line.options.empty_map();
  std::erase_if(run.line.options.children, [&](const Node& option) {
    const std::string name = replace_all(option.key, "-", "_");
    const auto starts = [&name](std::string_view start) { return name.starts_with(start); };
    const bool is_launchers =
        is_one_of(name,
                  "num_processes num_machines machine_rank same_network multi_gpu mixed_precision use_fsdp "
                  "use_deepspeed use_parallelism_config") ||
        (name != "fsdp_config" &&
         std::ranges::any_of(split("fsdp_ zero offload_ deepspeed_ main_process_ parallelism_config_", ' '),
                             starts));
    if (is_launchers) options.put(option);
    return is_launchers;
  });
  if (!options.is_set()) return;
  run.launcher = run.name.with("trl", "accelerate");
  run.launcher_options = std::move(options);
}

// tyro chooses one of several configs by a word such as activation-checkpoint:full.
std::vector<Node> with_choices_as_flags(std::span<const Node> words) {
  std::vector<Node> plain(words.begin(), words.end());
  for (Node& word : plain) {
    if (word.text.starts_with("activation-checkpoint:")) word.text = "--" + replace_all(word.text, ":", "=");
  }
  return plain;
}

// `python submit.py --num_nodes 4 --gpus 8 -- torchrun ...` starts the command on a cluster.
std::vector<Node> past_submitter(Run& run, std::vector<Node> words) {
  const auto dashes = std::ranges::find(words, "--", &Node::text);
  if (words.end() - dashes > 2 && words.size() > 3 && words[0].is("ray") && words[2].is("submit"))
    return past_python({dashes + 1, words.end()});
  if (words.end() - dashes < 3 || dashes == words.begin() || !words[0].text.ends_with(".py")) return words;
  if (!is_one_of(dashes[1].text, "accelerate torchrun deepspeed python python3")) return words;
  const Node options = read_command_line({words.begin() + 1, dashes}).options;
  run.submitter = words[0];
  run.processes = {.per_node = options.find("gpus gpus_per_node"), .nodes = options.find("num_nodes nodes")};
  return past_python({dashes + 1, words.end()});
}

// srun and mpirun start the command on every node.
void read_wrappers(Processes& processes, const shell::Command& command) {
  for (const std::vector<Node>& wrapper : command.wrappers) {
    const std::string_view name = shell::base_name(wrapper[0].text);
    if (!is_one_of(name, "srun mpirun")) continue;
    processes.join_nodes = true;
    if (name == "srun") {
      const Node options = slurm_options(std::span(wrapper).subspan(1));
      const Node& gpus = options.find("gres gpus_per_node");
      processes.nodes = options["nodes"];
      if (gpus) processes.per_node = gpus;
      if (!gpus) processes.total = options["gpus"];
    }
    if (name == "mpirun")
      processes.total = read_leading_options(std::span(wrapper).subspan(1), "").options.find("np n");
  }
}

}  // namespace

Run run_of(const shell::Command& command) {
  Run run{.environment = command.environment, .folder = command.folder};
  const std::vector<Node> all =
      past_python(past_launcher(run, past_submitter(run, past_python(command.words))));
  std::span<const Node> words = all;
  recognise_trainer(run, words);
  run.line = run.program == Program::torchtitan ? read_command_line(with_choices_as_flags(words))
                                                : read_command_line(without_launcher_words(run, words));
  part_launcher_options(run);
  take_config(run);
  read_wrappers(run.processes, command);
  return run;
}

Run entry_point(const Node& place, const Context& context) {
  return {.name = place.with("", "the entry point"),
          .line = {place.empty_map()},
          .environment = context.environment,
          .folder = context.folder};
}

}  // namespace gpucost::formats
