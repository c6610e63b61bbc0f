#include "gpucost/input/combinations.hpp"

#include "gpucost/input/read_rollouts.hpp"

#include <algorithm>

#include "gpucost/core/text.hpp"
#include "gpucost/input/find_model.hpp"

namespace gpucost {
namespace {

constexpr std::size_t most_combinations = 256;

// These are lists already, which together describe one job.
bool is_whole(const SettingInfo& setting, std::string_view text) {
  return setting.scope == Scope::output || is_one_of(setting.name, "dataset fields job ignore") ||
         is_shape(text);
}

// No number begins with a 0 and has three digits, so in 5,000 the comma parts thousands.
std::vector<std::string> values_in(std::string_view text) {
  std::vector<std::string> values;
  for (const std::string_view piece : split(text, ',')) {
    const bool is_thousands = piece.size() == 3 && piece[0] == '0' &&
                              piece.find_first_not_of("0123456789") == std::string_view::npos;
    if (is_thousands && !values.empty()) {
      values.back().append(",").append(piece);
    } else if (!trim(piece).empty()) {
      values.emplace_back(trim(piece));
    }
  }
  return values;
}

// What is said of one side of the comparison does not bind the other.
void drop_what_belongs_to_others(Settings& row, const Combinations& all) {
  using enum Setting;
  const auto drop = [&row](std::initializer_list<Setting> settings) {
    for (const Setting setting : settings) row.erase(setting);
  };
  const auto varies = [&all](Setting setting) { return std::ranges::count(all.compared, setting) > 0; };
  if (varies(price_per_gpu_hour) && row.has(price_per_gpu_hour))
    drop({cloud, region, instance, pricing, discount});
  if (varies(price_per_gpu_hour) && !row.has(price_per_gpu_hour))
    drop({gpus_per_node, network_gbps, gpu_memory_gib});
  if (varies(task) && !has_rollouts(row)) {
    for (const SettingInfo& setting : all_settings()) {
      if (is_about_rollouts(setting)) row.erase(setting.id);
    }
  }
  if (varies(rollout_engine) && row.chosen(rollout_engine) == "hf") drop({rollout_tp, rollout_gpus});
  if (!varies(method)) return;
  if (row.chosen(method) != "lora") drop({weights});
  row.chosen(method) == "full" ? drop({lora_rank, lora_targets, lora_embeddings}) : drop({trained_layers});
}

}  // namespace

Combinations combinations_of(const Settings& flags) {
  Combinations all;
  std::vector<Settings> rows{flags};
  for (const SettingInfo& setting : all_settings()) {
    const auto text = flags.text(setting.id);
    if (!text || is_whole(setting, *text)) continue;
    std::vector<std::string> values = values_in(*text);
    if (setting.id == Setting::price_per_gpu_hour) values.emplace_back();  // renting
    if (values.size() < 2) continue;
    if (rows.size() * values.size() > most_combinations)
      throw flags.problem(setting.id, "that makes over 256 combinations", "list fewer values");
    all.compared.push_back(setting.id);
    for (const Settings& row : std::exchange(rows, {})) {
      for (const std::string& value : values) {
        Settings& next = rows.emplace_back(row);
        value.empty() ? next.erase(setting.id) : next.set(setting.id, value);
      }
    }
  }
  if (all.compared.empty())
    throw Problem("compare", "no flag has more than one value", "give a list, such as --gpu H100,B200");
  for (Settings& row : rows) {
    drop_what_belongs_to_others(row, all);
    const auto repeats = [&](const Settings& earlier) {
      return std::ranges::all_of(all.compared,
                                 [&](Setting setting) { return earlier.text(setting) == row.text(setting); });
    };
    if (std::ranges::none_of(all.rows, repeats)) all.rows.push_back(std::move(row));
  }
  return all;
}

}  // namespace gpucost
