#include <ccosil/core/error.h>
#include <ccosil/core/tensors.h>
#include <ccosil/similarity/whitening.h>

#include <algorithm>

#include "core/tiling.h"

namespace ccosil {
namespace {

struct Scatter {
  torch::Tensor covariance;
  /// The mean fourth power of the residuals' lengths.
  double fourth_moment;
};

/// Around each row's centre, in float64 on the CPU, a block of rows at a time.
Scatter compute_scatter(const torch::Tensor& x, const torch::Tensor& centres,
                        const torch::Tensor& centre_of_row) {
  const at::NoTF32Guard full_precision;
  auto sum = torch::zeros({x.size(1), x.size(1)}, x.options().dtype(torch::kDouble));
  auto fourth = torch::zeros({}, sum.options());
  for (const auto& block : detail::split_ranges(x.size(0), 4096)) {
    const auto residuals =
        (block.select_rows(x) - centres.index_select(0, block.select_rows(centre_of_row)))
            .to(torch::kDouble);
    sum.addmm_(residuals.t(), residuals);
    fourth += residuals.square().sum(1).square().sum();
  }
  return {sum.cpu() / x.size(0), fourth.item<double>() / static_cast<double>(x.size(0))};
}

/// On the CPU, where the sums have a fixed order.
torch::Tensor compute_class_means(const CaseBase& cases) {
  const auto x = cases.features().detach();
  auto sums = torch::zeros({cases.class_count(), x.size(1)}, torch::kDouble);
  for (const auto& block : detail::split_ranges(x.size(0), 4096)) {
    sums.index_add_(0, block.select_rows(cases.codes()).cpu(),
                    block.select_rows(x).to(torch::kCPU, torch::kDouble));
  }
  return (sums / cases.class_sizes().cpu().clamp_min(1).unsqueeze(1)).to(x.options());
}

}  // namespace

torch::Tensor compute_within_class_whitening(const CaseBase& cases,
                                             std::optional<double> shrinkage) {
  require(shrinkage.value_or(0) >= 0 && shrinkage.value_or(0) <= 1,
          "`shrinkage` must be from 0 to 1, got {}", shrinkage.value_or(0));
  const auto x = cases.features().detach();
  const auto [covariance, fourth_moment] =
      compute_scatter(x, compute_class_means(cases), cases.codes());
  const auto identity = torch::eye(x.size(1), torch::kDouble);
  const auto variance = covariance.diagonal().mean().item<double>();
  // Every class is a single point, so there is nothing to whiten.
  if (variance <= 1e-12 * x.var(0, /*unbiased=*/false).mean().item<double>())
    return identity.to(x.options());
  if (!shrinkage) {
    const auto spread = (covariance - variance * identity).square().sum().item<double>();
    const double noise = (fourth_moment - covariance.square().sum().item<double>()) /
                         static_cast<double>(cases.size());
    // The lower bound limits the weight of a column that nearly duplicates another.
    shrinkage = spread > noise ? std::max(noise / spread, 1e-3) : 1;
  }
  // A positive minimum, so that a constant or duplicate column has a finite weight.
  const double fraction = std::max(*shrinkage, 1e-9);
  const auto [values, vectors] =
      torch::linalg_eigh((1 - fraction) * covariance + fraction * variance * identity);
  return (vectors * values.rsqrt()).mm(vectors.t()).to(x.options());
}

torch::Tensor compute_principal_axes(const torch::Tensor& x, int64_t count) {
  const at::NoTF32Guard full_precision;
  const auto centred = x.detach() - x.detach().mean(0);
  const auto probes =
      torch::randn({x.size(0), std::min({count, x.size(0), x.size(1)})}, create_generator(0))
          .to(x.options());
  const auto orthonormalize = [](const torch::Tensor& columns) {
    return std::get<0>(torch::linalg_qr(columns));
  };
  // One step of subspace iteration.
  return orthonormalize(centred.t().mm(centred.mm(orthonormalize(centred.t().mm(probes)))));
}

torch::Tensor compute_leading_directions(const CaseBase& cases, const torch::Tensor& whitening,
                                         int64_t rank) {
  const auto x = cases.features().detach();
  require(rank >= 1 && rank <= x.size(1), "rank must be between 1 and the {} features, got {}",
          x.size(1), rank);
  const auto w = whitening.to(torch::kCPU, torch::kDouble);
  const auto total =
      compute_scatter(x, x.mean(0, /*keepdim=*/true), torch::zeros_like(cases.codes())).covariance;
  // A small fraction of the within-class covariance orders the directions in which no means differ.
  const auto between =
      total - 0.999 * compute_scatter(x, compute_class_means(cases), cases.codes()).covariance;
  return std::get<1>(torch::linalg_eigh(w.t().mm(between).mm(w)))
      .flip(1)
      .slice(1, 0, rank)
      .to(x.options())
      .contiguous();
}

}  // namespace ccosil
