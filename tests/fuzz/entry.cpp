// libFuzzer's entry point, compiled once for each parser.
#include <cstdint>

#include "targets.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ccosil::testing::feed_parser(CCOSIL_PARSER, {reinterpret_cast<const char*>(data), size});
  return 0;
}
