#include "gpucost/input/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "gpucost/core/table.hpp"
#include "gpucost/input/find_model.hpp"
#include "gpucost/io/files.hpp"
#include "gpucost/io/json.hpp"

namespace gpucost {
namespace {

// What was assumed is assumed afresh, so that a new default is not taken for the author's change.
Settings settings_from(const JsonInput& job, const std::string& file) {
  const JsonInput& stored = job.at("settings");
  const auto assumed = job.value("assumed", std::set<std::string>{});
  Settings settings;
  for (const auto& [name, value] : stored.items()) {
    const SettingInfo* setting = find_named(all_settings(), name);
    if (setting == nullptr && name != "shape")
      throw Problem(file, fmt::format("it has a setting '{:.40}' that this gpucost lacks", name),
                    "upgrade gpucost");
    if (setting == nullptr || !setting->is_in_baselines() || assumed.contains(name)) continue;
    std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    const bool is_by_shape = setting->id == Setting::model && stored.contains("shape") && !is_shape(text);
    if (is_by_shape) text = stored["shape"].get<std::string>();
    settings.set(setting->id, text,
                 {Origin::Kind::file, file, is_by_shape ? std::string(shape_of_a_name) : name});
  }
  return settings;
}

JobSpec baseline_job(const JsonInput& job, const std::string& file) {
  JobSpec spec{
      .name = job.at("name").get<std::string>(), .where = file, .alternatives = {settings_from(job, file)}};
  spec.has_accelerator = job.value("has_accelerator", true);
  spec.is_endpoint = job.value("kind", "") == "endpoint";
  spec.follows = job.value("follows", false);
  spec.is_on_cluster = job.value("verdict", "") == "skipped";
  if (!spec.has_accelerator) return spec;
  if (job.at("basis").is_null()) {
    spec.gaps.push_back({"it had no figure in the baseline", file, {}, Gap::Blocks::everything});
  } else if (job["basis"] == "ceiling") {
    spec.gaps.push_back({"it had no forecast in the baseline", file});
  }
  return spec;
}

}  // namespace

std::vector<JobSpec> read_baseline(const std::filesystem::path& path) {
  constexpr std::string_view fix = "make one with `gpucost check --json` on the base branch";
  constexpr Bytes limit = 256 * MiB;  // twice what the most jobs of a project come to
  const JsonInput json = parse_json(read_text(path, limit), path.string());
  if (!json.is_object() || !json.contains("jobs") || !json.contains("schema"))
    throw Problem(path.string(), "this is not the output of `check --json`", std::string(fix));
  if (json["schema"] != json_schema)
    throw Problem(path.string(), fmt::format("this gpucost reads schema {} only", json_schema),
                  "upgrade gpucost");
  std::vector<JobSpec> jobs;
  try {
    for (const JsonInput& job : json["jobs"]) jobs.push_back(baseline_job(job, path.string()));
  } catch (const JsonInput::exception& error) {
    throw Problem(path.string(), fmt::format("job {} is damaged: {}", jobs.size() + 1, error.what()),
                  std::string(fix));
  }
  return jobs;
}

void keep_chosen(std::vector<JobSpec>& baseline, const std::vector<JobSpec>& chosen) {
  std::erase_if(baseline, [&](const JobSpec& old) {
    return std::ranges::none_of(chosen, [&](const JobSpec& job) {
      return old.name == job.name ||
             (!job.group.empty() && (old.name == job.group || old.name.starts_with(job.group + ": ")));
    });
  });
}

void share_todays_terms(std::vector<JobSpec>& baseline, const std::vector<JobSpec>& jobs,
                        const std::vector<JobPair>& pairs) {
  // A job that is gone may have become one that is new.
  const auto fresh = std::ranges::find_if(pairs, [](const JobPair& pair) { return !pair.before; });
  const std::size_t heir = fresh != pairs.end() ? fresh->after.value() : 0;
  for (const JobPair& pair : pairs) {
    if (!pair.before) continue;
    const Settings& now = jobs[pair.after.value_or(heir)].alternatives.front();
    Settings& then = baseline[*pair.before].alternatives.front();
    const auto share = [&](Setting setting) {
      then.erase(setting);
      if (const auto text = now.text(setting))
        then.set(setting, *text,
                 {Origin::Kind::file, baseline[*pair.before].where, std::string(info(setting).name)});
    };
    for (const Setting setting :
         {Setting::prices, Setting::discount, Setting::calibration, Setting::efficiency, Setting::correction,
          Setting::startup, Setting::interruptions_per_hour, Setting::confidence, Setting::monthly_budget}) {
      share(setting);
    }
    // A rate of the user's own is for one kind of hardware.
    const auto is_same = [&](Setting setting) {
      return same_name(then.text(setting).value_or(""), now.text(setting).value_or(""));
    };
    if (is_same(Setting::gpu) && is_same(Setting::instance) && now.has(Setting::price_per_gpu_hour))
      share(Setting::price_per_gpu_hour);
  }
}

void doubt_stated_sizes(const std::vector<JobSpec>& baseline, std::vector<JobSpec>& jobs,
                        const std::vector<JobPair>& pairs) {
  for (const JobPair& pair : pairs) {
    if (!pair.before || !pair.after || jobs[*pair.after].data) continue;
    const Settings& then = baseline[*pair.before].alternatives.front();
    const Settings& now = jobs[*pair.after].alternatives.front();
    if (!then.has(Setting::dataset) ||
        std::ranges::is_permutation(then.list(Setting::dataset), now.list(Setting::dataset)))
      continue;
    for (const Setting size : {Setting::tokens, Setting::examples}) {
      if (!now.has(size) || now.number(size) != then.number(size)) continue;
      const std::string& where =
          now.has(Setting::dataset) ? now.origin(Setting::dataset).where : jobs[*pair.after].where;
      jobs[*pair.after].unread.push_back(
          {"dataset", fmt::format("the datasets have changed, and {} has not", now.subject(size)), where});
    }
  }
}

std::vector<JobPair> pair_up(const std::vector<JobSpec>& before, const std::vector<JobSpec>& after) {
  std::multimap<std::string_view, std::size_t> unpaired;
  for (std::size_t i = 0; i < before.size(); ++i) unpaired.emplace(before[i].name, i);
  std::vector<JobPair> pairs;
  for (std::size_t i = 0; i < after.size(); ++i) {
    pairs.push_back({.name = after[i].name, .after = i});
    const auto twin = unpaired.lower_bound(after[i].name);
    if (twin != unpaired.end() && twin->first == after[i].name)
      pairs.back().before = unpaired.extract(twin).mapped();
  }
  const auto is_new = [](const JobPair& pair) { return !pair.before; };
  if (unpaired.size() == 1 && std::ranges::count_if(pairs, is_new) == 1)
    std::ranges::find_if(pairs, is_new)->before = unpaired.extract(unpaired.begin()).mapped();
  for (const auto& [name, index] : unpaired) pairs.push_back({.name = std::string(name), .before = index});
  return pairs;
}

}  // namespace gpucost
