#include "harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gpucost::fuzz::run(
      {"track", gpucost::fuzz::file_of(data, size), "--gpus", "8", "--price-per-gpu-hour", "3"});
  return 0;
}
