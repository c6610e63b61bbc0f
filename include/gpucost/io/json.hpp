#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace gpucost {

using Json = nlohmann::ordered_json;  // what we print keeps the order it was built in
using JsonInput = nlohmann::json;     // what we read needs fast look-up instead

inline constexpr int json_schema = 1;  // of all that we print, and so of baselines
inline constexpr int nesting_limit = 64;

// JSON as Python saves it: a bare Infinity or NaN reads as null. `name` is what an error calls the text.
JsonInput parse_json(std::string_view text, const std::string& name);
JsonInput read_json(const std::filesystem::path& path);

// Adds members to an object that has none of their names. The library's own lists cost several allocations
// for each member, and it copies an object whole whenever that grows, which tells in a report on thousands of
// jobs.
struct Member {
  std::string_view name;
  Json&& value;
};
void append(Json& object, std::initializer_list<Member> members);
Json object_of(std::initializer_list<Member> members);

// Indented, with a final newline.
std::string json_text(const Json& json);

}  // namespace gpucost
