#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpucost/core/choice.hpp"
#include "gpucost/core/problem.hpp"
#include "gpucost/core/units.hpp"
#include "tables/settings_keys.hpp"

namespace gpucost {

enum class ValueType : std::uint8_t {
  on_off,
  choice,
  name,
  names,
  text,
  file,
  count,
  whole,
  length,
  share,
  money,
  duration
};
constexpr auto names_of(ValueType /*unused*/) {
  return std::to_array<std::string_view>({"switch", "choice", "name", "names", "text", "file", "count",
                                          "whole", "length", "share", "money", "duration"});
}

// What a setting is about, which decides where it may be written and what stores it.
enum class Scope : std::uint8_t {
  job,         // what is trained, and how: launch files, calibration files and baselines keep it
  rental,      // where, and at what price: baselines keep it
  tables,      // a file that replaces the built-in facts, for both sides of a comparison
  goal,        // what the job has to meet, today
  invocation,  // only a flag can give it
  output
};
constexpr auto names_of(Scope /*unused*/) {
  return std::to_array<std::string_view>({"job", "rental", "tables", "goal", "invocation", "output"});
}

struct Bounds {
  double least = 0;
  double most = 0;
};

// A row of data/settings.csv, the one table behind flags, help, file keys, baselines and the JSON echo.
struct SettingInfo {
  Setting id{};
  std::string_view name;
  std::string_view group;     // its heading in the help
  std::string_view commands;  // "train" stands for every command about a training job
  Scope scope{};
  ValueType type{};
  Bounds bounds;
  std::string_view usual;  // empty if it has no default, or one that depends on the job
  std::string_view placeholder;
  std::string_view help;

  [[nodiscard]] bool applies_to(std::string_view command) const;
  [[nodiscard]] bool is_switch() const { return type == ValueType::on_off; }
  [[nodiscard]] bool is_in_baselines() const { return scope == Scope::job || scope == Scope::rental; }
};

std::span<const SettingInfo> all_settings();
const SettingInfo& info(Setting setting);
std::string flag_name(Setting setting);  // --seq-len

// The values of a setting of type `choice`.
std::vector<std::string_view> choices_of(Setting setting);

struct Origin {
  // Weakest first: a stronger origin overrides a weaker one.
  enum class Kind : std::uint8_t { assumed, trainer_default, project_default, file, project, flag };
  Kind kind = Kind::flag;
  std::string where;  // "train.yaml:12", or the reason for an assumption
  std::string key;    // the file's own name for the setting
};

// What was asked for, as typed, and where each value came from. A typed getter falls back on the table's
// default, holds the value to the table's bounds, and refuses a bad one in the terms of its origin.
class Settings {
 public:
  struct Entry {
    std::string text;
    Origin origin;
  };

  void set(Setting setting, std::string text, Origin origin = {});
  void assume(Setting setting, std::string text, std::string reason);
  // Records the table's default, if the setting is absent, so that reports show it.
  void assume_default(Setting setting);
  void erase(Setting setting) {
    if (has(setting)) own_entry(setting).reset();
  }

  // Null if the setting is absent.
  [[nodiscard]] const Entry* entry(Setting setting) const {
    return entries_ ? (*entries_)[static_cast<std::size_t>(setting)].get() : nullptr;
  }
  [[nodiscard]] bool has(Setting setting) const { return entry(setting) != nullptr; }
  [[nodiscard]] bool is_assumed(Setting setting) const {
    return has(setting) && kind(setting) == Origin::Kind::assumed;
  }
  // An absent setting has the weakest origin.
  [[nodiscard]] Origin origin(Setting setting) const;
  [[nodiscard]] Origin::Kind kind(Setting setting) const;

  [[nodiscard]] std::optional<std::string> text(Setting setting) const;
  [[nodiscard]] std::vector<std::string_view> list(Setting setting) const;

  [[nodiscard]] std::optional<bool> on(Setting setting) const;
  // For a count, a length or a share.
  [[nodiscard]] std::optional<double> number(Setting setting) const;
  [[nodiscard]] std::optional<int> whole(Setting setting) const;
  [[nodiscard]] std::optional<Dollars> money(Setting setting) const;
  [[nodiscard]] std::optional<Seconds> duration(Setting setting) const;
  // One of `choices_of(setting)`, in its own spelling.
  [[nodiscard]] std::optional<std::string_view> chosen(Setting setting) const;
  template <class Enum>
  [[nodiscard]] std::optional<Enum> choice(Setting setting) const {
    const auto name = chosen(setting);
    return name ? find_choice<Enum>(*name) : std::nullopt;
  }

  // The flag, or the file, line and key.
  [[nodiscard]] std::string subject(Setting setting) const;
  [[nodiscard]] Problem problem(Setting setting, std::string cause, std::string fix) const;
  void require_within(Setting setting, double value, Bounds bounds) const;
  // Refuses the two together.
  void exclude(Setting one, Setting other) const;

 private:
  [[nodiscard]] std::optional<std::string> text_or_default(Setting setting) const;
  template <class T>
  std::optional<T> parsed(Setting setting, std::optional<T> (*parse)(std::string_view), std::string_view kind,
                          std::string_view examples) const;

  std::shared_ptr<const Entry>& own_entry(Setting setting);

  // Jobs copy their settings often and change few, so copies share the table until one changes, and then the
  // entries.
  using Entries = std::array<std::shared_ptr<const Entry>, setting_count>;
  std::shared_ptr<Entries> entries_;
};

}  // namespace gpucost
