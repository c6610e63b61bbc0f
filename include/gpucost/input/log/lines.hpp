#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace gpucost::logs {

// Hands over each line of a file of any size, gzipped or not, or of standard input for "-". A carriage return
// ends a line too. Of a last line that is still being written, the word that may be cut short is left out.
void for_each_line(const std::string& path, const std::function<void(std::string_view)>& take);

}  // namespace gpucost::logs
