#include "gpucost/input/training_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpucost/core/problem.hpp"
#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/processes.hpp"
#include "gpucost/input/jobfile/training_run.hpp"
#include "gpucost/input/read_request.hpp"
#include "gpucost/input/shell/utilities.hpp"

namespace gpucost {
namespace {

using formats::Run;

bool is_platform(const Fragment& fragment) {
  return fragment.kind == Fragment::Kind::hardware || fragment.kind == Fragment::Kind::script;
}

// A trainer's own command starts on one node, unless something tells it of the others.
void doubt_unjoined_nodes(Fragment& own, const Fragment& platform, const Run& run) {
  const Settings& held = platform.settings;
  const bool has_several =
      held.number(Setting::nodes) > 1 || (platform.format == "Kubernetes" && !platform.joins_nodes);
  const bool knows_no_others = run.program != formats::Program::opaque || run.launcher;
  if (has_several && !platform.joins_nodes && knows_no_others && !own.processes.nodes &&
      !own.processes.join_nodes)
    own.add_unread(run.name, "num_nodes", "nothing joins the job's nodes, so each would train alone");
}

// Takes out of `weaker` what `stronger` states. Where they differ, that is in doubt.
void yield_to(Fragment& weaker, const Settings& stronger) {
  for (const SettingInfo& setting : all_settings()) {
    const Settings::Entry* kept = stronger.entry(setting.id);
    const Settings::Entry* said = weaker.settings.entry(setting.id);
    if (setting.scope != Scope::job || kept == nullptr || said == nullptr ||
        kept->origin.kind != Origin::Kind::file)
      continue;
    if (said->origin.kind == Origin::Kind::file && !agree(setting.id, kept->text, said->text))
      weaker.unread.push_back(
          {said->origin.key,
           fmt::format("{} is overruled by {}", said->origin.key, stronger.subject(setting.id)),
           said->origin.where});
    weaker.settings.erase(setting.id);
  }
}

// A program's flags beat the sharding files that it names. The variables that `plan --emit` writes beat both.
void settle_precedence(Fragments& parts, const Run& run, const Settings& platform) {
  Settings flags = parts[0].settings;
  for (const SettingInfo& setting : all_settings()) {
    if (!run.line.options.has(flags.origin(setting.id).key)) flags.erase(setting.id);
  }
  for (Fragment& companion : std::span(parts).subspan(1)) yield_to(companion, flags);
  yield_to(parts[0], platform);
}

JobSpec job_of_run(const Fragment* platform, const Run& run, const Source* workload, Sources& sources,
                   const Settings& given) {
  Fragments parts = formats::read_run(run, workload, sources);
  Fragment held = platform != nullptr ? *platform : Fragment(Fragment::Kind::hardware, "", Node{});
  Fragment& own = parts[0];
  formats::fill_in(own.processes, held.processes);
  doubt_unjoined_nodes(own, held, run);
  settle_precedence(parts, run, held.settings);
  if (held.alternatives.empty()) held.alternatives.emplace_back();
  for (Settings& alternative : held.alternatives) {
    merge_settings(alternative, held.settings);
    formats::settle_gpus(
        own, alternative, own.processes,
        (given.has(Setting::rollout_gpus) ? given : own.settings).number(Setting::rollout_gpus).value_or(0));
  }
  held.settings = {};

  std::vector<const Fragment*> all;
  for (const Fragment& part : parts) all.push_back(&part);
  all.push_back(&held);
  JobSpec job = job_from(all, given);
  job.name = platform != nullptr ? platform->name : "job";
  job.where = platform != nullptr ? platform->where : "";
  return job;
}

class Pairing {
 public:
  Pairing(Sources& sources, const Settings& given, std::vector<const Fragment*> platforms)
      : sources_(sources), given_(given), platforms_(std::move(platforms)) {
    for (const Fragment* platform : platforms_) {
      for (const Run& run : platform->runs) {
        if (Source* named = named_by(run)) named->is_named = true;
      }
    }
    for (const Source& source : sources.given) {
      if (is_workload(source.kind) && !source.is_named) free_.push_back(&source);
    }
    if (platforms_.size() > 1 && free_.size() > 1) {
      throw Problem(
          free_[1]->document.where(),
          "with several workloads and several pieces of hardware, which goes with which is not clear",
          "check them one at a time, or name the jobs in gpucost.yaml");
    }
  }

  std::vector<JobSpec> jobs() && {
    for (const Fragment* platform : platforms_) add_runs(*platform);
    for (const Source* workload : std::span(free_).subspan(free_is_used_ ? 1 : 0))
      if (!workload->is_named)
        add(platforms_.empty() ? nullptr : platforms_[0], open_run_ != nullptr ? *open_run_ : Run{},
            workload);
    return std::move(jobs_);
  }

 private:
  Source* named_by(const Run& run) {
    const Node& path = run.config ? run.config : run.name;
    Source* source = path.file && !path.text.empty() ? sources_.given_at(path, run.folder) : nullptr;
    return source != nullptr && is_workload(source->kind) ? source : nullptr;
  }

  void add(const Fragment* platform, const Run& run, const Source* workload) {
    JobSpec& job = jobs_.emplace_back(job_of_run(platform, run, workload, sources_, given_));
    if (workload == nullptr || platforms_.size() > 1) return;
    job.name = shell::base_name(workload->path());
    job.where = workload->document.where();
  }

  void add_runs(const Fragment& platform) {
    const Source* spare = free_.empty() ? nullptr : free_[0];
    const std::size_t count = std::max<std::size_t>(1, platform.runs.size());
    for (std::size_t i = 0; i < count; ++i) {
      const Run& run = platform.runs.empty() ? no_run_ : platform.runs[i];
      const Source* workload = named_by(run);
      if (workload == nullptr && spare != nullptr) {
        workload = spare;
        free_is_used_ = true;
        open_run_ = &run;
      }
      add(&platform, run, workload);
      if (i == 0) continue;
      jobs_.back().follows = platform.kind == Fragment::Kind::hardware || given_.has(Setting::time_limit);
      jobs_.back().name += fmt::format(" (command {})", i + 1);
      jobs_.back().where = run.name.where();
    }
  }

  Sources& sources_;
  const Settings& given_;
  std::vector<const Fragment*> platforms_;
  std::vector<const Source*> free_;
  bool free_is_used_ = false;
  const Run* open_run_ = nullptr;  // one that a free workload stands in for
  Run no_run_;
  std::vector<JobSpec> jobs_;
};

// A script that no hardware file names is what that hardware runs, in place of a program that says nothing.
void put_scripts_on_hardware(Fragments& fragments) {
  if (std::ranges::count(fragments, Fragment::Kind::hardware, &Fragment::kind) == 0) return;
  for (Fragment& hardware : fragments) {
    for (const Fragment& script : fragments) {
      if (hardware.kind != Fragment::Kind::hardware || !hardware.has_accelerator ||
          script.kind != Fragment::Kind::script)
        continue;
      std::erase_if(hardware.runs, [](const Run& run) {
        return run.program == formats::Program::opaque && !run.config && !run.line.options.is_set();
      });
      hardware.runs.insert(hardware.runs.end(), script.runs.begin(), script.runs.end());
      hardware.absorb(script);
    }
  }
  if (std::ranges::any_of(fragments, [](const Fragment& each) {
        return each.kind == Fragment::Kind::hardware && each.has_accelerator;
      }))
    std::erase_if(fragments, [](const Fragment& each) { return each.kind == Fragment::Kind::script; });
}

}  // namespace

std::vector<JobSpec> training_jobs(Fragments& platforms, Sources& sources, const Settings& given) {
  // Flags can give a GPU to a file that names none.
  if (names_hardware(given) && std::ranges::none_of(platforms, [](const Fragment& each) {
        return is_platform(each) && each.has_accelerator;
      })) {
    for (Fragment& each : platforms) each.has_accelerator = each.has_accelerator || is_platform(each);
  }
  put_scripts_on_hardware(platforms);
  std::vector<const Fragment*> accelerated;
  for (const Fragment& each : platforms) {
    if (is_platform(each) && each.has_accelerator) accelerated.push_back(&each);
  }
  std::vector<JobSpec> jobs = Pairing(sources, given, accelerated).jobs();

  const auto is_sharding = [](const Source& source) {
    return source.kind == DocumentKind::accelerate || source.kind == DocumentKind::deepspeed;
  };
  if (const auto sharding = std::ranges::find_if(sources.given, is_sharding);
      jobs.empty() && sharding != sources.given.end()) {
    JobSpec& job = jobs.emplace_back(job_of_run(nullptr, {}, nullptr, sources, given));
    job.name = shell::base_name(sharding->path());
    job.where = sharding->document.where();
  }
  for (const Fragment& each : platforms) {
    if (is_platform(each) && !each.has_accelerator) jobs.push_back(job_from({&each}, given));
  }
  return jobs;
}

}  // namespace gpucost
