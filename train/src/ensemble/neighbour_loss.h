#pragma once

#include <ccosil/objectives/objective.h>

namespace ccosil::detail {

/// `SoftNeighbours`, or a robust `SquaredError` with a learned adaptation, in one fused kernel. It
/// is for a Euclidean `Metric` with the Laplace profile, on steps whose queries are their cases.
class NeighbourLoss final : public Objective {
 public:
  /// `rank` is the number of embedded dimensions.
  NeighbourLoss(const CaseBase& rows, int64_t rank);

  torch::Tensor loss(Similarity& similarity, const Step& step) override;

  /// As in `EnsembleMember`.
  [[nodiscard]] torch::Tensor get_adaptation() const;

 private:
  double target_mean_ = 0;
  double target_deviation_ = 1;
  /// In units of `target_deviation_`.
  torch::Tensor adaptation_;
};

/// For a linear `Metric` with the cosine distance, on steps whose queries are their cases: the log
/// loss of a softmax over the step's other rows, plus that of one over the class means. The second
/// term sees every class in every step.
class CosineNeighbourLoss final : public Objective {
 public:
  /// `scale` multiplies the cosines, and the `rows` at `indices` give the class means.
  CosineNeighbourLoss(double scale, const CaseBase& rows, const torch::Tensor& indices);

  torch::Tensor loss(Similarity& similarity, const Step& step) override;

 private:
  double scale_;
  /// Undefined if the classes are so many that they would dominate the cost of a step.
  torch::Tensor class_sums_;
};

}  // namespace ccosil::detail
