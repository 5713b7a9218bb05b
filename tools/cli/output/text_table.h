#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ccosil::cli {

/// Lines of cells. A line may be shorter than the others.
using TextTable = std::vector<std::vector<std::string>>;

/// Prints to standard output, with the first column flush left and the others flush right.
void print_aligned(const TextTable& lines, std::string_view indent = "");

}  // namespace ccosil::cli
