#pragma once

#include <cmath>

#include "common.h"

namespace ccosil::kernels::cpu {

/// The running sums of some weights and weighted values, relative to `exp(log_unit)`.
class SoftminTotal {
 public:
  void add(double log_unit, double sum, double value_sum) {
    if (sum == 0) return;
    const double ratio = sum_ == 0 ? 0 : std::exp(-std::abs(log_unit - log_unit_));
    const auto [old_factor, factor] =
        sum_ == 0 || log_unit > log_unit_ ? std::pair(ratio, 1.0) : std::pair(1.0, ratio);
    sum_ = (old_factor * sum_) + (factor * sum);
    value_sum_ = (old_factor * value_sum_) + (factor * value_sum);
    log_unit_ = std::max(log_unit_, log_unit);
  }

  /// Negative infinity without any weight.
  [[nodiscard]] double get_log_weight() const { return log_unit_ + std::log(sum_); }
  [[nodiscard]] double get_mean() const { return sum_ == 0 ? 0 : value_sum_ / sum_; }

 private:
  double log_unit_ = -std::numeric_limits<double>::infinity();
  double sum_ = 0;
  double value_sum_ = 0;
};

/// Writes the members of `SoftminSums`.
inline void store_totals(std::span<const SoftminTotal> totals, double* log_weights, double* means) {
  std::ranges::transform(totals, log_weights, &SoftminTotal::get_log_weight);
  std::ranges::transform(totals, means, &SoftminTotal::get_mean);
}

/// Gives the left-out cases an infinite distance in `row`, which starts at the case `first`.
template <class T>
void mask_left_out(std::span<T> row, int64_t first, std::span<const int64_t> left_out) {
  for (const int64_t column : left_out) {
    if (column >= first && column < first + std::ssize(row)) row[column - first] = INFINITY;
  }
}

}  // namespace ccosil::kernels::cpu
