#pragma once

#include "kernels/cpu/simd/quantized.h"
#include "top_k_heap.h"

namespace ccosil::kernels::cpu {

/// An 8-bit copy of some rows. A search scans the copy, and computes exact distances only to the
/// rows that it cannot rule out.
template <class T>
class QuantizedRows {
 public:
  /// Whether rows of this many features have a faster search this way.
  static bool supports(std::int64_t feature_count) {
    return feature_count >= 8 && feature_count <= Quantized<T>::kMaxFeatureCount;
  }

  explicit QuantizedRows(Matrix<const T> rows);

  /// The heaps' part of `Pairs::compare`, with the same result. `rows` are the constructor's from
  /// the row `first` on, and `op` is Euclidean, squared or not.
  void search(Matrix<const T> queries, Matrix<const T> rows, std::int64_t first, PairOp op,
              TopKHeap<T>* best, std::int64_t first_column = 0) const;

 private:
  std::vector<T> centre_;
  QuantizedPanels panels_;
};

}  // namespace ccosil::kernels::cpu
