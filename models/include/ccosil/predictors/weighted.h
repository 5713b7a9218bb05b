#pragma once

#include <ccosil/predictors/classifier.h>

namespace ccosil {

/// Every case votes, with its weight in `neighbour_shares`. A regression prediction is the mean
/// under those weights.
class Weighted : public Classifier {
 public:
  static ClassifierPtr create(SimilarityPtr similarity, CaseBase cases,
                              const ClassifierOptions& options);

  Weighted(SimilarityPtr similarity, CaseBase cases)
      : Classifier(std::move(similarity), std::move(cases), {ClassifierKind::weighted}) {}

 private:
  [[nodiscard]] BatchPrediction predict_batch(const Batch& batch) const override;
  [[nodiscard]] torch::Tensor compute_support(const Batch& batch, const BatchPrediction& prediction,
                                              const torch::Tensor& runner_up_codes) const override;
};

}  // namespace ccosil
