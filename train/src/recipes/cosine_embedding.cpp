#include "cosine_embedding.h"

#include <ccosil/core/tensors.h>
#include <ccosil/similarity/distance.h>

namespace ccosil::detail {
namespace {

torch::Tensor sum_by_class(const torch::Tensor& rows, const CaseBase& sample) {
  return rows.new_zeros({sample.class_count(), rows.size(1)})
      .index_add_(0, sample.codes().cpu(), rows);
}

}  // namespace

torch::Tensor sum_directions_by_class(const CaseBase& sample) {
  return sum_by_class(normalize_rows(sample.features()).cpu(), sample);
}

CosineEmbedding::CosineEmbedding(const CaseBase& sample, int64_t rank, double noise,
                                 uint64_t seed) {
  constexpr double kBetweenClassWeight = 3;
  constexpr int64_t kNoisePoolRows = 3072;
  const at::NoTF32Guard full_precision;
  auto x = normalize_rows(sample.features()).cpu();
  // The factorizations take cubic time, so they work in the span of the rows if that is smaller.
  const auto basis = x.size(0) < x.size(1) ? std::get<0>(torch::linalg_qr(x.t())) : torch::Tensor();
  if (basis.defined()) x = x.mm(basis);
  const auto to_features = [&](const torch::Tensor& columns) {
    return (basis.defined() ? basis.mm(columns) : columns).to(sample.features().device());
  };
  const auto codes = sample.codes().cpu();
  const auto sizes = sample.class_sizes().to(x.options()).unsqueeze(1);
  const auto means = sum_by_class(x, sample) / sizes.clamp_min(1);
  const auto scatter = x.t().mm(x) + kBetweenClassWeight * (means * sizes).t().mm(means);
  const auto axes = std::get<1>(torch::linalg_eigh(scatter)).flip(1).slice(1, 0, rank);
  factor_ = register_parameter("L", to_features(axes).contiguous());

  const auto residuals = x - means.index_select(0, codes);
  const auto degrees = std::max<int64_t>(1, sample.size() - sizes.count_nonzero().item<int64_t>());
  const auto covariance = residuals.t().mm(residuals).to(torch::kDouble) / degrees;
  // The ridge keeps the factorization defined where the rows span fewer dimensions.
  const auto ridge = (1e-6 * covariance.trace() + 1e-12) * torch::eye(x.size(1), torch::kDouble);
  const auto root = (noise * torch::linalg_cholesky(covariance + ridge)).to(x.options());
  noise_pool_ = torch::randn({kNoisePoolRows, x.size(1)}, create_generator(seed))
                    .to(x.options())
                    .to(factor_.device())
                    .mm(to_features(root).t());
}

torch::Tensor CosineEmbedding::forward(const torch::Tensor& x) {
  if (!is_training() || x.size(0) >= noise_pool_.size(0)) return project(x, factor_);
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15U;
  const auto offset = static_cast<int64_t>((++draw_count_ * kGoldenRatio) >> 32U) %
                      (noise_pool_.size(0) - x.size(0));
  // The noise is relative to each row's length.
  return project(
      torch::addcmul(x, noise_pool_.narrow(0, offset, x.size(0)), x.norm(2, 1, /*keepdim=*/true)),
      factor_);
}

}  // namespace ccosil::detail
