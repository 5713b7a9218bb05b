#pragma once

#include <torch/types.h>

namespace ccosil {

/// Which rows are alike, without classes: labelled pairs, or triplets. Indices count rows from 0.
class Relations {
 public:
  /// `rows` is `[count, 2]` integers, and `is_similar` has a 0 or a 1 for each pair.
  static Relations from_pairs(const torch::Tensor& rows, const torch::Tensor& is_similar);
  /// `rows` is `[count, 3]` integers: an anchor, a row that is like it, and one that is less so.
  static Relations from_triplets(const torch::Tensor& rows);

  /// Int64 `[count, 3]` on the CPU: anchor, positive and negative. A pair has −1 for one of the
  /// last two.
  [[nodiscard]] const torch::Tensor& indices() const { return indices_; }
  [[nodiscard]] int64_t size() const { return indices_.size(0); }

  /// Those for which the boolean `mask` is true.
  [[nodiscard]] Relations select(const torch::Tensor& mask) const;
  /// Throws unless every index is below `row_count`.
  void check_rows(int64_t row_count) const;

 private:
  explicit Relations(torch::Tensor indices) : indices_(std::move(indices)) {}

  torch::Tensor indices_;
};

}  // namespace ccosil
