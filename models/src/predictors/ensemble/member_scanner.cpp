#include "member_scanner.h"

#include <ccosil/core/tensors.h>
#include <ccosil/similarity/distance.h>

namespace ccosil::detail {

MemberScanner::MemberScanner(EnsembleMember member, const CaseBase& embedded,
                             torch::Tensor assignment)
    : member_(std::move(member)),
      cases_{select_dimensions(embedded.features())},
      codes_(embedded.codes()),
      segment_ends_{embedded.size()},
      assignment_(std::move(assignment)) {
  const auto dtype = rows().scalar_type();
  if (embedded.weights().defined()) cases_.weights = embedded.weights().to(dtype);
  if (!embedded.is_regression()) {
    segment_ends_ = to_vector<int64_t>(embedded.class_sizes().cumsum(0));
    return;
  }
  centre_ = embedded.candidates()[embedded.class_count() / 2];
  unit_ = (embedded.candidates() - centre_).abs().max().clamp_min(1e-300);
  auto residuals = (embedded.outcomes() - centre_) / unit_;
  if (member_.adaptation.defined()) {
    slopes_ = (member_.adaptation.to(unit_.device()) / unit_).unsqueeze(1).to(dtype);
    residuals -= project(rows(), slopes_).squeeze(1);
  }
  cases_.values = residuals.to(dtype);
}

SoftminEstimator::Estimate MemberScanner::sum_values(const Request& request, double scale,
                                                     const torch::Tensor& values,
                                                     const LazyEstimator& estimator) const {
  const auto queries = select_dimensions(request.queries);
  if (request.threshold == 0)
    return {compute_softmin_sums(queries, {rows(), values, cases_.weights, request.left_out},
                                 segment_ends_, {scale}),
            {}};
  const auto& index = index_.get(
      [&] { return ClusterIndex(rows(), assignment_, ClusterUse::estimation, segment_ends_); });
  return estimator.get([&] { return SoftminEstimator(index, scale, values, cases_.weights); })
      .estimate(queries, request.threshold, request.left_out);
}

void MemberScanner::adapt_means(const torch::Tensor& queries, torch::Tensor& means) const {
  if (!unit_.defined()) return;
  if (slopes_.defined()) means += project(select_dimensions(queries), slopes_).unsqueeze(1);
  means = torch::addcmul(centre_, unit_, means);
}

SoftminEstimator::Estimate MemberScanner::compute_sums(const Request& request) const {
  auto estimate = sum_values(request, member_.scale, cases_.values, sums_);
  adapt_means(request.queries, estimate.sums.means);
  return estimate;
}

SoftminSums MemberScanner::compute_exact_sums(const Request& request,
                                              const std::vector<double>& scales) const {
  auto sums = compute_softmin_sums(select_dimensions(request.queries),
                                   {rows(), cases_.values, cases_.weights, request.left_out},
                                   segment_ends_, scales);
  adapt_means(request.queries, sums.means);
  return sums;
}

torch::Tensor MemberScanner::compute_spreads(const Request& request) const {
  // A lower scale than the prediction's takes in enough cases to estimate a variance.
  const double scale = 0.7 * member_.scale;
  const auto means = sum_values(request, scale, cases_.values, moments_[0]).sums.means;
  const auto squares = sum_values(request, scale, cases_.values.square(), moments_[1]).sums.means;
  return unit_ * (squares - means.square()).relu().sqrt().flatten();
}

torch::Tensor MemberScanner::compute_smooth_means(const torch::Tensor& queries,
                                                  const torch::Tensor& codes) const {
  const auto selected = select_dimensions(queries);
  auto means =
      compute_softmin_means(
          selected * member_.scale,
          {rows() * member_.scale, unit_.defined() ? cases_.values : codes_, cases_.weights}, codes)
          .to(torch::kDouble);
  if (!unit_.defined()) return means;
  return unit_ * (slopes_.defined() ? means + project(selected, slopes_).squeeze(1) : means);
}

torch::Tensor compute_outputs(const SoftminSums& sums, bool is_regression) {
  if (is_regression) return sums.means;
  const auto& logs = sums.log_weights;
  return logs.softmax(2).add_(kMinClassShare).log_().masked_fill_(logs.isneginf(), -INFINITY);
}

}  // namespace ccosil::detail
