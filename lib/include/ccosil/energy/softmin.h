#pragma once

#include <torch/types.h>

#include <vector>

// Fused soft neighbours on embedded rows, where a case at the Euclidean distance `d` has the weight
// `exp(−d)`. soft_neighbours.h has the general form, for any similarity.
namespace ccosil {

/// The cases that a query weighs.
struct SoftminInput {
  /// Embedded, `[n, e]`.
  torch::Tensor rows;
  /// `[n]`: what is averaged.
  torch::Tensor values{};
  /// `[n]`: multiplies each case's weight. Undefined means 1.
  torch::Tensor weights{};
  /// As in `QueryOptions`.
  torch::Tensor left_out{};
};

/// Each query's weighted mean of `cases.values`, `[m]`. With `keys`, of `[m]`, it is the fraction
/// of the weight on the cases whose value equals the query's key. It is differentiable in the rows
/// and the values, and holds two `[m, n]` tensors.
torch::Tensor compute_softmin_means(const torch::Tensor& queries, const SoftminInput& cases,
                                    const torch::Tensor& keys = {});

/// Float64 `[m, scales, segments]`.
struct SoftminSums {
  /// The logarithm of the total weight: negative infinity for a segment with no case.
  torch::Tensor log_weights;
  /// The weighted mean of the values, or 0 without values.
  torch::Tensor means;
};

/// The sums under `exp(−scale × d)` for each of `scales`, over consecutive segments of the cases
/// that end at the ascending `segment_ends`. It records no gradient, and its memory is not
/// `O(m × n)`.
SoftminSums compute_softmin_sums(const torch::Tensor& queries, const SoftminInput& cases,
                                 const std::vector<int64_t>& segment_ends,
                                 const std::vector<double>& scales);

}  // namespace ccosil
