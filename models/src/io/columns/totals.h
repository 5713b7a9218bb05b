#pragma once

#include <span>

#include "io/input/source.h"

// Detects a spreadsheet's trailing row of totals.
namespace ccosil::io {

constexpr const char* kTotalsError = "it holds the totals of the rows above it; remove it";

/// Whether the block's last row, and no other, has a cell such as "Total".
bool has_total_caption(const Block& block);

/// The running sum of a column's cells.
class RunningSum {
 public:
  /// Takes at least one cell, with NaN for non-numeric ones.
  void add(std::span<const double> cells);

  /// Whether the last cell is the sum of the two or more before it.
  [[nodiscard]] bool ends_in_sum() const;

 private:
  double sum_ = 0;
  double last_ = 0;
  size_t count_ = 0;
};

}  // namespace ccosil::io
