#include <ccosil/analysis/order_dependence.h>
#include <ccosil/core/tensors.h>

namespace ccosil {

bool depends_on_order(const torch::Tensor& labels) {
  constexpr double kMinStandardErrors = 4;
  if (labels.size(0) < 2) return false;
  const auto codes =
      unique_with_inverse(labels.is_floating_point() ? (labels > labels.median()).to(torch::kLong)
                                                     : labels)
          .second;
  const auto row_count = static_cast<double>(codes.size(0));
  const auto frequencies = codes.bincount().to(torch::kDouble) / row_count;
  const auto chance = frequencies.square().sum().item<double>();
  // The variance of the number of runs in a random order, per row.
  const double variance =
      chance + (chance * chance) - (2 * frequencies.pow(3).sum().item<double>());
  const auto agreements = (codes.slice(0, 1) == codes.slice(0, 0, -1)).sum().item<double>();
  // The constant keeps a few adjacent rows of a rare class from counting.
  return agreements - (row_count * chance) >
         2 + (kMinStandardErrors * std::sqrt(row_count * std::max(variance, 0.0)));
}

}  // namespace ccosil
