#pragma once

#include <hwy/base.h>

#include <array>
#include <span>
#include <vector>

#include "kernels/cpu/top_k_heap.h"
#include "kernels/types.h"

// The vector loops under the CPU kernels, for float and double. Each picks its instruction set at
// run time and runs on the calling thread.
namespace ccosil::kernels::cpu {

using std::int64_t;

/// An unsigned integer as wide as `T`, so that both have the same lane count.
template <class T>
using Word = hwy::MakeUnsigned<T>;

/// A ranking holds a tag for each case: its column, and these two flags.
template <class T>
constexpr Word<T> kTiedWithNextFlag = hwy::SignMask<T>();
constexpr std::uint32_t kClassOneFlag = 1U << 30U;

constexpr size_t get_column(std::uint64_t tag) { return tag & (kClassOneFlag - 1); }

template <class T>
struct MinMax {
  T minimum;
  T maximum;
  bool finite;
};

/// The padding elements that every buffer given to these loops has at its end.
constexpr size_t kPaddingSize = 512;

/// Where the values of pairs go: to a matrix with adjacent columns, or else to one `TopKHeap` for
/// each row, which receives negated distances.
template <class T>
struct Destination {
  T* values = nullptr;
  int64_t row_stride = 0;
  TopKHeap<T>* best = nullptr;
  /// Added to the columns that the heaps receive.
  int64_t first_column = 0;
};

template <class T>
struct Pairs {
  static void compare(Matrix<const T> a, Matrix<const T> b, PairOp op, Destination<T> to);
};

template <class T>
struct Gradients {
  /// Adds to `da` and sets `db`. Both are contiguous, and so is `a`. `value` has the strides of
  /// `grad_output`.
  static void compute_pairwise(Matrix<const T> a, Matrix<const T> b, PairOp op,
                               Matrix<const T> grad_output, const T* value, T* da, T* db);
};

template <class T>
struct Scans {
  static MinMax<T> find_min_max(std::span<const T> row);
  /// The first column from `begin` that is not at most `threshold`, or the row's size.
  static size_t find_next_above(std::span<const T> row, size_t begin, T threshold);
  /// Replaces each value by `exp(value − peak)`, or by 0 when that logarithm is under `log_cutoff`.
  static void exp_below(std::span<T> row, T peak, T log_cutoff);
  /// Writes the products of two rows, and returns their sum.
  static T multiply(std::span<const T> x, const T* y, T* out);
  /// Sets `out[i]` to `table[indices[i]]`.
  static void look_up(std::span<const T> table, const Word<T>* indices, std::span<T> out);
};

template <class T>
struct WeightedSums {
  T weight_sum;
  T value_sum;
};

/// Sums in the unit `exp(log_unit)`.
template <class T>
struct ScaledSums {
  double log_unit;
  WeightedSums<T> sums;
};

/// The scale, and three values for each centroid.
template <class T>
struct CentroidTerms {
  T scale;
  const T* variances;
  const T* log_factors;
  const T* log_boosts;
};

/// Passes over a row of distances `d` that weigh each case by `exp(−d)`, times its entry of
/// `case_weights` unless that is null. An infinite distance excludes the case.
template <class T>
struct Softmin {
  /// The sums under `exp(−scale × d)`, from squared distances of either sign. `values` may be null.
  static ScaledSums<T> sum_weights(std::span<const T> squares, T scale, const T* case_weights,
                                   const T* values);
  /// Replaces each squared distance `d²` by `exp(log_factor − scale × √(d² + variance))`, relative
  /// to the largest and at least `exp(−60)`. `priorities` receives the unclamped logarithms plus
  /// `log_boosts`. Returns the logarithm of the largest.
  static T weigh_centroids(std::span<T> row, const CentroidTerms<T>& terms, T* priorities);
  /// One row of `Kernels::softmin_means`. The slopes replace the squared distances in `row`, and
  /// `key` may be null.
  static T compute_mean(std::span<T> row, const T* case_weights, const T* values, const T* key,
                        T* weights);
};

/// As in `Kernels`, into contiguous matrices. `mask` and `derivatives` may be null.
template <class T>
struct Layers {
  static void apply_ramps(Matrix<const T> x, std::span<const int64_t> features, const T* bounds,
                          T* out);
  static void apply_silu(Matrix<const T> x, const T* bias, const T* mask, T* out, T* derivatives);
};

template <class T>
struct Sorts {
  /// Sorts the values above `floor` in descending order into `sorted`, which may be the row itself,
  /// and their `tags` into `ranking`. Null tags are the columns. Returns how many there are.
  /// `scratch` has three words for each value.
  static size_t rank_above(std::span<const T> row, T floor, const Word<T>* tags, Word<T>* scratch,
                           T* sorted, Word<T>* ranking);
};

template <class T>
struct Searches {
  /// For each value, twice the number of `sorted` thresholds above it, plus 1 if its code is
  /// `own`. An equal threshold counts as above for own values when `ties_to_own`, and otherwise
  /// for the others. `scratch` has a word for each value and five for each threshold.
  static void bucketize(std::span<const T> values, const Word<T>* codes, Word<T> own,
                        std::span<const T> sorted, bool ties_to_own, Word<T>* scratch,
                        Word<T>* buckets);
};

struct TwoClassSums {
  /// Of the levels in each class, and of each level times the other-class cases preceding it.
  std::array<double, 2> levels;
  double weighted_level_sum;
  size_t ones;
};

/// Passes over a ranking whose tags carry `kClassOneFlag`.
template <class T>
struct TwoClasses {
  /// A level is a value less `origin`.
  static TwoClassSums sums(std::span<const Word<T>> tags, const T* values, T origin);
  /// For each case, the other-class cases preceding it, and its class's base less `step` for each.
  static void gradients(std::span<const Word<T>> tags, std::array<double, 2> bases, double step,
                        T* gradients, std::int32_t* preceding_counts);
  /// The first index from `begin` that ties with the next, or the ranking's size.
  static size_t find_next_tie(std::span<const Word<T>> tags, size_t begin);
};

/// The values in a node of `SortedLists`.
constexpr std::uint32_t kNodeSize = 16;
/// The maximum number of lists that one call searches.
constexpr size_t kMaxListsPerSearch = 256;

/// Descending lists as search trees of one height. A list's leaves end with at least one minus
/// infinity, and a node above them holds the last value of each of its children.
template <class T>
struct SortedLists {
  const T* nodes;
  /// By level from the leaves up, each list's first node.
  std::vector<std::vector<std::uint32_t>> starts;
  /// For each leaf, the sum of its list's earlier values. Null if only counts are requested.
  const double* sums;

  /// For the lists from `first` on, the number of values at or above each threshold or, with
  /// `sums`, their total excess.
  void search(size_t first, std::span<const T> thresholds, double* out) const;
};

}  // namespace ccosil::kernels::cpu
