#include "gpucost/output/launch/command.hpp"

#include <fmt/ranges.h>

#include <set>

#include "gpucost/core/table.hpp"
#include "gpucost/core/text.hpp"
#include "gpucost/input/job_spec.hpp"
#include "gpucost/output/launch/quoting.hpp"
#include "tables/arguments.hpp"

namespace gpucost {
namespace {

using Row = tables::ArgumentsRow;

// The table's `sharding` stands for all of these.
constexpr std::array of_sharding{Setting::zero,       Setting::engine,       Setting::offload,
                                 Setting::shard_size, Setting::hybrid_shard, Setting::cp};

// These describe the data or the software, or follow from other arguments.
bool needs_no_argument(const SettingInfo& setting) {
  return std::ranges::count(of_sharding, setting.id) > 0 ||
         is_one_of(setting.name,
                   "params active_params images image_size tokens examples mean_len len_spread longest_len "
                   "data_error "
                   "max_steps global_batch grad_accum framework software_year input_len output_len "
                   "mini_batch count_updates");
}

class CommandWriter {
 public:
  explicit CommandWriter(const CommandSource& source)
      : source_(source),
        values_(command_values(source)),
        trainer_(source.plan.software.trainer->name),
        rows_(std::ranges::equal_range(tables::arguments, trainer_, {}, &Row::trainer)) {}

  std::string write() {
    require_a_way();
    std::vector<std::string> environment;
    std::vector<std::string> words;
    std::set<std::string_view> done;
    for (const Row& first : rows_) {
      if (!done.insert(first.setting).second || !is_needed(first.setting)) continue;
      const Row& row = row_for(first.setting);
      if (!row.environment.empty()) environment.push_back(filled(row.environment));
      if (!row.words.empty()) words.push_back(filled(row.words));
    }
    for (const SettingInfo& setting : all_settings()) {
      if (setting.scope == Scope::job && !done.contains(setting.name) && !needs_no_argument(setting) &&
          is_needed(setting.name) && !is_neutral(setting))
        throw cannot_express(setting.name);
    }
    words.insert(words.begin(), environment.begin(), environment.end());
    return fmt::format("{}", fmt::join(words, " "));
  }

 private:
  void require_a_way() const {
    const bool needs_file = std::ranges::count(rows_, "file", &Row::setting) > 0 &&
                            std::ranges::count(rows_, "data", &Row::setting) == 0;
    const bool is_files_own = source_.file && source_.file->says.chosen(Setting::framework) == trainer_;
    if (!source_.file && source_.settings.kind(Setting::model) == Origin::Kind::file)
      throw Problem("--emit",
                    "a command is written from flags, or over an Axolotl, LLaMA-Factory or TRL file",
                    "give that file, or your own --command");
    if (rows_.empty() || (source_.file ? !is_files_own : needs_file))
      throw Problem(
          "--emit", fmt::format("no command is known that runs this job under {}", trainer_),
          "name a --model and --framework trl, verl, torchtitan or megatron; or give the trainer's own "
          "file, or --command");
  }

  // The plan's own choices come from the values, since the settings leave them open.
  [[nodiscard]] bool file_says(const SettingInfo& setting, std::string_view value) const {
    const auto said = source_.file->says.text(setting.id);
    if (setting.id == Setting::model) return said == source_.settings.text(setting.id);
    if (setting.id == Setting::task && trainer_ == "trl") return false;  // it is the subcommand
    return said ? agree(setting.id, *said, value)
                : source_.settings.kind(setting.id) == Origin::Kind::assumed && !is_layout(setting) &&
                      !is_adapters(setting);
  }
  static bool is_layout(const SettingInfo& setting) {
    return setting.group.starts_with("Layout") || setting.id == Setting::memory_share ||
           setting.id == Setting::grad_accum || setting.id == Setting::steps;
  }
  static bool is_adapters(const SettingInfo& setting) { return setting.name.starts_with("lora_"); }

  [[nodiscard]] bool changes_sharding() const {
    const Settings& says = source_.file->says;
    const bool changes = std::ranges::any_of(of_sharding, [&](Setting setting) {
      const auto wanted = source_.settings.text(setting);
      return wanted && !agree(setting, *wanted, says.text(setting).value_or(""));
    });
    if (changes && says.whole(Setting::zero) > 0 && says.chosen(Setting::engine) != values_.at("sharding"))
      throw says.problem(Setting::zero, "the plan shards in another way, and an argument cannot undo this",
                         "take the sharding out of the file");
    return changes;
  }

  [[nodiscard]] bool is_needed(std::string_view name) const {
    const auto value = values_.find(name);
    if (value == values_.end()) return false;
    if (!source_.file) return true;
    if (name == "sharding") return changes_sharding();
    const SettingInfo* setting = find_named(all_settings(), name);
    return setting == nullptr || setting->scope != Scope::job || !file_says(*setting, value->second);
  }

  // What a trainer does when it is told nothing.
  [[nodiscard]] bool is_neutral(const SettingInfo& setting) const {
    const std::string& value = values_.find(setting.name)->second;
    return value == setting.usual || is_one_of(value, "1 false none");
  }

  [[nodiscard]] bool holds(std::string_view condition) const {
    const std::size_t equals = condition.find('=');
    const auto value = values_.find(condition.substr(0, equals));
    return value != values_.end() && value->second == condition.substr(equals + 1);
  }

  [[nodiscard]] const Row& row_for(std::string_view name) const {
    for (const Row& row : rows_) {
      if (row.setting == name && (row.value.empty() || row.value == values_.find(name)->second) &&
          std::ranges::all_of(split(row.when, ' '),
                              [this](std::string_view condition) { return holds(condition); }))
        return row;
    }
    throw cannot_express(name);
  }

  // Each {name} becomes one word of the shell, except Megatron's shape, which is our own flags.
  [[nodiscard]] std::string filled(std::string_view pattern) const {
    std::string text;
    for (std::size_t open = pattern.find('{'); open != std::string_view::npos; open = pattern.find('{')) {
      const std::size_t close = pattern.find('}');
      const std::string name(pattern.substr(open + 1, close - open - 1));
      const std::string& value = values_.at(name);
      text.append(pattern.substr(0, open)).append(name == "megatron_shape" ? value : shell_word(value));
      pattern.remove_prefix(close + 1);
    }
    return text.append(pattern);
  }

  [[nodiscard]] Problem cannot_express(std::string_view name) const {
    return {
        "--emit",
        fmt::format("{}'s command line cannot ask for the {} {:.60}{}", trainer_, replace_all(name, "_", " "),
                    values_.find(name)->second, name == "sharding" ? " in this layout" : ""),
        source_.file ? "write it in the trainer's file"
                     : "leave it out, choose another --framework, or give your own --command"};
  }

  const CommandSource& source_;
  CommandValues values_;
  std::string_view trainer_;
  std::span<const Row> rows_;
};

}  // namespace

std::string trainer_command(const CommandSource& source) { return CommandWriter(source).write(); }

}  // namespace gpucost
