#include "gpucost/io/json.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "gpucost/core/problem.hpp"
#include "gpucost/io/files.hpp"

namespace gpucost {
namespace {

// One pass over what lies outside strings: nulls Python's non-finite numbers and bounds the nesting.
std::string standard_json(std::string_view text, const std::string& name) {
  std::string result;
  result.reserve(text.size());
  bool in_string = false;
  int depth = 0;
  while (!text.empty()) {
    const char c = text.front();
    std::size_t length = in_string && c == '\\' ? 2 : 1;
    std::string_view piece = text.substr(0, length);
    if (c == '"') in_string = !in_string;
    if (!in_string) {
      for (const std::string_view word : {"-Infinity", "Infinity", "NaN"}) {
        if (!text.starts_with(word)) continue;
        piece = "null";
        length = word.size();
      }
      if (c == ']' || c == '}') --depth;
      if ((c == '[' || c == '{') && ++depth > nesting_limit) {
        throw Problem(name, fmt::format("nested more than {} levels deep", nesting_limit),
                      "check that this is the right file");
      }
    }
    result += piece;
    text.remove_prefix(std::min(length, text.size()));
  }
  return result;
}

}  // namespace

JsonInput parse_json(std::string_view text, const std::string& name) {
  if (text.starts_with("version https://git-lfs")) {
    throw Problem(name, "this is a Git LFS pointer, not the file itself", "run `git lfs pull`");
  }
  try {
    return JsonInput::parse(standard_json(text, name), nullptr, true, /*ignore_comments=*/true);
  } catch (const JsonInput::exception& error) {
    constexpr std::size_t longest_shown = 200;
    const std::string_view message = error.what();
    throw Problem(name,
                  fmt::format("not valid JSON: {}", message.substr(message.find(' ') + 1, longest_shown)),
                  "correct the file");
  }
}

JsonInput read_json(const std::filesystem::path& path) { return parse_json(read_text(path), path.string()); }

void append(Json& object, std::initializer_list<Member> members) {
  auto& before = object.get_ref<Json::object_t&>();
  Json::object_t all;
  all.reserve(before.size() + members.size());
  for (auto& [name, value] : before) all.emplace_back(name, std::move(value));
  for (const Member& member : members) all.emplace_back(member.name, std::move(member.value));
  before.swap(all);
}

Json object_of(std::initializer_list<Member> members) {
  Json object = Json::object();
  append(object, members);
  return object;
}

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace gpucost
