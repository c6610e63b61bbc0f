#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "gpucost/model/config.hpp"
#include "gpucost/model/model.hpp"

// Finds the model that a user means.
namespace gpucost {

// Whether a model is given by its sizes, and so is no checkpoint.
bool is_shape(std::string_view model);
// The key of a setting's origin, where a baseline's shape stands for a model that was named.
inline constexpr std::string_view shape_of_a_name = "shape";

// Tries, in order: a config.json or its folder, a shape in key=value words, a preset's name or id, the local
// Hugging Face cache, and a preset's re-upload or tuned variant. Gives nothing if none matches.
std::optional<Model> find_model(std::string_view name);

// "did you mean ...?"
std::string suggest_models(std::string_view name);

// Of a multimodal model, the language part.
Config read_config_file(const std::filesystem::path& path);

}  // namespace gpucost
