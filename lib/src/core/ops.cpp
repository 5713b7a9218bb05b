#include "ops.h"

#include "differentiable.h"

namespace ccosil::detail {

torch::Tensor sqrt_backward(const torch::Tensor& grad_output, const torch::Tensor& root) {
  return (grad_output / (2 * root)).masked_fill_(root == 0, 0);
}

torch::Tensor compute_clamped_sqrt(const torch::Tensor& x) {
  return run_differentiable({x}, [&] {
    auto value = x.clamp_min(0).sqrt_();
    return Forward{value, {value}, [](const torch::Tensor& grad_output, const Tensors& saved) {
                     return Tensors{sqrt_backward(grad_output, saved[0])};
                   }};
  });
}

torch::Tensor multiply_rows(const torch::Tensor& x, const torch::Tensor& matrix, bool is_exact) {
  const auto cast = matrix.to(x.scalar_type());
  const auto* backend = &kernels::get_kernels(x.device());
  return run_differentiable({x, cast}, [&] {
    const kernels::PairOp op{kernels::PairOp::dot};
    return Forward{
        is_exact ? backend->pairwise(x, cast.t(), op) : backend->pairwise_fast(x, cast.t(), op),
        {x, cast},
        [backend, rows = x.requires_grad(), factor = cast.requires_grad()](
            const torch::Tensor& grad_output, const Tensors& saved) {
          return Tensors{
              rows ? backend->multiply_matrices(grad_output, saved[1].t()) : torch::Tensor(),
              factor ? backend->multiply_matrices(saved[0].t(), grad_output) : torch::Tensor()};
        }};
  });
}

torch::Tensor sum_by_class(const torch::Tensor& values, const torch::Tensor& codes,
                           int64_t classes) {
  // A matrix product is faster for few classes, and on a GPU scatter_add adds in no fixed order.
  constexpr int64_t kMaxMatmulClasses = 32;
  if (classes <= kMaxMatmulClasses || !values.is_cpu()) {
    return multiply_rows(values, codes.unsqueeze(1) == torch::arange(classes, codes.options()),
                         /*is_exact=*/false);
  }
  return values.new_zeros({values.size(0), classes})
      .scatter_add(1, codes.expand_as(values), values);
}

torch::Tensor relative_exp(const torch::Tensor& logs, const torch::Tensor& left_out,
                           double log_cutoff) {
  const auto* backend = &kernels::get_kernels(logs.device());
  return run_differentiable({logs}, [&] {
    auto [value, peak] = backend->relative_exp(logs.contiguous(), left_out, log_cutoff);
    return Forward{
        value, {value, peak}, [backend](const torch::Tensor& grad_output, const Tensors& saved) {
          return Tensors{backend->relative_exp_backward(grad_output, saved[0], saved[1])};
        }};
  });
}

torch::Tensor row_extents(const torch::Tensor& values, const kernels::Columns& columns,
                          std::optional<double> log_cutoff) {
  const auto* backend = &kernels::get_kernels(values.device());
  const bool keep_ranking = needs_gradient({values});
  const auto backward = log_cutoff ? &kernels::Kernels::relative_extents_backward
                                   : &kernels::Kernels::row_extents_backward;
  return run_differentiable({values}, [&] {
    auto [sums, ranking] =
        log_cutoff
            ? backend->relative_extents(values.contiguous(), columns, *log_cutoff, keep_ranking)
            : backend->row_extents(values.contiguous(), columns, keep_ranking);
    return Forward{sums, std::move(ranking),
                   [backend, backward, columns, dtype = values.scalar_type()](
                       const torch::Tensor& grad_output, const Tensors& saved) {
                     return Tensors{(backend->*backward)(grad_output, saved, columns, dtype)};
                   }};
  });
}

torch::Tensor anchor_extents(const torch::Tensor& values, const kernels::Anchors& anchors,
                             bool gradient_only) {
  const auto* backend = &kernels::get_kernels(values.device());
  const auto dense = values.contiguous();
  return run_differentiable({dense}, [&] {
    auto sums = gradient_only ? torch::zeros({2, dense.size(0), anchors.queries(dense)},
                                             dense.options().dtype(torch::kDouble))
                              : backend->anchor_sums(dense, anchors, ViolationPenalty::extent);
    return Forward{
        sums, {dense}, [backend, anchors](const torch::Tensor& grad_output, const Tensors& saved) {
          return Tensors{backend->anchor_extents_backward(grad_output, saved[0], anchors)};
        }};
  });
}

}  // namespace ccosil::detail
