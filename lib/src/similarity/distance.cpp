#include <ccosil/detail/checks.h>
#include <ccosil/similarity/distance.h>

#include <cmath>

#include "core/differentiable.h"
#include "core/ops.h"
#include "kernels/kernels.h"
#include "pair_op.h"

namespace ccosil {
namespace {

using detail::Forward;
using detail::Tensors;
using kernels::PairOp;

torch::Tensor pairwise(const torch::Tensor& a, const torch::Tensor& b, PairOp op) {
  detail::check_float_matrix(a, "a");
  detail::check_float_matrix(b, a.size(1), "b");
  require(a.scalar_type() == b.scalar_type() && a.device() == b.device(),
          "a and b must have the same dtype and device, got {} on {} and {} on {}", a.scalar_type(),
          a.device(), b.scalar_type(), b.device());
  // The kernels read memory directly, and would miss the sign bit of a lazily negated view.
  if (a.is_neg() || b.is_neg()) return pairwise(a.resolve_neg(), b.resolve_neg(), op);
  const auto* backend = &kernels::get_kernels(a.device());
  const bool is_training = detail::needs_gradient({a, b});
  return detail::run_differentiable({a, b}, [&] {
    auto value = is_training ? backend->pairwise_fast(a, b, op) : backend->pairwise(a, b, op);
    return Forward{value,
                   {a, b, op.gradient_needs_value() ? value : torch::Tensor()},
                   [backend, op](const torch::Tensor& grad_output, const Tensors& saved) {
                     const bool root = op.kind == PairOp::euclidean;
                     auto [da, db] = backend->pairwise_backward(
                         root ? -detail::sqrt_backward(grad_output, saved[2]) : grad_output,
                         saved[0], saved[1], saved[2], root ? PairOp{PairOp::minus_squared} : op);
                     return Tensors{da, db};
                   }};
  });
}

}  // namespace

torch::Tensor minus_squared_distance(const torch::Tensor& a, const torch::Tensor& b) {
  return pairwise(a, b, {PairOp::minus_squared});
}

PairOp detail::make_pair_op(Distance distance, double p, int64_t features) {
  switch (distance) {
    case Distance::euclidean:
      return {PairOp::euclidean};
    case Distance::cosine:  // On rows of length 1.
      return {PairOp::minus_squared};
    case Distance::manhattan:
      return {PairOp::manhattan};
    case Distance::canberra:
      return {PairOp::canberra};
    case Distance::chebyshev:
      return {PairOp::chebyshev};
    case Distance::minkowski:
      require(p == 0 || (p >= 1 && std::isfinite(p)),
              "Minkowski's p must be at least 1, or 0 for the feature count, got {}", p);
      return {PairOp::minkowski, p == 0 ? static_cast<double>(features) : p};
  }
  fail("unknown distance");
}

torch::Tensor distance_matrix(const torch::Tensor& a, const torch::Tensor& b, Distance distance,
                              double p) {
  detail::check_float_matrix(a, "a");
  if (distance == Distance::cosine)
    return minus_squared_distance(normalize_rows(a), normalize_rows(b)).abs() / 2;
  return pairwise(a, b, detail::make_pair_op(distance, p, a.size(1)));
}

torch::Tensor normalize_rows(const torch::Tensor& x) {
  detail::check_float_matrix(x, "the rows");
  const auto lengths = x.contiguous().norm(2, 1, /*keepdim=*/true);
  return x / lengths.masked_fill(lengths == 0, 1);
}

torch::Tensor project(const torch::Tensor& x, const torch::Tensor& matrix) {
  detail::check_float_matrix(matrix, "the matrix");
  detail::check_float_matrix(x, matrix.size(0), "the rows");
  require(x.device() == matrix.device(),
          "the rows are on {} but the similarity is on {}; move one with .to()", x.device(),
          matrix.device());
  if (x.is_neg() || matrix.is_neg()) return project(x.resolve_neg(), matrix.resolve_neg());
  return detail::multiply_rows(x, matrix, /*is_exact=*/!detail::needs_gradient({x, matrix}));
}

}  // namespace ccosil
