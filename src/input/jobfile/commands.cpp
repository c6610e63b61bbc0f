#include "gpucost/input/jobfile/commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "gpucost/core/parse.hpp"
#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/harmless.hpp"
#include "gpucost/input/jobfile/usual_names.hpp"
#include "gpucost/input/shell/utilities.hpp"

namespace gpucost::formats {
namespace {

constexpr std::string_view own_prefix = "gpucost_";
constexpr std::size_t most_runs = 256;

bool has_word(const shell::Command& command, std::string_view words) {
  return std::ranges::any_of(command.words, [&](const Node& word) { return is_one_of(word.text, words); });
}

// The table lists a command by its name, or by its name and first word.
bool is_listed(std::string_view schema, const std::string& name, std::span<const Node> words) {
  const auto first = std::ranges::find(words, name, &Node::text);
  const std::string base(shell::base_name(name));
  return is_harmless(schema, base) ||
         (words.end() - first > 1 && is_harmless(schema, base + " " + first[1].text));
}

// A wait of over ten minutes, or with no end, holds the GPUs.
bool only_waits(const shell::Command& command) {
  const std::string& name = command.words[0].text;
  if (name == "tail") return has_word(command, "-f --follow");
  if (name != "sleep") return false;
  const std::string& length = command.words.back().text;
  const auto time = parse_number(length) ? parse_duration(length + "s") : parse_duration(length);
  return !time || *time > 10 * minute;
}

bool is_program(const Run& run, const shell::Command& command) {
  const std::string& name = run.name.text;
  const std::string_view first = shell::base_name(command.words[0].text);
  if (run.program != Program::opaque || run.launcher || first.starts_with("python") || first == "ray")
    return true;
  return (contains(name, "/") && !name.starts_with("/bin/") && !name.starts_with("/usr/bin/")) ||
         is_listed("program", name, command.words);
}

bool name_has(const Run& run, std::string_view parts) {
  const std::string name = lowercase(shell::base_name(run.name.text));
  return std::ranges::any_of(split(parts, ' '), [&](std::string_view part) { return contains(name, part); });
}

bool trains(const Run& run) {
  if (run.program != Program::opaque || speaks_of_training(run.line.options) ||
      run.line.options.has("actor_rollout_ref"))
    return true;
  if (name_has(run, "eval infer merge convert prep download upload test generat export serve data"))
    return false;
  return run.launcher || run.config || name_has(run, "train tun sft dpo orpo ppo rpo lora");
}

// A file that an earlier command rewrites is not the one that the run reads.
const shell::Command* rewriter_of(const Run& run, std::span<const shell::Command> earlier) {
  std::vector<std::string_view> files{shell::base_name(run.config.text),
                                      shell::base_name(run.line.options["deepspeed"].text),
                                      shell::base_name(run.launcher_options["config_file"].text)};
  std::erase(files, "");
  const auto is_one = [&](const std::string& path) {
    const std::string name(shell::base_name(path));
    return std::ranges::any_of(files, [&](std::string_view file) {
      return name == file || (name.starts_with('*') && file.ends_with(name.substr(1)));
    });
  };
  for (const shell::Command& command : earlier) {
    const std::string_view name = shell::base_name(command.words[0].text);
    const bool edits = is_one_of(name, "sed yq perl tee patch wget curl") &&
                       std::ranges::any_of(command.words, is_one, &Node::text);
    const bool replaces = is_one_of(name, "cp mv ln rsync aws gsutil gcloud") &&
                          is_one(command.words.back().text) && !contains(command.words.back().text, "://");
    if (edits || replaces || std::ranges::any_of(command.files_written, is_one)) return &command;
  }
  return nullptr;
}

shell::Variables variables_of(const Context& context) {
  shell::Variables variables;
  for (const Node* map : {&context.platform, &context.environment}) {
    for (const Node& each : map->children)
      variables[each.key] = {
          {each.is_scalar() ? each.text : "${" + each.key + "}"}, true, each.file, each.line};
  }
  if (context.gpus_on_node > 0)
    variables[std::string(shell::gpus_on_node)].values = {number_text(context.gpus_on_node)};
  return variables;
}

shell::Script follow_all(const std::vector<Node>& scripts, const Context& context, Sources& sources) {
  const shell::FindScript find = [&](const Node& path, const std::string& folder) {
    if (is_harmless("shell", "source " + path.text)) return Node{};
    return sources.script(path, (std::filesystem::path(context.folder) / folder).string());
  };
  shell::Script all;
  for (const Node& script : scripts) {
    shell::Script one = shell::follow(script, variables_of(context), find);
    std::ranges::move(one.commands, std::back_inserter(all.commands));
    std::ranges::move(one.obstacles, std::back_inserter(all.obstacles));
    all.variables_used.merge(one.variables_used);
  }
  return all;
}

void add_run(Fragment& fragment, Run run, const shell::Script& script, const shell::Command& command,
             const Context& context) {
  if (fragment.runs.size() == most_runs)
    run.name.refuse("the script starts over 256 training commands", "check one, with --repeats");
  if (command.is_in_open_loop)
    fragment.add_gap("it runs in a loop whose length is not known", run.name, {Setting::repeats});
  if (const auto* rewriter = rewriter_of(run, {script.commands.data(), &command})) {
    const Node& word = rewriter->words[0];
    fragment.add_unread(word, word.text, word.text + " changes a file that the training command reads");
  }
  for (const Node& variable : run.environment.children)
    variable.is_read = script.variables_used.contains(variable.key) || context.platform.has(variable.key) ||
                       (context.environment.has(variable.key) && context.environment[variable.key].is_read);
  run.folder = (std::filesystem::path(context.folder) / run.folder).string();
  fragment.runs.push_back(std::move(run));
}

}  // namespace

void read_commands(Fragment& fragment, const std::vector<Node>& scripts, const Context& context,
                   Sources& sources) {
  const shell::Script script = follow_all(scripts, context, sources);
  for (const Node& obstacle : script.obstacles) {
    fragment.add_gap("the script cannot be followed: " + obstacle.text, obstacle);
    fragment.add_unread(obstacle, "script", "the rest of the script is not read", Bears::on_ceiling);
  }

  std::vector<std::pair<Run, const shell::Command*>> programs;
  Node server;
  for (const shell::Command& command : script.commands) {
    Run run = run_of(command);
    if (run.program == Program::rollout_server) {
      server = overridden(run.name.empty_map(), run.line.options);
      continue;
    }
    run.server = server;
    const std::string name(shell::base_name(run.name.text));
    const bool starts_others = name == "find" && has_word(command, "-exec -execdir");
    if (only_waits(command)) {
      fragment.add_unread(run.name, name, name + " holds the GPUs for long");
    } else if (run.program == Program::opaque && !starts_others &&
               is_listed("shell", run.name.text, command.words)) {
      continue;
    } else if (is_program(run, command)) {
      programs.emplace_back(std::move(run), &command);
    } else {
      fragment.add_unread(run.name, name, fmt::format("the command {:.60} is not read", name),
                          Bears::on_ceiling);
    }
  }
  for (auto& [run, command] : programs) {
    if (trains(run) || (programs.size() == 1 && !name_has(run, "eval infer merge convert"))) {
      add_run(fragment, std::move(run), script, *command, context);
    } else {
      const std::string name(shell::base_name(run.name.text));
      fragment.add_unread(run.name, name, fmt::format("the time that {:.60} takes is not known", name));
    }
  }
}

void read_own_variables(Fragment& fragment, const Node& environment) {
  for (const Node& variable : environment.children) {
    if (!lowercase(variable.key).starts_with(own_prefix)) continue;
    const SettingInfo* setting =
        find_named(all_settings(), std::string_view(variable.key).substr(own_prefix.size()));
    // A job's own file may describe the job, but not set its goal or its prices.
    const bool describes =
        setting != nullptr && (setting->scope == Scope::job || setting->id == Setting::region ||
                               (setting->id == Setting::gpus && !fragment.settings.has(Setting::gpus)));
    if (describes) fragment.take(setting->id, variable);
  }
}

std::string environment_name(Setting setting) {
  std::string name = std::string(own_prefix).append(info(setting).name);
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
  return name;
}

}  // namespace gpucost::formats
