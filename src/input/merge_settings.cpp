#include <fmt/format.h>

#include "gpucost/core/parse.hpp"
#include "gpucost/input/find_model.hpp"
#include "gpucost/input/job_spec.hpp"

namespace gpucost {
namespace {

// Pairs that say the same thing in two ways. Where the first has the stronger origin, the second goes.
constexpr auto displacements = [] {
  using enum Setting;
  return std::to_array<std::pair<Setting, Setting>>({
      {params, model},
      {model, params},
      {model, active_params},
      {tokens, examples},
      {tokens, steps},
      {examples, tokens},
      {examples, steps},
      {steps, tokens},
      {steps, examples},
      {steps, max_steps},
      {epochs, steps},
      {global_batch, grad_accum},
      {grad_accum, global_batch},
      {instance, gpu},
      {instance, cloud},
      {instance, gpus_per_node},
      {instance, gpus},
      {gpu, instance},
      {cloud, gpus_per_node},
      {cloud, region},
      {region, gpus_per_node},
      {gpus_per_node, cloud},
      {gpus_per_node, region},
      {gpus_per_node, instance},
      {gpus, gpus_per_worker},
      {instance, gpus_per_worker},
      {gpus, nodes},
      {zero, shard_size},
      {mini_batch, mini_batches},
      {mini_batches, mini_batch},
      {mini_batch, grad_accum},
      {micro_batch, micro_batch_tokens},
      {micro_batch_tokens, micro_batch},
  });
}();

// A file's GPU count is for its own number of nodes.
void scale_gpus_to_nodes(Settings& settings, const Settings& more) {
  if (!more.has(Setting::nodes) || more.has(Setting::gpus) ||
      more.kind(Setting::nodes) <= Origin::Kind::file || settings.kind(Setting::gpus) != Origin::Kind::file) {
    return;
  }
  const auto count = [](const Settings& from, Setting setting) { return from.number(setting).value_or(1); };
  const bool nodes_known = settings.has(Setting::nodes);
  const double gpus =
      count(settings, Setting::gpus) / count(settings, Setting::nodes) * count(more, Setting::nodes);
  if (nodes_known) settings.set(Setting::gpus, number_text(gpus), settings.origin(Setting::gpus));
}

}  // namespace

bool agree(Setting setting, std::string_view a, std::string_view b) {
  if (same_name(trim(a), trim(b)) || (parse_number(a) && parse_number(a) == parse_number(b)) ||
      (parse_switch(a) && parse_switch(a) == parse_switch(b))) {
    return true;
  }
  const auto one = setting == Setting::model || setting == Setting::teacher ? find_model(a) : std::nullopt;
  const auto other = one ? find_model(b) : std::nullopt;
  return one && other && one->shape == other->shape;
}

void merge_settings(Settings& settings, const Settings& more) {
  scale_gpus_to_nodes(settings, more);
  for (const SettingInfo& setting : all_settings()) {
    const Settings::Entry* added = more.entry(setting.id);
    const Settings::Entry* present = settings.entry(setting.id);
    if (added == nullptr) continue;
    const bool both_stated = present != nullptr && present->origin.kind == Origin::Kind::file &&
                             added->origin.kind == Origin::Kind::file;
    if (both_stated && !agree(setting.id, present->text, added->text)) {
      throw more.problem(setting.id,
                         fmt::format("it makes {} {}, but {} makes it {}", setting.name, added->text,
                                     settings.subject(setting.id), present->text),
                         fmt::format("make the files agree, or decide with {}", flag_name(setting.id)));
    }
    if (present == nullptr || added->origin.kind > present->origin.kind)
      settings.set(setting.id, added->text, added->origin);
  }
  for (const auto& [stronger, weaker] : displacements) {
    if (!settings.has(stronger) || !settings.has(weaker) || settings.kind(stronger) <= settings.kind(weaker))
      continue;
    // One file's instance does not overrule another's GPU count; they just have to agree.
    if (weaker == Setting::gpus && !settings.has(Setting::nodes)) continue;
    if (weaker == Setting::nodes && settings.kind(stronger) == Origin::Kind::file) continue;
    if (weaker == Setting::steps && settings.kind(weaker) == Origin::Kind::file) continue;
    settings.erase(weaker);
  }
}

}  // namespace gpucost
