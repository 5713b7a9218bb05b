#pragma once

#include <string_view>

namespace ccosil::testing {

/// Passes `bytes` to the parser named arff, layout, libsvm, model or npy, and returns whether it
/// accepted them. Throws only if the parser violated its contract.
bool feed_parser(std::string_view parser, std::string_view bytes);

}  // namespace ccosil::testing
