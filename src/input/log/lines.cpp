#include "gpucost/input/log/lines.hpp"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "gpucost/core/problem.hpp"

namespace gpucost::logs {

void for_each_line(const std::string& path, const std::function<void(std::string_view)>& take) {
  constexpr unsigned block = 1U << 16U;
  constexpr std::size_t longest_line = 1U << 20U;
  const std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose);
  const auto unreadable = [&] {
    return Problem(path, std::strerror(errno), "give the path of a readable log, or - for standard input");
  };
  if (!file) throw unreadable();
  std::string text;
  while (true) {
    const std::size_t kept = text.size();
    text.resize(kept + block);
    const int count = gzread(file.get(), text.data() + kept, block);
    if (count < 0) throw unreadable();
    text.resize(kept + static_cast<std::size_t>(count));
    if (count == 0) break;
    std::ranges::replace(text.begin() + static_cast<std::ptrdiff_t>(kept), text.end(), '\r', '\n');
    std::size_t start = 0;
    for (std::size_t end = text.find('\n', kept); end != std::string::npos; end = text.find('\n', start)) {
      if (end > start) take(std::string_view(text).substr(start, end - start));
      start = end + 1;
    }
    text.erase(0, text.size() - start > longest_line ? text.size() : start);
  }
  take(std::string_view(text).substr(0, text.find_last_of(" ,]}") + 1));
}

}  // namespace gpucost::logs
