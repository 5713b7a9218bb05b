// The kernels that look for a row's largest values.
#include "common.h"
#include "kernels/kernels.h"

namespace ccosil::kernels {

TensorPair Kernels::relative_exp(const torch::Tensor& logs, const torch::Tensor& left_out,
                                 double log_cutoff) const {
  const auto masked = portable::mask_left_out(logs, left_out);
  const auto [largest, peak] = masked.max(1, /*keepdim=*/true);
  auto relative = masked - largest.masked_fill(largest.isneginf(), 0);
  const auto below_cutoff = relative < log_cutoff;
  return {relative.exp_()
              .masked_fill_(below_cutoff, 0)
              .add_(portable::compute_nan_mask(logs).to(logs.scalar_type())),
          peak};
}

torch::Tensor Kernels::relative_exp_backward(const torch::Tensor& grad_output,
                                             const torch::Tensor& value,
                                             const torch::Tensor& peak) const {
  auto gradient = grad_output * value;
  return gradient.scatter_add_(1, peak, -gradient.sum(1, /*keepdim=*/true));
}

TensorPair Kernels::find_top_k(const torch::Tensor& values, int64_t k) const {
  // topk breaks ties in no fixed way, so it only finds the k-th value. The columns are then
  // selected by a key with no ties: above that value first, then equal to it, and earlier before
  // later.
  const int64_t n = values.size(1);
  const auto kth_value = std::get<0>(values.topk(k, 1)).slice(1, k - 1);
  const auto tier = (~(values <= kth_value)).to(torch::kInt) + (values >= kth_value);
  const auto selected = std::get<1>((tier * n - torch::arange(n, tier.options())).topk(k, 1));
  const auto [best, order] =
      values.gather(1, selected).sort(/*stable=*/true, 1, /*descending=*/true);
  return {best, selected.gather(1, order)};
}

}  // namespace ccosil::kernels
