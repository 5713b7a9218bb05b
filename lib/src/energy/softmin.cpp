#include <ccosil/detail/checks.h>
#include <ccosil/energy/softmin.h>

#include <algorithm>

#include "core/differentiable.h"
#include "kernels/kernels.h"

namespace ccosil {
namespace {

/// A detached, contiguous copy or view with the dtype and the device of `rows`, or undefined.
torch::Tensor prepare_vector(const torch::Tensor& x, const torch::Tensor& rows,
                             std::string_view name) {
  if (!x.defined()) return x;
  require(x.dim() == 1 && x.size(0) == rows.size(0), "`{}` must have shape [{}], got {}", name,
          rows.size(0), x.sizes());
  return x.detach().to(rows.device(), rows.scalar_type()).resolve_neg().contiguous();
}

kernels::SoftminCases prepare_softmin_cases(const torch::Tensor& queries,
                                            const SoftminInput& cases) {
  detail::check_float_matrix(queries, "the queries");
  detail::check_float_matrix(cases.rows, queries.size(1), "the cases");
  require(cases.rows.size(0) > 0, "there must be at least one case");
  require(queries.scalar_type() == cases.rows.scalar_type() &&
              queries.device() == cases.rows.device() && !queries.is_neg() && !cases.rows.is_neg(),
          "the queries and the cases must have the same dtype and device, and no negative bit");
  auto left_out = cases.left_out.defined() ? cases.left_out.to(queries.device(), torch::kLong)
                                           : queries.new_empty({queries.size(0), 0}, torch::kLong);
  if (left_out.dim() == 1) left_out = left_out.unsqueeze(1);
  require(left_out.dim() == 2 && left_out.size(0) == queries.size(0),
          "left_out must have a row for each of the {} queries", queries.size(0));
  return {prepare_vector(cases.values, cases.rows, "values"),
          prepare_vector(cases.weights, cases.rows, "weights"), left_out.contiguous()};
}

}  // namespace

torch::Tensor compute_softmin_means(const torch::Tensor& queries, const SoftminInput& cases,
                                    const torch::Tensor& keys) {
  using detail::Tensors;
  constexpr kernels::PairOp kOp{kernels::PairOp::minus_squared};
  require(cases.values.defined(), "a mean needs `values`");
  const auto prepared = prepare_softmin_cases(queries, cases);
  const auto* backend = &kernels::get_kernels(queries.device());
  const bool needs_value_gradient = !keys.defined() && cases.values.requires_grad();
  return detail::run_differentiable({queries, cases.rows, cases.values}, [&] {
    const auto [means, weights, slopes] =
        backend->softmin_means(backend->pairwise_fast(queries, cases.rows, kOp), prepared,
                               prepare_vector(keys, queries, "keys"));
    return detail::Forward{
        means,
        {queries, cases.rows, slopes, needs_value_gradient ? weights : torch::Tensor()},
        [backend](const torch::Tensor& grad_output, const Tensors& saved) {
          const auto [da, db] = backend->pairwise_backward(saved[2] * grad_output.unsqueeze(1),
                                                           saved[0], saved[1], {}, {kOp.kind});
          return Tensors{da, db, saved[3].defined() ? saved[3].t().mv(grad_output) : saved[3]};
        }};
  });
}

SoftminSums compute_softmin_sums(const torch::Tensor& queries, const SoftminInput& cases,
                                 const std::vector<int64_t>& segment_ends,
                                 const std::vector<double>& scales) {
  const torch::NoGradGuard no_grad;
  const auto prepared = prepare_softmin_cases(queries, cases);
  detail::check_segment_ends(segment_ends, cases.rows.size(0));
  require(std::ranges::all_of(scales, [](double scale) { return scale > 0; }),
          "`scales` must be above 0");
  auto [log_weights, means] =
      kernels::get_kernels(queries.device())
          .softmin_sums(queries, cases.rows, prepared, segment_ends, scales);
  return {std::move(log_weights), std::move(means)};
}

}  // namespace ccosil
