#pragma once

#include <deque>
#include <filesystem>

#include "gpucost/input/jobfile/document.hpp"
#include "gpucost/input/unread.hpp"

namespace gpucost {

enum class DocumentKind : std::uint8_t {
  none,  // empty, or only a name
  script,
  skypilot,
  sagemaker,
  cloudformation,
  manifest,
  axolotl,
  llama_factory,
  trl,
  verl,
  nemo_rl,
  python,
  home_made,
  accelerate,
  deepspeed
};

constexpr bool is_workload(DocumentKind kind) {
  return kind >= DocumentKind::axolotl && kind <= DocumentKind::home_made;
}

// By its content. A document that is no part of a job is refused.
DocumentKind recognise(const Node& document);

// Whether a whole file's text is shell or Python; `none` if it is neither.
DocumentKind recognise_code(const Node& text);

struct Source {
  Node document;
  DocumentKind kind{};
  bool is_named = false;  // by a command, so it is no job of its own

  [[nodiscard]] const std::string& path() const { return *document.file; }
};

// The documents of the files that are given, and of those that they name.
class Sources {
 public:
  explicit Sources(const std::vector<std::filesystem::path>& files);

  std::deque<Source> given;

  // The given document that the path leads to; null if none.
  Source* given_at(const Node& path, const std::string& folder);

  // The document at the path, on disk or in a ConfigMap; null if there is none.
  const Node* stored_at(const Node& path, const std::string& folder);

  // The text of the Python file at the path, on disk or in a ConfigMap; a null node if there is none.
  Node python(const Node& path, const std::string& folder);

  // The text of the script at the path; a null node if there is none.
  Node script(const Node& path, const std::string& folder);

  // The Kubernetes objects of these kinds, which spaces separate.
  [[nodiscard]] std::vector<const Node*> manifests(std::string_view kinds) const;

 private:
  [[nodiscard]] Node in_config_map(const Node& path) const;

  std::deque<Node> stored_;
  std::vector<const Node*> config_maps_;
};

// A path is relative to wherever its command is run: here, or a folder above the file that names it, and in
// either case perhaps `folder` below that.
enum class Wanted : std::uint8_t { file, file_or_folder };
std::optional<std::filesystem::path> locate(const Node& path, const std::string& folder,
                                            Wanted wanted = Wanted::file);

// A YAML string as a script, at the line where its text begins.
Node as_script(Node text);

}  // namespace gpucost
