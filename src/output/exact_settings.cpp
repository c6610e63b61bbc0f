#include "gpucost/output/exact_settings.hpp"

#include <fmt/format.h>

namespace gpucost {

namespace {

void add_rollouts(Settings& exact, const Job& job, const Plan& plan) {
  for (const Setting implied : {Setting::mini_batches, Setting::micro_batch_tokens}) exact.erase(implied);
  exact.set(Setting::mini_batch, std::to_string(job.rows_per_update()));
  exact.set(Setting::output_len, fmt::format("{}", job.rollouts.value().completion));
  if (job.rollouts.value().engine == RolloutEngine::hf) return;
  exact.set(Setting::rollout_gpus, std::to_string(plan.estimate.layout.rollout.gpus));
  exact.set(Setting::rollout_tp, std::to_string(plan.estimate.layout.rollout.tp));
  exact.set(Setting::memory_share, fmt::format("{}", plan.estimate.rollouts.value().memory.share));
  exact.set(Setting::rollout_sleep, fmt::format("{}", engine_sleeps(job)));
  exact.set(Setting::rollout_graphs, fmt::format("{}", engine_has_graphs(job)));
}

}  // namespace

Settings exact_settings(const Settings& settings, const Job& job, const Plan& plan) {
  Settings exact;
  for (const SettingInfo& setting : all_settings()) {
    const Settings::Entry* entry = settings.entry(setting.id);
    if (entry != nullptr && setting.scope == Scope::job) exact.set(setting.id, entry->text);
  }
  for (const Setting implied :
       {Setting::dataset, Setting::fields, Setting::grad_accum, Setting::hybrid_shard, Setting::shard_size})
    exact.erase(implied);

  const Layout& layout = plan.estimate.layout;
  const Software& software = plan.software;
  for (const auto& [setting, value] : {std::pair{Setting::global_batch, job.global_batch},
                                       {Setting::micro_batch, layout.micro_batch},
                                       {Setting::tp, layout.tp},
                                       {Setting::pp, layout.pp},
                                       {Setting::vp, layout.vp},
                                       {Setting::cp, layout.cp},
                                       {Setting::ep, layout.ep},
                                       {Setting::zero, layout.zero}}) {
    exact.set(setting, std::to_string(value));
  }
  if (layout.zero > 0) exact.set(Setting::shard_size, std::to_string(layout.shard_size));
  if (layout.tp > 1) exact.set(Setting::sequence_parallel, layout.sequence_parallel ? "true" : "false");
  exact.set(Setting::recompute, std::string(name_of(layout.recompute)));
  exact.set(Setting::offload, std::string(name_of(layout.offload)));
  exact.set(Setting::framework, std::string(software.trainer->name));
  exact.assume(Setting::precision, std::string(software.precision->name), "default");
  exact.set(Setting::compile, software.compiled ? "true" : "false");
  if (job.rollouts) add_rollouts(exact, job, plan);
  return exact;
}

}  // namespace gpucost
