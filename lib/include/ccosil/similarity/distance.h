#pragma once

#include <ccosil/core/names.h>
#include <torch/types.h>

// Pairwise arithmetic for similarities. Every function is differentiable, needs no `[m, n, d]`
// temporary, and gives a pair the same bits whatever else is in the batch.
namespace ccosil {

/// In `canberra`, a `0/0` term is 0. `cosine` is 1 minus the cosine, and 0.5 from a zero row to
/// any other.
enum class Distance { euclidean, manhattan, canberra, chebyshev, minkowski, cosine };

constexpr Names<Distance, 6> names(Distance /*tag*/) {
  return {{{"euclidean", Distance::euclidean},
           {"manhattan", Distance::manhattan},
           {"canberra", Distance::canberra},
           {"chebyshev", Distance::chebyshev},
           {"minkowski", Distance::minkowski},
           {"cosine", Distance::cosine}}};
}

/// The `[m, n]` distances between the rows of `[m, d]` and `[n, d]`. Equal rows are at exactly 0,
/// with a gradient of 0. `p` is Minkowski's exponent: at least 1, or 0 to mean `d`.
torch::Tensor distance_matrix(const torch::Tensor& a, const torch::Tensor& b,
                              Distance distance = Distance::euclidean, double p = 0);

/// Minus the squared Euclidean distances, summed from differences so that nothing cancels.
torch::Tensor minus_squared_distance(const torch::Tensor& a, const torch::Tensor& b);

/// Each row divided by its length. A zero row stays zero.
torch::Tensor normalize_rows(const torch::Tensor& x);

/// The product of `[n, d]` and `[d, e]`, in the dtype of `x`. It never uses TF32.
torch::Tensor project(const torch::Tensor& x, const torch::Tensor& matrix);

}  // namespace ccosil
