#include "gpucost/input/settings.hpp"

#include <fmt/format.h>

#include <cmath>

#include "gpucost/core/parse.hpp"
#include "gpucost/core/readable.hpp"
#include "gpucost/core/table.hpp"
#include "tables/settings.hpp"

namespace gpucost {
namespace {

constexpr auto setting_table = typed_table(tables::settings, [](const tables::SettingsRow& row) {
  return SettingInfo{.id = static_cast<Setting>(&row - tables::settings.data()),
                     .name = row.setting,
                     .group = row.group,
                     .commands = row.commands,
                     .scope = exact_choice<Scope>(row.scope),
                     .type = exact_choice<ValueType>(row.type),
                     .bounds = {.least = row.least.value_or(0), .most = row.most.value_or(0)},
                     .usual = row.usual,
                     .placeholder = row.placeholder,
                     .help = row.help};
});

}  // namespace

bool SettingInfo::applies_to(std::string_view command) const {
  if (command == "compare")
    return applies_to("plan") && group != "Launch file" && id != Setting::scaling &&
           id != Setting::time_limit;
  const bool trains = contains("plan estimate memory check calibrate track", command);
  return contains(commands, command) || (trains && contains(commands, "train"));
}

std::span<const SettingInfo> all_settings() { return setting_table; }
const SettingInfo& info(Setting setting) { return setting_table[static_cast<std::size_t>(setting)]; }
std::string flag_name(Setting setting) { return "--" + replace_all(info(setting).name, "_", "-"); }

std::shared_ptr<const Settings::Entry>& Settings::own_entry(Setting setting) {
  if (entries_.use_count() != 1)
    entries_ = entries_ ? std::make_shared<Entries>(*entries_) : std::make_shared<Entries>();
  return (*entries_)[static_cast<std::size_t>(setting)];
}

void Settings::set(Setting setting, std::string text, Origin origin) {
  own_entry(setting) = std::make_shared<const Entry>(Entry{std::move(text), std::move(origin)});
}

void Settings::assume(Setting setting, std::string text, std::string reason) {
  if (!has(setting)) set(setting, std::move(text), {Origin::Kind::assumed, std::move(reason)});
}

void Settings::assume_default(Setting setting) {
  assume(setting, std::string(info(setting).usual), "default");
}

Origin Settings::origin(Setting setting) const {
  return has(setting) ? entry(setting)->origin : Origin{Origin::Kind::assumed};
}

Origin::Kind Settings::kind(Setting setting) const {
  return has(setting) ? entry(setting)->origin.kind : Origin::Kind::assumed;
}

std::optional<std::string> Settings::text(Setting setting) const {
  const Entry* found = entry(setting);
  if (found == nullptr) return std::nullopt;
  if (trim(found->text).empty()) throw problem(setting, "the value is empty", "give one, or leave it out");
  return found->text;
}

std::optional<std::string> Settings::text_or_default(Setting setting) const {
  if (has(setting) || info(setting).usual.empty()) return text(setting);
  return std::string(info(setting).usual);
}

std::vector<std::string_view> Settings::list(Setting setting) const {
  if (!has(setting)) return {};
  auto names = split(entry(setting)->text, ',');
  if (names.empty()) throw problem(setting, "the list is empty", "give a name, or leave it out");
  return names;
}

template <class T>
std::optional<T> Settings::parsed(Setting setting, std::optional<T> (*parse)(std::string_view),
                                  std::string_view kind, std::string_view examples) const {
  const auto given = text_or_default(setting);
  if (!given) return std::nullopt;
  if (auto value = parse(*given)) return value;
  throw problem(setting, fmt::format("'{:.60}' is not {}", *given, kind),
                fmt::format("write it like {}", examples));
}

std::optional<bool> Settings::on(Setting setting) const {
  return parsed(setting, parse_switch, "a switch", "true or false");
}

std::optional<double> Settings::number(Setting setting) const {
  const auto value = [&] {
    const ValueType type = info(setting).type;
    if (type == ValueType::length) return parsed(setting, parse_length, "a length", "2048 or 4k");
    if (type == ValueType::share) return parsed(setting, parse_share, "a share", "0.4 or 40%");
    return parsed(setting, parse_count, "a number", "12, 8e9, 8B or 500M");
  }();
  if (value) require_within(setting, *value, info(setting).bounds);
  return value;
}

std::optional<int> Settings::whole(Setting setting) const {
  constexpr double rounding = 1e-6;
  const auto value = number(setting);
  if (!value) return std::nullopt;
  if (std::abs(*value - std::round(*value)) > rounding)
    throw problem(setting, fmt::format("{} is not a whole number", *value), "round it");
  return static_cast<int>(std::lround(*value));
}

std::optional<Dollars> Settings::money(Setting setting) const {
  const auto amount = parsed(setting, parse_money, "an amount of money", "5000, '$5,000' or 5k");
  if (amount) require_within(setting, amount->in(usd), info(setting).bounds);
  return amount;
}

std::optional<Seconds> Settings::duration(Setting setting) const {
  constexpr Seconds century = 36500 * day;
  const auto time = parsed(setting, parse_duration, "a duration with a unit", "90m, 36h, 3d or 2w");
  if (time > century) throw problem(setting, "that is over 100 years", "give a shorter time");
  return time;
}

std::optional<std::string_view> Settings::chosen(Setting setting) const {
  const auto given = text_or_default(setting);
  if (!given) return std::nullopt;
  const auto names = choices_of(setting);
  for (const std::string_view name : names) {
    if (same_name(name, trim(*given))) return name;
  }
  throw problem(setting, "'" + *given + "' is not one of its values", "use " + one_of(names));
}

std::string Settings::subject(Setting setting) const {
  const Entry* found = entry(setting);
  if (found == nullptr || found->origin.where.empty() || found->origin.key.empty()) return flag_name(setting);
  return fmt::format("{} ({})", found->origin.where, found->origin.key);
}

Problem Settings::problem(Setting setting, std::string cause, std::string fix) const {
  return {subject(setting), std::move(cause), std::move(fix)};
}

void Settings::require_within(Setting setting, double value, Bounds bounds) const {
  if (value >= bounds.least && value <= bounds.most) return;
  const auto shown = [](double bound) { return bound < 1e5 ? fmt::format("{}", bound) : short_count(bound); };
  throw problem(setting, fmt::format("{:g} is out of range", value),
                fmt::format("give a value from {} to {}", shown(bounds.least), shown(bounds.most)));
}

void Settings::exclude(Setting one, Setting other) const {
  if (has(one) && has(other))
    throw problem(one, "it cannot be combined with " + subject(other), "give only one");
}

}  // namespace gpucost
