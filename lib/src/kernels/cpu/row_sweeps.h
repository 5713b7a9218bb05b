#pragma once

#include <vector>

#include "kernels/cpu/simd/simd.h"

// The passes over one sorted row that give T1. Free of LibTorch.
//
// Values equal to the row's minimum are never sorted. They form its tail, which is handled class by
// class; under a Gaussian that is most of the row. The rest is its head.
namespace ccosil::kernels::cpu {

template <class T>
struct SortedRow {
  /// The head, as `Sorts::rank_above` gives it. With two classes, extents and gradients need tags
  /// that carry `kClassOneFlag`.
  std::span<const T> values;
  std::span<const Word<T>> tags;
  /// The tail's value.
  T minimum;
  /// By column.
  const Word<T>* codes;
  /// The cases of each class, in the head and the tail together.
  std::span<const double> sizes;
};

/// Holds the scratch memory, so one object serves many rows.
template <class T>
class RowSweeps {
 public:
  void count_violations(const SortedRow<T>& row, std::span<int64_t> out);

  /// `preceding` receives, for each class, the number of other-class cases in the head.
  void sum_extents(const SortedRow<T>& row, std::span<double> out, std::span<double> preceding);

  /// The gradient of the extents, weighted by class, at each index of the head; valid until the
  /// next call. Of the row it reads neither `values` nor `minimum`.
  std::span<T> gradients(const SortedRow<T>& row, std::span<const double> weights);

  /// The totals of one class, or of all classes, over a segment of the row.
  struct alignas(32) Accumulator {
    double count = 0;
    double sum = 0;
    double extent = 0;
  };

 private:
  void compute_two_class_gradients(const SortedRow<T>& row, std::span<const double> weights);

  std::vector<Accumulator> accumulators_;
  std::vector<int64_t> integers_;
  std::vector<std::int32_t> preceding_counts_;
  std::vector<T> gradients_;
};

}  // namespace ccosil::kernels::cpu
