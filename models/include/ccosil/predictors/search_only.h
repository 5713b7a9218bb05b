#pragma once

#include <ccosil/predictors/indexed_classifier.h>

namespace ccosil {

/// The predictor of a model without labels. It searches, and throws on any prediction.
class SearchOnly : public IndexedClassifier {
 public:
  static constexpr const char* kName = "none";
  static ClassifierPtr create(SimilarityPtr similarity, CaseBase cases,
                              const ClassifierOptions& options);
  static ClassifierPtr load_state(SimilarityPtr similarity, CaseBase cases,
                                  const ClassifierOptions& options, const State& state);

  /// `embedded` is as in `Classifier`'s constructor.
  SearchOnly(SimilarityPtr similarity, CaseBase cases, const torch::Tensor& embedded = {});

  [[noreturn]] static void reject_prediction();

  [[nodiscard]] ClassifierPtr with_cases(const CaseBase& cases,
                                         const CaseMapping& mapping) const override;
  [[nodiscard]] std::shared_ptr<IndexedClassifier> clone() const override {
    return std::make_shared<SearchOnly>(*this);
  }

 private:
  [[nodiscard]] BatchPrediction predict_batch(const Batch& /*batch*/) const override {
    reject_prediction();
  }
  [[nodiscard]] torch::Tensor compute_support(
      const Batch& /*batch*/, const BatchPrediction& /*prediction*/,
      const torch::Tensor& /*runner_up_codes*/) const override {
    reject_prediction();
  }
};

}  // namespace ccosil
