#pragma once

#include <torch/types.h>

namespace ccosil::kernels {

/// The similarities among the cases, sorted once, so that T2 + T3 take a search for each anchor.
class AnchorIndex {
 public:
  AnchorIndex() = default;
  AnchorIndex(const AnchorIndex&) = delete;
  AnchorIndex& operator=(const AnchorIndex&) = delete;
  virtual ~AnchorIndex() = default;

  /// Takes the finite `[t, n]` similarities of the anchors from `first` on. Every call must precede
  /// `compute_terms`.
  virtual void add(int64_t first, const torch::Tensor& values) = 0;

  /// Maps each anchor's similarity to each query, as `[m, n]`, to float64 `[m, classes]`.
  [[nodiscard]] virtual torch::Tensor compute_terms(const torch::Tensor& to_queries) const = 0;
};

}  // namespace ccosil::kernels
