#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/model_selection/folds.h>
#include <ccosil/similarity.h>

namespace ccosil::detail {

/// Predictions for rows that the similarity did not train on.
struct ValidationOutputs {
  /// As from `compute_member_outputs`, on the CPU.
  torch::Tensor outputs;
  /// Class codes, or regression targets.
  torch::Tensor expected;
  torch::Tensor weights;
  /// The indices of the rows.
  torch::Tensor rows;

  static ValidationOutputs concatenate(const std::vector<ValidationOutputs>& parts);

  /// For each scale: the mean log loss of the outputs as logits, or half the logarithm of the mean
  /// squared error.
  [[nodiscard]] torch::Tensor compute_losses() const;
  /// The same rows with other outputs.
  [[nodiscard]] ValidationOutputs with_outputs(torch::Tensor other) const {
    return {std::move(other), expected, weights, rows};
  }
};

/// A sample of a fold's test rows as queries, and one of its training rows as their cases.
class ValidationSet {
 public:
  ValidationSet(CaseBase rows, const Fold& fold, int64_t max_query_count, int64_t max_case_count);

  [[nodiscard]] ValidationOutputs predict(Similarity& similarity, const torch::Tensor& adaptation,
                                          const std::vector<double>& scales) const;

 private:
  CaseBase rows_;
  CaseBase::Sample queries_;
  CaseBase::Sample cases_;
};

}  // namespace ccosil::detail
