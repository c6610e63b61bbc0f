#include "gpucost/input/jobfile/fragment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpucost/core/parse.hpp"
#include "gpucost/input/jobfile/harmless.hpp"

namespace gpucost {

void Fragment::take(Setting setting, const Node& node, Gap::Blocks blocks) {
  node.is_read = true;
  if (setting == Setting::epochs || setting == Setting::steps || setting == Setting::grad_accum)
    blocks = Gap::Blocks::amount;
  // A checkpoint is known by its folder's name, wherever that is.
  const bool is_named = setting == Setting::model && contains(node.text, "/") &&
                        !node.with("", std::string(shell::base_name(node.text))).is_unresolved() &&
                        !node.text.ends_with('}');
  if (!node || node.is("auto") || (!is_named && is_unresolved(node, {setting}, blocks))) return;
  if (!node.is_scalar()) node.refuse("it needs a single value here", "correct the file");
  state(setting, node.text, node);
}

void Fragment::state(Setting setting, std::string value, const Node& node) {
  node.is_read = true;
  settings.set(setting, std::move(value), {Origin::Kind::file, node.where(), node.key});
}

void Fragment::suggest(Setting setting, std::string value, const Node& node, std::string_view caveat) {
  node.is_read = true;
  if (settings.has(setting) && settings.kind(setting) > Origin::Kind::trainer_default) return;
  settings.set(setting, std::move(value),
               {Origin::Kind::trainer_default, node.where().append(caveat), node.key});
}

void Fragment::default_to(Setting setting, std::string value) {
  if (!settings.has(setting))
    settings.set(setting, std::move(value), {Origin::Kind::trainer_default, format + "'s default"});
}

void Fragment::add_gap(std::string what, const Node& node, std::vector<Setting> settled_by,
                       Gap::Blocks blocks) {
  node.is_read = true;
  gaps.push_back({std::move(what), node.where(), std::move(settled_by), blocks});
}

void Fragment::add_unmodelled(const std::string& what, const Node& node, std::vector<Setting> settled_by) {
  add_gap(fmt::format("{:.100} is not modelled", what), node, std::move(settled_by));
  gaps.back().name = node.key;
}

void Fragment::add_unread(const Node& node, std::string name, std::string what, Bears bears) {
  node.is_read = true;
  unread.push_back({std::move(name), std::move(what), node.where(), bears == Bears::on_ceiling});
}

void Fragment::account(const Node& map, std::string_view schemas, Bears bears) {
  if (map && !map.is_map()) {
    add_unread(map, map.key, fmt::format("{:.60} should hold keys and values", map.key), bears);
    return;
  }
  map.is_read = true;
  for (const Node& node : map.children) {
    if (node.is_read || !node || is_harmless(schemas, node.name(), node)) continue;
    const bool shows_value =
        node.is_scalar() && !schemas.starts_with("environment");  // which may be a secret
    add_unread(node, node.key,
               fmt::format("{:.60}{}{:.30} is not read", node.key, shows_value ? ": " : "",
                           shows_value ? node.text : ""),
               bears);
  }
}

double Fragment::count(const Node& node, double fallback, Setting settled_by, Gap::Blocks blocks) {
  node.is_read = true;
  is_unresolved(node, {settled_by}, blocks);
  return node.number().value_or(fallback);
}

bool Fragment::is_on(const Node& node, std::vector<Setting> settled_by) {
  if (is_unresolved(node, std::move(settled_by))) return false;
  node.is_read = node.is_read || node.is_true() || !node.is_set();
  return node.is_true();
}

void Fragment::absorb(const Fragment& other) {
  gaps.insert(gaps.end(), other.gaps.begin(), other.gaps.end());
  unread.insert(unread.end(), other.unread.begin(), other.unread.end());
  notes.insert(notes.end(), other.notes.begin(), other.notes.end());
}

bool Fragment::is_unresolved(const Node& node, std::vector<Setting> settled_by, Gap::Blocks blocks) {
  if (!node.is_unresolved()) return false;
  add_gap(fmt::format("{} is unresolved{}{:.60}", node.key, node.text.empty() ? "" : ": ", node.text), node,
          std::move(settled_by), blocks);
  return true;
}

void Fragment::read_keys(const Node& document, std::initializer_list<Key> keys) {
  for (const auto& [setting, paths, usual] : keys) {
    const Node& node = document.find(paths);
    take(setting, node);
    if (usual.empty() || node.is_unresolved() || settings.has(setting)) continue;
    // The key is remembered, so that advice can name it.
    settings.set(
        setting, std::string(usual),
        {Origin::Kind::trainer_default, format + "'s default", std::string(split(paths, ' ').front())});
  }
}

void Fragment::name_unmodelled(const Node& document, std::string_view keys) {
  for (const std::string_view key : split(keys, ' ')) {
    const Node& node = document.find(key);
    if (node.is_set()) add_unmodelled(node.key, node);
  }
}

std::string number_text(double value) { return fmt::format("{:.15g}", value); }

}  // namespace gpucost
