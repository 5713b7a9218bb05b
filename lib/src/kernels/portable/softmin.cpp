// Weights that decay exponentially with the distance, and sums under them.
#include "common.h"
#include "kernels/kernels.h"

namespace ccosil::kernels {
namespace {

/// `exp(scale × (the row's minimum − distances))` times `case_weights`, and that minimum.
TensorPair compute_softmin_terms(const torch::Tensor& distances, double scale,
                                 const torch::Tensor& case_weights) {
  const auto minimum = distances.amin(1, /*keepdim=*/true).nan_to_num();
  auto logs = (minimum - distances).mul_(scale);
  auto terms = logs.masked_fill_(logs < kSoftminLogCutoff, -portable::kInfinity).exp_();
  return {case_weights.defined() ? terms.mul_(case_weights) : terms, minimum};
}

}  // namespace

SoftminMeans Kernels::softmin_means(const torch::Tensor& minus_squared, const SoftminCases& cases,
                                    const torch::Tensor& keys) const {
  const auto distances = portable::mask_left_out(minus_squared, cases.left_out).abs().sqrt_();
  auto weights = compute_softmin_terms(distances, 1, cases.weights).first;
  weights /= weights.sum(1, /*keepdim=*/true).clamp_min(kMinDenominator<float>);
  const auto values =
      keys.defined() ? (cases.values == keys.unsqueeze(1)).to(weights.scalar_type()) : cases.values;
  const auto means = (weights * values).sum(1, /*keepdim=*/true);
  return {means.squeeze(1), weights,
          (weights * (values - means) / (2 * distances)).masked_fill_(distances == 0, 0)};
}

TensorPair Kernels::softmin_sums(const torch::Tensor& a, const torch::Tensor& b,
                                 const SoftminCases& cases, std::span<const int64_t> segment_ends,
                                 std::span<const double> scales) const {
  const auto logs = a.new_full({a.size(0), std::ssize(scales), std::ssize(segment_ends)},
                               -portable::kInfinity, torch::kDouble);
  const auto means = torch::zeros_like(logs);
  const int64_t tile_rows = std::max<int64_t>(1, tile_size(a.device()) / b.size(0));
  for (int64_t first = 0; first < a.size(0); first += tile_rows) {
    const auto slice_tile = [&](const torch::Tensor& x) {
      return x.slice(0, first, first + tile_rows);
    };
    const auto distances =
        portable::mask_left_out(pairwise(slice_tile(a), b, {PairOp::minus_squared}),
                                slice_tile(cases.left_out))
            .abs()
            .sqrt_();
    int64_t begin = 0;
    for (const auto [segment, end] : std::views::enumerate(segment_ends)) {
      if (end == begin) continue;
      const auto slice_segment = [&](const torch::Tensor& x) {
        return x.defined() ? x.slice(-1, begin, end) : x;
      };
      for (const auto [index, scale] : std::views::enumerate(scales)) {
        const auto [terms, minimum] =
            compute_softmin_terms(slice_segment(distances), scale, slice_segment(cases.weights));
        const auto sums = terms.sum(1, false, torch::kDouble);
        slice_tile(logs)
            .select(2, segment)
            .select(1, index)
            .copy_(sums.log() - scale * minimum.squeeze(1).to(torch::kDouble));
        if (cases.values.defined())
          slice_tile(means)
              .select(2, segment)
              .select(1, index)
              .copy_((terms * slice_segment(cases.values)).sum(1, false, torch::kDouble) /
                     sums.clamp_min(kMinDenominator<double>));
      }
      begin = end;
    }
  }
  return {logs, means};
}

}  // namespace ccosil::kernels
