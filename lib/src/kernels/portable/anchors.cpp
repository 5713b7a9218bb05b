// Every sum over an anchor's row is a weighted total of the values above or below a threshold.
#include "common.h"
#include "kernels/kernels.h"

namespace ccosil::kernels {
namespace {

/// Sorted rows of values, to be split at thresholds.
class ThresholdSums {
 public:
  ThresholdSums(const torch::Tensor& values, const torch::Tensor& thresholds, bool with_ties) {
    const auto [sorted, order] = values.sort(1);
    const auto at = thresholds.contiguous();
    order_ = order;
    below_ = torch::searchsorted(sorted.contiguous(), at, false, /*right=*/with_ties);
    above_ = torch::searchsorted(sorted.contiguous(), at, false, /*right=*/!with_ties);
  }

  /// For each threshold, the total weight of the values below it.
  [[nodiscard]] torch::Tensor below(const torch::Tensor& weights) const {
    return portable::compute_prefix_sums(weights.gather(1, order_)).gather(1, below_);
  }

  [[nodiscard]] torch::Tensor above(const torch::Tensor& weights) const {
    return portable::compute_prefix_sums(weights.gather(1, order_).flip(1))
        .gather(1, order_.size(1) - above_);
  }

 private:
  torch::Tensor order_;
  torch::Tensor below_;
  torch::Tensor above_;
};

struct AnchorRows {
  torch::Tensor cases;
  torch::Tensor queries;
  torch::Tensor own;
  torch::Tensor other;

  AnchorRows(const torch::Tensor& values, const Anchors& anchors)
      : cases(values.slice(1, 0, anchors.codes.size(0))),
        queries(values.slice(1, anchors.codes.size(0))),
        own((anchors.own.unsqueeze(1) == anchors.codes).to(torch::kDouble)),
        other(1 - own) {}
};

}  // namespace

torch::Tensor Kernels::anchor_sums(const torch::Tensor& values, const Anchors& anchors,
                                   ViolationPenalty penalty) const {
  const AnchorRows rows(values, anchors);
  const ThresholdSums threshold_sums(rows.cases, rows.queries, penalty == ViolationPenalty::count);
  const auto ahead = threshold_sums.above(rows.other);
  const auto behind = threshold_sums.below(rows.own);
  if (penalty == ViolationPenalty::count)
    return torch::stack({ahead, behind}) + portable::compute_nan_mask(values);
  return torch::stack({threshold_sums.above(rows.other * rows.cases) - ahead * rows.queries,
                       behind * rows.queries - threshold_sums.below(rows.own * rows.cases)}) +
         portable::compute_nan_mask(values);
}

torch::Tensor Kernels::anchor_extents_backward(const torch::Tensor& grad_output,
                                               const torch::Tensor& values,
                                               const Anchors& anchors) const {
  const AnchorRows rows(values, anchors);
  const ThresholdSums cases(rows.cases, rows.queries, /*with_ties=*/false);
  const ThresholdSums queries(rows.queries, rows.cases, /*with_ties=*/false);
  return torch::cat(
             {rows.other * queries.below(grad_output[0]) - rows.own * queries.above(grad_output[1]),
              grad_output[1] * cases.below(rows.own) - grad_output[0] * cases.above(rows.other)},
             1)
      .to(values.scalar_type());
}

}  // namespace ccosil::kernels
