#pragma once

#include <ccosil/detail/search_cache.h>
#include <torch/types.h>

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "anchor_index.h"
#include "types.h"

namespace ccosil::kernels {

using TensorPair = std::pair<torch::Tensor, torch::Tensor>;

/// The cases along the columns of an `[m, n]` tile of query-to-case similarities.
struct Columns {
  torch::Tensor codes;     ///< int64 `[n]`
  torch::Tensor sizes;     ///< float64 `[classes]`: the cases of each, left out or not
  torch::Tensor left_out;  ///< int64 `[m, g]`; out-of-range indices are ignored

  [[nodiscard]] int64_t classes() const { return sizes.size(0); }
  [[nodiscard]] Columns with_left_out(torch::Tensor rows) const {
    return {codes, sizes, std::move(rows)};
  }
};

/// The classes in a `[t, n + m]` tile of similarities from `t` anchors to `n` cases, then to `m`
/// queries.
struct Anchors {
  torch::Tensor own;    ///< int64 `[t]`
  torch::Tensor codes;  ///< int64 `[n]`

  [[nodiscard]] int64_t queries(const torch::Tensor& tile) const {
    return tile.size(1) - codes.size(0);
  }
};

struct RowExtents {
  torch::Tensor sums;
  /// The sort results that the same backend's backward pass needs.
  std::vector<torch::Tensor> ranking;
};

/// Rows from most to least similar. Only the first `lengths` entries of each are valid.
struct RankedRows {
  torch::Tensor values;
  torch::Tensor columns;  ///< int32
  torch::Tensor lengths;  ///< int64 `[m]`
};

/// The cases of the softmin kernels, in which a case at the distance `d` has the weight `exp(−d)`.
struct SoftminCases {
  torch::Tensor values;    ///< `[n]`; it may be undefined in `softmin_sums`
  torch::Tensor weights;   ///< `[n]` factors of those weights, or undefined
  torch::Tensor left_out;  ///< as in `Columns`
};

struct SoftminMeans {
  torch::Tensor means;
  /// `[m, n]`; each row adds up to 1.
  torch::Tensor weights;
  /// `[m, n]`: the derivative of each mean in each of its negated squared distances.
  torch::Tensor slopes;
};

/// The parameters and buffers of a `TabularNetwork`. Only the three weight matrices may be strided.
struct NetworkTensors {
  torch::Tensor ramp_features;
  torch::Tensor ramp_columns;
  torch::Tensor ramps;
  torch::Tensor gates;
  double gate_scale;
  torch::Tensor input;
  torch::Tensor input_bias;
  torch::Tensor hidden;
  torch::Tensor hidden_bias;
  torch::Tensor output;
};

/// The kernel interface, and its portable backend: tensor operations that run on any device. A
/// tuned backend overrides some of them. None records gradients or synchronizes with the device.
/// Tiles are contiguous float32 or float64, and a row with a value that is not finite gives NaN
/// extents.
class Kernels {
 public:
  Kernels() = default;
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;
  virtual ~Kernels() = default;

  [[nodiscard]] virtual std::string_view name() const { return "portable"; }

  /// How many similarities to hold at a time.
  [[nodiscard]] virtual int64_t tile_size(torch::Device device) const;
  [[nodiscard]] virtual int64_t anchor_tile_size(torch::Device device) const {
    return tile_size(device);
  }

  /// `[m, d]` and `[n, d]`, with any strides, to `[m, n]`. Features are taken in order, so that a
  /// pair's value does not depend on the tile.
  [[nodiscard]] virtual torch::Tensor pairwise(const torch::Tensor& a, const torch::Tensor& b,
                                               PairOp op) const;
  /// `pairwise` in a number of operator calls that does not depend on `d`, for `dot` and the two
  /// Euclidean kinds. A pair's last bits may then depend on the tile.
  [[nodiscard]] virtual torch::Tensor pairwise_fast(const torch::Tensor& a, const torch::Tensor& b,
                                                    PairOp op) const;
  /// The gradients of `a` and `b`, for every kind but `dot` and `euclidean`.
  [[nodiscard]] virtual TensorPair pairwise_backward(const torch::Tensor& grad_output,
                                                     const torch::Tensor& a, const torch::Tensor& b,
                                                     const torch::Tensor& value, PairOp op) const;

  /// The matrix product, in full precision. Unlike `pairwise`, it may add in any fixed order.
  [[nodiscard]] virtual torch::Tensor multiply_matrices(const torch::Tensor& a,
                                                        const torch::Tensor& b) const;

  /// `exp(logs − the row's maximum)`, or 0 where left out or where that logarithm is under
  /// `log_cutoff`; and the column of the maximum.
  [[nodiscard]] virtual TensorPair relative_exp(const torch::Tensor& logs,
                                                const torch::Tensor& left_out,
                                                double log_cutoff) const;
  [[nodiscard]] virtual torch::Tensor relative_exp_backward(const torch::Tensor& grad_output,
                                                            const torch::Tensor& value,
                                                            const torch::Tensor& peak) const;

  /// `compute_softmin_means` on a tile of negated squared distances, which it may overwrite.
  [[nodiscard]] virtual SoftminMeans softmin_means(const torch::Tensor& minus_squared,
                                                   const SoftminCases& cases,
                                                   const torch::Tensor& keys) const;
  /// `compute_softmin_sums`.
  [[nodiscard]] virtual TensorPair softmin_sums(const torch::Tensor& a, const torch::Tensor& b,
                                                const SoftminCases& cases,
                                                std::span<const int64_t> segment_ends,
                                                std::span<const double> scales) const;

  /// UMAC's universal hash NH of one block in the CPU's memory. Every backend gives the same value.
  [[nodiscard]] virtual uint64_t hash_block(const std::byte* block, const HashKey& key) const;

  /// `clamp(x[:, features], bounds[0], bounds[1]) − bounds[2]`. Only `x` may be strided.
  [[nodiscard]] virtual torch::Tensor apply_ramps(const torch::Tensor& x,
                                                  const torch::Tensor& features,
                                                  const torch::Tensor& bounds) const;
  /// `silu(x + bias) × mask`, and its derivatives in `x`. The columns of `x` are adjacent, and
  /// `mask` is contiguous or undefined.
  [[nodiscard]] virtual TensorPair apply_silu(const torch::Tensor& x, const torch::Tensor& bias,
                                              const torch::Tensor& mask,
                                              bool with_derivatives) const;

  /// The whole network without dropout, if this backend can do it in one call. A row's bits do not
  /// depend on the other rows.
  [[nodiscard]] virtual std::optional<torch::Tensor> infer_network(
      const torch::Tensor& /*x*/, const NetworkTensors& /*network*/) const {
    return std::nullopt;
  }

  /// T1 as counts: int64 `[m, classes]`.
  [[nodiscard]] virtual torch::Tensor row_counts(const torch::Tensor& values,
                                                 const Columns& columns) const;
  /// T1 as extents: float64 `[m, classes]`.
  [[nodiscard]] virtual RowExtents row_extents(const torch::Tensor& values, const Columns& columns,
                                               bool keep_ranking) const;
  [[nodiscard]] virtual torch::Tensor row_extents_backward(
      const torch::Tensor& grad_output, const std::vector<torch::Tensor>& ranking,
      const Columns& columns, torch::ScalarType dtype) const;

  /// `row_extents` of `relative_exp`.
  [[nodiscard]] virtual RowExtents relative_extents(const torch::Tensor& logs,
                                                    const Columns& columns, double log_cutoff,
                                                    bool keep_ranking) const;
  [[nodiscard]] virtual torch::Tensor relative_extents_backward(
      const torch::Tensor& grad_output, const std::vector<torch::Tensor>& ranking,
      const Columns& columns, torch::ScalarType dtype) const;

  /// Each finite row without its left-out cases. With `log_cutoff`, the values of `relative_exp`
  /// instead, of which the zeros may be missing.
  [[nodiscard]] virtual RankedRows rank_rows(const torch::Tensor& tile,
                                             const torch::Tensor& left_out,
                                             std::optional<double> log_cutoff) const;

  /// Float64 `[2, t, m]`. First, by how much the anchor's other-class cases exceed each query;
  /// then, by how much each query exceeds the anchor's same-class cases.
  [[nodiscard]] virtual torch::Tensor anchor_sums(const torch::Tensor& values,
                                                  const Anchors& anchors,
                                                  ViolationPenalty penalty) const;
  [[nodiscard]] virtual torch::Tensor anchor_extents_backward(const torch::Tensor& grad_output,
                                                              const torch::Tensor& values,
                                                              const Anchors& anchors) const;

  /// An empty index, or null if this backend has none, or it would be too large.
  [[nodiscard]] virtual std::unique_ptr<AnchorIndex> create_anchor_index(
      const Columns& /*cases*/, torch::ScalarType /*dtype*/, ViolationPenalty /*penalty*/) const {
    return nullptr;
  }

  /// The `k` largest values of each row, descending, and their columns. Ties keep their order.
  /// A row that holds NaN gives NaN among its values.
  [[nodiscard]] virtual TensorPair find_top_k(const torch::Tensor& values, int64_t k) const;

  /// `find_top_k` of `pairwise`, with distances negated, if this backend can do it without their
  /// tile.
  [[nodiscard]] virtual std::optional<TensorPair> find_nearest(
      const torch::Tensor& /*a*/, const torch::Tensor& /*b*/, PairOp /*op*/, int64_t /*k*/,
      detail::SearchCache& /*cache*/) const {
    return std::nullopt;
  }
};

enum class Backend : std::uint8_t { tuned, portable };

/// Selects this thread's backend for the guard's lifetime, for tests and benchmarks.
class BackendGuard {
 public:
  explicit BackendGuard(Backend backend);
  BackendGuard(const BackendGuard&) = delete;
  BackendGuard& operator=(const BackendGuard&) = delete;
  ~BackendGuard();

  static Backend current();

 private:
  Backend previous_;
};

/// The backend for `device`, under this thread's `BackendGuard`.
const Kernels& get_kernels(torch::Device device);

}  // namespace ccosil::kernels
