#include "gpucost/input/project_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpucost/core/table.hpp"
#include "gpucost/io/files.hpp"

namespace gpucost {
namespace {

namespace fs = std::filesystem;

bool is_key(const SettingInfo& setting) {
  return setting.applies_to("check") && setting.scope != Scope::invocation && setting.scope != Scope::output;
}

[[noreturn]] void refuse_key(const Node& node, const std::vector<std::string_view>& known) {
  node.refuse("gpucost.yaml has no such key here", suggest(node.key, known));
}

// Paths are relative to the file, so that it works from any folder.
std::string value_of(const Node& node, Setting setting, const fs::path& folder) {
  std::string text = node.text;
  for (const Node& item : node.children) text += (text.empty() ? "" : ",") + item.text;
  if (node.is_map() || text.empty()) node.refuse("it needs a value or a list of values", "correct it");
  if (setting == Setting::dataset) {
    std::string paths;
    for (const std::string& name : node.words())
      paths += (paths.empty() ? "" : ",") + (fs::exists(folder / name) ? (folder / name).string() : name);
    return paths;
  }
  std::error_code ignored;
  const bool is_path =
      info(setting).type == ValueType::file ||
      ((setting == Setting::model || setting == Setting::teacher) && fs::exists(folder / text, ignored));
  return is_path ? (folder / text).string() : text;
}

Settings read_settings(const Node& map, Origin::Kind kind, const fs::path& folder) {
  if (map && !map.is_map()) map.refuse("it must hold keys and values", "write them like `budget: 500`");
  Settings settings;
  for (const Node& node : map.children) {
    if (kind == Origin::Kind::project && same_name(node.key, "files")) continue;
    const SettingInfo* setting =
        find_named(all_settings(), same_name(node.key, "clouds") ? "cloud" : node.key);
    if (setting == nullptr || !is_key(*setting)) {
      std::vector<std::string_view> known{"files"};
      for (const SettingInfo& each : all_settings()) {
        if (is_key(each)) known.push_back(each.name);
      }
      refuse_key(node, known);
    }
    settings.set(setting->id, value_of(node, setting->id, folder), {kind, node.where(), node.key});
  }
  return settings;
}

constexpr Bytes project_file_limit = 2 * MiB;
constexpr std::size_t most_jobs = 10'000;

void check_outline(const Node& root) {
  const std::vector<std::string_view> known{"version", "defaults", "jobs"};
  for (const Node& node : root.children) {
    if (std::ranges::none_of(known, [&](std::string_view key) { return same_name(key, node.key); }))
      refuse_key(node, known);
  }
  if (!root["version"])
    root.refuse("it has no version", fmt::format("begin it with `version: {}`", project_file_version));
  if (root["version"].number() != project_file_version) {
    root["version"].refuse(fmt::format("this gpucost reads version {} only", project_file_version),
                           "upgrade gpucost");
  }
  if (!root["jobs"].is_map() || root["jobs"].children.empty())
    root.refuse("it names no jobs", "add `jobs:`, with a key for each job");
  if (root["jobs"].children.size() > most_jobs)
    root.refuse(fmt::format("it names more than {} jobs", most_jobs), "split the project");
}

std::vector<const Node*> chosen_jobs(const Node& jobs, const Settings& flags) {
  std::vector<const Node*> chosen;
  std::vector<std::string_view> names;
  for (const Node& job : jobs.children) {
    names.push_back(job.key);
    if (!flags.has(Setting::job)) chosen.push_back(&job);
  }
  for (const std::string_view name : flags.list(Setting::job)) {
    if (!jobs.has(name))
      throw flags.problem(Setting::job, fmt::format("no job is named '{}'", name), suggest(name, names));
    chosen.push_back(&jobs[name]);
  }
  return chosen;
}

// Names to ignore add up, where any other setting is replaced.
void lay_over(Settings& settings, const Settings& stronger) {
  const auto ignored = settings.text(Setting::ignore);
  merge_settings(settings, stronger);
  if (const auto more = stronger.text(Setting::ignore); more && ignored)
    settings.set(Setting::ignore, *ignored + "," + *more, stronger.origin(Setting::ignore));
}

// `--job` takes a job's name or its number.
std::vector<JobSpec> chosen_among(std::vector<JobSpec> jobs, const Settings& flags) {
  if (!flags.has(Setting::job)) return jobs;
  std::vector<JobSpec> chosen;
  for (const std::string_view name : flags.list(Setting::job)) {
    const auto job = std::ranges::find_if(jobs, [&](const JobSpec& each) {
      return same_name(each.name, name) || std::to_string(&each - jobs.data() + 1) == name;
    });
    if (job == jobs.end())
      throw flags.problem(Setting::job, fmt::format("the files have no job '{:.60}'", name),
                          fmt::format("give a name, or a number up to {}", jobs.size()));
    chosen.emplace_back(*job).follows = false;
  }
  return chosen;
}

std::vector<JobSpec> read_project(const fs::path& path, const Settings& flags) {
  const std::vector<Node> documents = parse_documents(read_text(path, project_file_limit), path.string());
  if (documents.size() != 1 || !documents[0].is_map())
    throw Problem(path.string(), "it must be one YAML map", "see docs/ci.md");
  const Node& root = documents[0];
  check_outline(root);
  const fs::path folder = path.parent_path();
  const Settings defaults = read_settings(root["defaults"], Origin::Kind::project_default, folder);

  std::vector<JobSpec> jobs;
  for (const Node* entry : chosen_jobs(root["jobs"], flags)) {
    Settings given = defaults;
    lay_over(given, read_settings(*entry, Origin::Kind::project, folder));
    lay_over(given, flags);
    const Node& listed = (*entry)["files"];
    std::vector<fs::path> files;
    for (const std::string& file : listed.is_scalar() ? std::vector{listed.text} : listed.words())
      files.push_back(folder / file);
    std::vector<JobSpec> found = merge_files(files, given);
    for (JobSpec& job : found) {
      job.name = found.size() == 1 ? entry->key : entry->key + ": " + job.name;
      job.group = entry->key;
      if (job.where.empty()) job.where = entry->where();
      jobs.push_back(std::move(job));
    }
  }
  return jobs;
}

// By its name, or under any other by a key that no job file has at the top.
bool is_project_file(const fs::path& path) {
  if (path.stem() == "gpucost") return true;
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) &&
         static_cast<double>(fs::file_size(path, ignored)) * byte <= project_file_limit &&
         contains("\n" + with_plain_line_ends(read_text(path)), "\njobs:");
}

}  // namespace

std::vector<JobSpec> read_jobs(const std::vector<std::string>& operands, const Settings& flags,
                               bool takes_all) {
  const std::vector<fs::path> files(operands.begin(), operands.end());
  if (std::ranges::any_of(files, is_project_file)) {
    if (files.size() > 1)
      throw Problem(operands[0], "a gpucost.yaml cannot be combined with other files", "list them in it");
    return read_project(files[0], flags);
  }
  if (!files.empty()) return chosen_among(merge_files(files, flags), flags);
  const bool flags_name_a_job =
      flags.has(Setting::model) || flags.has(Setting::params) || flags.has(Setting::time_limit);
  if (flags.has(Setting::job) || (takes_all && !flags_name_a_job)) {
    if (!fs::exists(project_file_name)) {
      throw Problem(std::string(project_file_name), "there is none in this folder",
                    "give the job's files or flags, or write one as docs/ci.md shows");
    }
    return read_project(project_file_name, flags);
  }
  return merge_files(files, flags);
}

}  // namespace gpucost
