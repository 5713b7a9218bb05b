#include "totals.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/input/cell_syntax.h"

namespace ccosil::io {

bool has_total_caption(const Block& block) {
  return std::ranges::any_of(block.columns, [](const Block::Cells& cells) {
    const auto* text = std::get_if<std::vector<std::string_view>>(&cells);
    return text != nullptr && !text->empty() && is_total_name(text->back()) &&
           std::ranges::count(*text, text->back()) == 1;
  });
}

void RunningSum::add(std::span<const double> cells) {
  sum_ = std::transform_reduce(cells.begin(), cells.end(), sum_, std::plus(),
                               [](double cell) { return std::isnan(cell) ? 0 : cell; });
  last_ = cells.back();
  count_ += cells.size();
}

bool RunningSum::ends_in_sum() const {
  const double preceding_sum = sum_ - last_;
  // Totals are often rounded.
  return count_ > 2 && std::abs(last_ - preceding_sum) < 1e-3 * std::abs(preceding_sum);
}

}  // namespace ccosil::io
