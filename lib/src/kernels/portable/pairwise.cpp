// One feature at a time, in operations that round once each, so that a pair's value depends on
// neither its position in the tile nor the tile's shape.
#include "kernels/kernels.h"

namespace ccosil::kernels {
namespace {

double get_min_denominator(const torch::Tensor& like) {
  return like.scalar_type() == torch::kFloat ? kMinDenominator<float> : kMinDenominator<double>;
}

torch::Tensor compute_canberra_term(const torch::Tensor& x, const torch::Tensor& y) {
  const auto size = x.abs() + y.abs();
  return (x - y).abs_().div_(size).masked_fill_(size == 0, 0);
}

/// The derivatives of a pair's value in one feature of each row.
TensorPair compute_feature_gradients(const torch::Tensor& x, const torch::Tensor& y,
                                     const torch::Tensor& value, PairOp op) {
  const auto difference = x - y;
  auto gradient = difference.sign();
  if (op.kind == PairOp::canberra) {
    const auto term = compute_canberra_term(x, y);
    const auto size = (x.abs() + y.abs()).clamp_min_(get_min_denominator(x));
    return {(gradient - term * x.sign()) / size, (-gradient - term * y.sign()) / size};
  }
  if (op.kind == PairOp::chebyshev) gradient *= difference.abs() == value;
  if (op.kind == PairOp::minkowski)
    gradient *= (difference.abs() / value.masked_fill(value == 0, 1)).pow_(op.p - 1);
  return {gradient, -gradient};
}

TensorPair minus_squared_backward(const torch::Tensor& grad_output, const torch::Tensor& a,
                                  const torch::Tensor& b) {
  const at::NoTF32Guard full_precision;
  // Centred, so that the products of rows far from the origin do not cancel.
  const auto centre = b.mean(0);
  const auto x = a - centre;
  const auto y = b - centre;
  return {torch::addmm(x * grad_output.sum(1, /*keepdim=*/true), grad_output, y, -2, 2),
          torch::addmm(y * grad_output.sum(0).unsqueeze(1), grad_output.t(), x, -2, 2)};
}

}  // namespace

torch::Tensor Kernels::pairwise(const torch::Tensor& a, const torch::Tensor& b, PairOp op) const {
  const auto xs = a.t().unsqueeze(2).unbind();
  const auto ys = b.t().contiguous().unbind();
  auto total = a.new_zeros({a.size(0), b.size(0)});
  // Minkowski's terms are taken relative to the largest, or a large p overflows.
  const auto largest =
      op.kind == PairOp::minkowski ? Kernels::pairwise(a, b, {PairOp::chebyshev}) : torch::Tensor();
  const auto unit = largest.defined() ? largest.masked_fill(largest == 0, 1) : largest;
  for (size_t feature = 0; feature < xs.size(); ++feature) {
    const auto& x = xs[feature];
    const auto& y = ys[feature];
    switch (op.kind) {
      case PairOp::dot:
        total += x * y;
        break;
      case PairOp::minus_squared:
      case PairOp::euclidean:
        total -= (x - y).square_();
        break;
      case PairOp::manhattan:
        total += (x - y).abs_();
        break;
      case PairOp::canberra:
        total += compute_canberra_term(x, y);
        break;
      case PairOp::chebyshev:
        total = torch::maximum(total, (x - y).abs_());
        break;
      case PairOp::minkowski:
        total += (x - y).abs_().div_(unit).log_().mul_(op.p).exp_();
        break;
    }
  }
  if (op.kind == PairOp::euclidean) return total.abs_().sqrt_();
  return largest.defined() ? total.log_().div_(op.p).exp_().mul_(largest) : total;
}

torch::Tensor Kernels::pairwise_fast(const torch::Tensor& a, const torch::Tensor& b,
                                     PairOp op) const {
  if (op.kind == PairOp::dot) return multiply_matrices(a, b.t());
  if ((op.kind != PairOp::minus_squared && op.kind != PairOp::euclidean) || b.size(0) == 0)
    return pairwise(a, b, op);
  // In float64, and relative to one row, so that little cancels and integers stay exact.
  const auto origin = b[0].to(torch::kDouble);
  const auto x = a - origin;
  const auto y = b - origin;
  const auto norms = x.square().sum(1, /*keepdim=*/true) + y.square().sum(1);
  auto squares = torch::addmm(norms, x, y.t(), 1, -2);
  // Equal rows are at exactly 0.
  squares.masked_fill_(squares < norms * (std::numeric_limits<double>::epsilon() *
                                          static_cast<double>(a.size(1) + 2)),
                       0);
  return (op.kind == PairOp::euclidean ? squares.sqrt_() : squares.neg_()).to(a.scalar_type());
}

torch::Tensor Kernels::multiply_matrices(const torch::Tensor& a, const torch::Tensor& b) const {
  const at::NoTF32Guard full_precision;
  return a.mm(b);
}

TensorPair Kernels::pairwise_backward(const torch::Tensor& grad_output, const torch::Tensor& a,
                                      const torch::Tensor& b, const torch::Tensor& value,
                                      PairOp op) const {
  if (op.kind == PairOp::minus_squared) return minus_squared_backward(grad_output, a, b);
  std::vector<torch::Tensor> da;
  std::vector<torch::Tensor> db;
  for (int64_t feature = 0; feature < a.size(1); ++feature) {
    const auto [dx, dy] =
        compute_feature_gradients(a.narrow(1, feature, 1), b.select(1, feature), value, op);
    da.push_back((grad_output * dx).sum(1));
    db.push_back((grad_output * dy).sum(0));
  }
  return {torch::stack(da, 1), torch::stack(db, 1)};
}

}  // namespace ccosil::kernels
