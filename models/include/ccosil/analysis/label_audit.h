#pragma once

#include <ccosil/model.h>

namespace ccosil {

/// The label audit of a model's cases. The tensors are on the CPU, with a value for each case, by
/// descending `label_error_scores`.
struct Judgement {
  /// `violated_share` under the Euclidean distance of the preprocessed features, and under the
  /// model's similarity.
  double before;
  double after;
  /// As in `CaseBase::case_ids`.
  torch::Tensor rows;
  /// The case's label or regression target, and the prediction of the cases outside its group.
  torch::Tensor outcomes;
  torch::Tensor suggested;
  /// The probability that those cases assign to all other labels, after each class's is divided by
  /// its mean over that class's own cases. So a class that is rare, or overlaps another, is not
  /// suspect as a whole. For a regression, the absolute error of `suggested`.
  torch::Tensor label_error_scores;
  /// The fraction of its triplets that are violated, under the model's similarity.
  torch::Tensor violated;
  /// The probability of `suggested`. Undefined for a regression.
  torch::Tensor confidences{};
};

/// Predicts every case from all the others. Past 32,768 cases it uses the model's index or, without
/// a faster one, a stratified sample of that size and up to 32 more of each class.
Judgement judge(const Model& model);

}  // namespace ccosil
