#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "gpucost/core/table.hpp"
#include "gpucost/io/files.hpp"
#include "gpucost/model/architectures.hpp"
#include "gpucost/model/library.hpp"

namespace gpucost {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> config_at(const fs::path& path) {
  std::error_code ignored;
  const fs::path file = fs::is_directory(path, ignored) ? path / "config.json" : path;
  return fs::exists(file, ignored) ? std::optional(file) : std::nullopt;
}

// huggingface_hub keeps each repository under models--OWNER--NAME, with refs/main naming a snapshot.
std::optional<fs::path> cached_config(std::string_view id) {
  for (const auto& [variable, below] : {std::pair{"HF_HUB_CACHE", ""},
                                        {"HF_HOME", "hub"},
                                        {"XDG_CACHE_HOME", "huggingface/hub"},
                                        {"HOME", ".cache/huggingface/hub"}}) {
    const char* root = std::getenv(variable);
    if (root == nullptr) continue;
    const fs::path repository = fs::path(root) / below / ("models--" + replace_all(id, "/", "--"));
    std::error_code ignored;
    if (!fs::exists(repository / "refs/main", ignored)) return std::nullopt;
    return config_at(repository / "snapshots" / trim(read_text(repository / "refs/main")));
  }
  return std::nullopt;
}

// The words of a name, so that llama3_8B and Llama-3-8b agree. The owner goes, and so does each word that
// only marks a tuned, quantised or re-uploaded copy of the same shape.
std::vector<std::string> words_of_model(std::string_view id) {
  id = id.substr(0, id.find("/snapshots/"));
  while (id.ends_with('/')) id.remove_suffix(1);
  id.remove_prefix(id.rfind('/') + 1);
  if (id.starts_with("models--")) id.remove_prefix(id.rfind("--") + 2);
  std::vector<std::string> words;
  const std::string name = replace_all(lowercase(id), "_", "-");
  for (const std::string_view word : split(name, '-')) {
    if (is_one_of(word,
                  "meta nvidia instruct chat it pt base sft dpo thinking hf unsloth bnb 4bit 8bit awq gptq "
                  "int4 int8 fp8 nvfp4 mxfp4 fp16 bf16 dynamic"))
      continue;
    const std::size_t digit = word.find_first_of("0123456789");
    const std::size_t cut = digit > 1 && digit != std::string_view::npos ? digit : 0;
    if (cut > 0) words.emplace_back(word.substr(0, cut));
    words.emplace_back(word.substr(cut));
  }
  return words;
}

Model model_at(const fs::path& path, std::string name) {
  const Config config = read_config_file(path);
  Model model = build_model(config, std::move(name));
  model.stored = find_choice<Format>(config.text("stored_format")).value_or(Format::bf16);
  return model;
}

// A quantised copy shares its preset with the original, and says its format in its name.
std::optional<Format> format_named_in(std::string_view id) {
  const std::string name = replace_all(lowercase(id.substr(id.rfind('/') + 1)), "_", "-");
  for (const auto& [marks, format] : {std::pair{"int8 8bit", Format::int8},
                                      {"awq gptq int4 4bit", Format::int4},
                                      {"mxfp4 nvfp4", Format::mxfp4},
                                      {"fp8", Format::fp8},
                                      {"bf16 fp16", Format::bf16}}) {
    const std::string_view wanted = marks;
    if (std::ranges::any_of(split(name, '-'), [&](std::string_view word) { return is_one_of(word, wanted); }))
      return format;
  }
  return std::nullopt;
}

// The preset's shape, as the checkpoint that was named.
std::optional<Model> as_named(std::optional<Model> preset, std::string_view name) {
  if (!preset) return preset;
  if (contains(name, "/")) preset->checkpoint = name;
  preset->stored = format_named_in(name).value_or(preset->stored);
  return preset;
}

template <class Matches>
std::optional<Model> preset_where(Matches matches) {
  for (const Preset& preset : presets()) {
    if (matches(preset.name) || std::ranges::any_of(split(preset.ids, ' '), matches)) return model_of(preset);
  }
  return std::nullopt;
}

}  // namespace

bool is_shape(std::string_view model) { return contains(model, "model_type="); }

std::optional<Model> find_model(std::string_view name) {
  if (is_shape(name)) {
    const Config config = Config::from_shape(name, "--model");
    return build_model(config, std::string(config.text("model_type")));
  }
  if (const auto path = config_at(name)) {
    const bool named_by_folder = path->filename() == "config.json";
    const fs::path label =
        named_by_folder ? fs::absolute(*path).lexically_normal().parent_path().filename() : path->stem();
    Model model = model_at(*path, label.string());
    if (named_by_folder) model.checkpoint = path->has_parent_path() ? path->parent_path().string() : ".";
    model.from_path = true;
    return model;
  }
  const auto named = std::ranges::find_if(presets(), [&](const Preset& each) {
    return same_name(each.name, name) || (each.ids.size() >= name.size() && is_one_of(name, each.ids));
  });
  if (named != presets().end()) return as_named(model_of(*named), name);
  if (const auto path = cached_config(name)) {
    Model model = model_at(*path, std::string(name));
    model.checkpoint = name;
    return model;
  }
  const auto words = words_of_model(name);
  if (words.empty()) return std::nullopt;
  const auto is_copy = [&](std::string_view known) {
    const std::string plain = lowercase(known);
    return std::ranges::all_of(words, [&](const std::string& word) { return contains(plain, word); }) &&
           words_of_model(known) == words;
  };
  // Of the copies that share a shape, the one with no format in its name is the original.
  auto original =
      preset_where([&](std::string_view known) { return is_copy(known) && !format_named_in(known); });
  return as_named(original ? std::move(original) : preset_where(is_copy), name);
}

// A near name has the same family or size, and at most one other word.
std::string suggest_models(std::string_view name) {
  const auto typed = words_of_model(name);
  std::vector<std::string_view> near;
  for (const Preset& preset : presets()) {
    const auto words = words_of_model(preset.name);
    const auto shared = std::ranges::count_if(
        words, [&](const std::string& word) { return std::ranges::count(typed, word) > 0; });
    const bool same_start =
        !typed.empty() && !words.empty() && words[0].substr(0, 2) == typed[0].substr(0, 2);
    if ((same_start || shared > 1) && shared + 1 >= std::max(std::ssize(words), std::ssize(typed)))
      near.push_back(preset.name);
  }
  return near.empty() ? "see `gpucost list models`." : suggest(name.substr(name.rfind('/') + 1), near);
}

}  // namespace gpucost
