#include "gpucost/input/job_spec.hpp"

#include "gpucost/input/read_rollouts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/endpoint_rules.hpp"
#include "gpucost/input/jobfile/formats.hpp"
#include "gpucost/input/training_jobs.hpp"

namespace gpucost {
namespace {

using Parts = std::vector<const Fragment*>;

// What follows once every source has had its say.
void drop_what_does_not_apply(Settings& settings, std::vector<std::string>& notes) {
  const auto drop_if_from_file = [&](Setting setting) {
    if (settings.kind(setting) < Origin::Kind::project) settings.erase(setting);
  };
  const std::string method = settings.text(Setting::method).value_or("full");
  if (same_name(method, "full")) {
    for (const Setting setting : {Setting::lora_rank, Setting::lora_targets, Setting::lora_embeddings})
      drop_if_from_file(setting);
  } else {
    drop_if_from_file(Setting::trained_layers);
  }
  if (!same_name(method, "lora")) drop_if_from_file(Setting::weights);
  if (has_rollouts(settings)) {
    for (const Setting setting : {Setting::mean_len, Setting::longest_len, Setting::packing})
      drop_if_from_file(setting);
  } else {
    for (const SettingInfo& setting : all_settings()) {
      if (settings.has(setting.id) && is_about_rollouts(setting)) drop_if_from_file(setting.id);
    }
  }
  if (settings.has(Setting::steps)) drop_if_from_file(Setting::epochs);

  // A trainer runs its steps, however large the data is.
  if (settings.kind(Setting::steps) != Origin::Kind::file) return;
  for (const Setting size : {Setting::tokens, Setting::examples, Setting::epochs}) {
    if (settings.has(size))
      notes.push_back(fmt::format("{} sets the steps, so {} has no effect; --steps overrides it.",
                                  settings.subject(Setting::steps), settings.subject(size)));
    settings.erase(size);
  }
}

Settings merged(const Parts& parts, const Settings& alternative, const Settings& given) {
  // What the flags decide cannot be a contradiction.
  const auto undecided = [&given](Settings settings) {
    for (const SettingInfo& setting : all_settings()) {
      if (given.kind(setting.id) > Origin::Kind::file && setting.id != Setting::nodes)
        settings.erase(setting.id);
    }
    return settings;
  };
  Settings settings = undecided(alternative);
  for (const Fragment* part : parts) merge_settings(settings, undecided(part->settings));
  merge_settings(settings, given);
  return settings;
}

template <class Item>
void drop_repeats(std::vector<Item>& items) {
  std::set<std::string> seen;
  std::erase_if(items, [&](const Item& item) { return !seen.insert(item.text()).second; });
}

Parts of_kind(const Fragments& fragments, Fragment::Kind kind) {
  Parts parts;
  for (const Fragment& fragment : fragments) {
    if (fragment.kind == kind) parts.push_back(&fragment);
  }
  return parts;
}

// A component goes to the variant that it names, or to the only one.
void add_endpoints(std::vector<JobSpec>& jobs, const Fragments& fragments, const Settings& given) {
  const Parts variants = of_kind(fragments, Fragment::Kind::endpoint);
  Parts homeless = of_kind(fragments, Fragment::Kind::component);
  for (const Fragment* variant : variants) {
    Parts parts{variant};
    std::erase_if(homeless, [&](const Fragment* component) {
      const bool belongs = variants.size() == 1 || component->variant == variant->variant;
      if (belongs) parts.push_back(component);
      return belongs;
    });
    jobs.push_back(job_from(parts, given));
  }
  if (!homeless.empty()) jobs.push_back(job_from(homeless, given));
}

}  // namespace

JobSpec job_from(const Parts& parts, const Settings& given) {
  JobSpec job{.name = parts.empty() ? "job" : parts.front()->name,
              .where = parts.empty() ? "" : parts.front()->where};
  const auto is_settled = [&given](const Gap& gap) {
    return std::ranges::any_of(gap.settled_by, [&](Setting setting) {
      return given.kind(setting) > Origin::Kind::file ||
             (setting == Setting::model && given.has(Setting::params));
    });
  };
  std::vector<Settings> alternatives(1);
  for (const Fragment* part : parts) {
    if (!part->alternatives.empty()) alternatives = part->alternatives;
    std::ranges::remove_copy_if(part->gaps, std::back_inserter(job.gaps), is_settled);
    job.unread.insert(job.unread.end(), part->unread.begin(), part->unread.end());
    job.notes.insert(job.notes.end(), part->notes.begin(), part->notes.end());
    job.has_accelerator = job.has_accelerator && part->has_accelerator;
    job.is_on_cluster = job.is_on_cluster || part->format == "Kubernetes";
    job.is_endpoint =
        job.is_endpoint || part->kind == Fragment::Kind::endpoint || part->kind == Fragment::Kind::component;
    if (part->kind == Fragment::Kind::component) job.components.push_back(part->component);
  }
  for (const Settings& alternative : alternatives)
    drop_what_does_not_apply(job.alternatives.emplace_back(merged(parts, alternative, given)), job.notes);
  drop_repeats(job.gaps);
  drop_repeats(job.unread);
  job.notes.erase(std::ranges::unique(job.notes).begin(), job.notes.end());
  return job;
}

std::vector<JobSpec> merge_files(const std::vector<std::filesystem::path>& files, const Settings& given) {
  Sources sources(files);
  Fragments fragments = formats::read_platforms(sources);
  formats::apply_endpoint_rules(fragments);
  std::vector<JobSpec> jobs = training_jobs(fragments, sources, given);
  add_endpoints(jobs, fragments, given);

  const Parts strays = of_kind(fragments, Fragment::Kind::stray);
  if (jobs.empty() && !files.empty() && strays.empty())
    throw Problem(files[0].string(), "there is no job in this file", "leave it out");
  if (jobs.empty()) return {job_from(strays, given)};
  for (const Fragment* stray : strays)
    jobs[0].unread.insert(jobs[0].unread.end(), stray->unread.begin(), stray->unread.end());
  return jobs;
}

}  // namespace gpucost
