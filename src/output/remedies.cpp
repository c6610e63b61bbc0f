#include "gpucost/output/remedies.hpp"

#include <fmt/format.h>

#include "gpucost/core/overloaded.hpp"
#include "gpucost/core/readable.hpp"
#include "gpucost/output/assumptions.hpp"

namespace gpucost {
namespace {

SettingEdit as_setting(const Edit& change) {
  const auto number = [](Setting setting, int value) { return SettingEdit{setting, std::to_string(value)}; };
  const auto word = [](Setting setting, std::string_view value) {
    return SettingEdit{setting, std::string(value)};
  };
  return std::visit(
      Overloaded{
          [&](edit::MicroBatch size) { return number(Setting::micro_batch, size.rows); },
          [&](edit::Zero zero) { return number(Setting::zero, zero.stage); },
          [&](edit::Gpus gpus) { return number(Setting::gpus, gpus.count); },
          [&](edit::Length length) { return number(Setting::seq_len, length.tokens); },
          [&](edit::FusedAttention /*unused*/) { return word(Setting::attention, "flash"); },
          [&](edit::FusedLoss /*unused*/) { return word(Setting::fused_loss, "true"); },
          [&](edit::ActivationOffload /*unused*/) { return word(Setting::activation_offload, "true"); },
          [&](edit::Compile /*unused*/) { return word(Setting::compile, "true"); },
          [&](edit::Packing /*unused*/) { return word(Setting::packing, "true"); },
          [&](edit::RolloutTp tp) { return number(Setting::rollout_tp, tp.degree); },
          [&](edit::MemoryShare share) {
            return word(Setting::memory_share, fmt::format("{}", share.share));
          },
          [&](edit::RolloutSleep /*unused*/) { return word(Setting::rollout_sleep, "true"); },
          [&](Recompute recompute) { return word(Setting::recompute, name_of(recompute)); },
          [&](Offload offload) { return word(Setting::offload, name_of(offload)); },
          [&](Optimizer optimizer) { return word(Setting::optimizer, name_of(optimizer)); },
          [&](Method method) { return word(Setting::method, name_of(method)); },
          [&](Pricing pricing) { return word(Setting::pricing, name_of(pricing)); },
          [&](const Accelerator* gpu) { return word(Setting::gpu, gpu->name); }},
      change);
}

// The line that a trainer's file needs, where its key takes the value as it is or is a known switch.
std::optional<std::string> in_file_terms(const Settings& settings, const SettingEdit& edit) {
  const Origin origin = settings.origin(edit.setting);
  if (origin.key.empty() || origin.kind == Origin::Kind::flag) return std::nullopt;
  const bool is_ours = same_name(origin.key, info(edit.setting).name) || origin.key.starts_with("GPUCOST_");
  const bool is_plain = edit.setting == Setting::micro_batch || edit.setting == Setting::seq_len ||
                        edit.setting == Setting::grad_accum ||
                        (edit.setting == Setting::zero && contains(origin.key, "stage"));
  if (is_plain || (is_ours && edit.setting != Setting::optimizer))
    return fmt::format("{}: {}", origin.key, edit.value);
  if (edit.setting == Setting::optimizer) return origin.key + ": adamw_bnb_8bit";
  if (edit.setting == Setting::recompute)
    return fmt::format("{}: {}", origin.key, !origin.key.starts_with("disable"));
  return std::nullopt;
}

}  // namespace

std::string shortfall_text(const Plan& plan) {
  const Memory& memory = plan.estimate.memory;
  if (const auto& rollouts = plan.estimate.rollouts; rollouts && !rollouts->memory.fits())
    return fmt::format("the rollout engine needs {} on each GPU, and its share of {} is {}",
                       readable(rollouts->memory.least), percent(rollouts->memory.share),
                       readable(rollouts->memory.room));
  if (memory.fits())
    return fmt::format("it offloads {} for each GPU, more than the host has room for", readable(memory.host));
  return fmt::format("each GPU needs {} and has {}, which is {} short", readable(memory.needed),
                     readable(memory.capacity), readable(memory.needed - memory.capacity));
}

std::vector<SettingEdit> as_settings(const Edits& edits) {
  std::vector<SettingEdit> all;
  std::ranges::transform(edits, std::back_inserter(all), as_setting);
  return all;
}

std::string edits_text(const Settings& settings, const Job& job, const Remedy& remedy) {
  std::vector<SettingEdit> all = as_settings(remedy.edits);
  // A smaller micro-batch keeps the global batch only with more accumulation.
  const auto smaller = std::ranges::find(all, Setting::micro_batch, &SettingEdit::setting);
  if (smaller != all.end() && settings.has(Setting::grad_accum)) {
    const int passes = remedy.plan.estimate.layout.micro_batches(job.rows_per_update());
    all.insert(smaller + 1, {Setting::grad_accum, std::to_string(passes)});
  }
  std::string text;
  bool after_a_key = false;
  for (const SettingEdit& edit : all) {
    const auto line = in_file_terms(settings, edit);
    if (!text.empty()) text += line || after_a_key ? ", " : " ";
    text += line.value_or(as_flag(edit.setting, edit.value));
    after_a_key = line.has_value();
  }
  return text;
}

Table savings_table(const Settings& settings, const Job& job, const std::vector<Remedy>& savings) {
  Table table{.alignment = "lrrrl", .header = {"Change", "Time", "Cost", "Up to", ""}};
  for (const Remedy& saving : savings) {
    const Plan& plan = saving.plan;
    table.rows.push_back({edits_text(settings, job, saving), readable(plan.time.expected),
                          readable(plan.cost.expected), readable(plan.judged_cost),
                          saving.changes_training ? "changes training" : ""});
  }
  return table;
}

Table remedies_table(const Settings& settings, const Job& job, const Plan& plan,
                     const std::vector<Remedy>& remedies) {
  Table table{.alignment = "lrrl", .header = {"Change", "Needs", "Speed", ""}};
  for (const Remedy& remedy : remedies) {
    std::string effect = remedy.changes_training ? "changes training" : "";
    if (remedy.host_memory)
      effect += fmt::format("{}{} of host memory", effect.empty() ? "" : "; ", readable(*remedy.host_memory));
    table.rows.push_back({edits_text(settings, job, remedy), readable(remedy.plan.estimate.memory.needed),
                          fmt::format("{:.2f}×", remedy.plan.rate.expected / plan.rate.expected), effect});
  }
  return table;
}

}  // namespace gpucost
