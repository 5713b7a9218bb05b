#include "text_table.h"

#include <algorithm>
#include <format>
#include <print>

namespace ccosil::cli {
namespace {

/// In columns of a terminal, as `std::format` counts them for padding.
size_t get_display_width(const std::string& text) {
  const size_t padding = std::formatted_size("{:>{}}", text, text.size()) - text.size();
  return text.size() - padding;
}

}  // namespace

void print_aligned(const TextTable& lines, std::string_view indent) {
  std::vector<size_t> widths;
  for (const auto& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (size_t i = 0; i < line.size(); ++i)
      widths[i] = std::max(widths[i], get_display_width(line[i]));
  }
  for (const auto& line : lines) {
    std::string text = std::format("{}{:<{}}", indent, line.front(), widths.front());
    for (size_t i = 1; i < line.size(); ++i) text += std::format("  {:>{}}", line[i], widths[i]);
    std::print("{}\n", text.erase(text.find_last_not_of(' ') + 1));
  }
}

}  // namespace ccosil::cli
