#pragma once

#include <ccosil/predictors/ensemble.h>
#include <ccosil/search/cluster_index.h>

namespace ccosil::detail {

/// One member of an `Ensemble` on its cases: what its queries need that does not depend on them.
class MemberScanner {
 public:
  /// `embedded` has all the dimensions, and is ordered by class. `assignment` is undefined, or
  /// holds the clusters of `rows()` within `segment_ends()`.
  MemberScanner(EnsembleMember member, const CaseBase& embedded, torch::Tensor assignment = {});

  /// The member's dimensions of embedded rows.
  [[nodiscard]] torch::Tensor select_dimensions(const torch::Tensor& embedded) const {
    return embedded.narrow(1, member_.first_dimension, member_.dimension_count);
  }

  [[nodiscard]] const EnsembleMember& member() const { return member_; }
  [[nodiscard]] const torch::Tensor& rows() const { return cases_.rows; }
  /// One segment for each class, or one for a regression.
  [[nodiscard]] const std::vector<int64_t>& segment_ends() const { return segment_ends_; }

  /// A query and the rest are as in `SoftminEstimator::estimate`. The threshold 0 is exact.
  struct Request {
    /// With all the dimensions.
    torch::Tensor queries;
    torch::Tensor left_out;
    double threshold = 0;
  };

  /// The sums at the member's scale, whose means are the adapted targets'. The comparison counts
  /// are undefined if it is exact.
  [[nodiscard]] SoftminEstimator::Estimate compute_sums(const Request& request) const;
  /// The exact ones at each of `scales`.
  [[nodiscard]] SoftminSums compute_exact_sums(const Request& request,
                                               const std::vector<double>& scales) const;
  /// Float64 `[m]`: the standard deviation of the adapted targets.
  [[nodiscard]] torch::Tensor compute_spreads(const Request& request) const;
  /// Float64 `[m]`, differentiable in `queries`: the mean adapted target up to a constant, or the
  /// share of the weight on the class `codes`.
  [[nodiscard]] torch::Tensor compute_smooth_means(const torch::Tensor& queries,
                                                   const torch::Tensor& codes) const;

 private:
  using LazyEstimator = Lazy<SoftminEstimator>;

  /// The sums of `values` at `scale`, which are the same in every call with `estimator`.
  [[nodiscard]] SoftminEstimator::Estimate sum_values(const Request& request, double scale,
                                                      const torch::Tensor& values,
                                                      const LazyEstimator& estimator) const;
  /// Turns means of the residuals into means of the adapted targets.
  void adapt_means(const torch::Tensor& queries, torch::Tensor& means) const;

  EnsembleMember member_;
  /// For a regression, its values are residuals: the targets without their adaptation, centred and
  /// scaled to preserve precision in float32.
  SoftminInput cases_;
  torch::Tensor codes_;
  std::vector<int64_t> segment_ends_;
  /// An adapted target is `centre + unit × (residual + query · slopes)`.
  torch::Tensor centre_;
  torch::Tensor unit_;
  torch::Tensor slopes_;
  torch::Tensor assignment_;
  Lazy<ClusterIndex> index_;
  LazyEstimator sums_;
  /// The residuals, and their squares, at the scale of the spreads.
  std::array<LazyEstimator, 2> moments_;
};

/// A member's output from its sums: the logarithms of the classes' shares, or the means.
torch::Tensor compute_outputs(const SoftminSums& sums, bool is_regression);

}  // namespace ccosil::detail
