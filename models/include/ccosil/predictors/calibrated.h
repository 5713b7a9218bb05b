#pragma once

#include <ccosil/predictors/coat.h>

namespace ccosil {

/// The most probable class under `compute_class_logits` with a fitted scale and a bias for each
/// class.
class Calibrated : public CcoatR {
 public:
  static constexpr PredictorTraits kTraits{.is_calibrated = true};
  static ClassifierPtr create(SimilarityPtr similarity, CaseBase cases,
                              const ClassifierOptions& options);
  static ClassifierPtr load_state(SimilarityPtr similarity, CaseBase cases,
                                  const ClassifierOptions& options, const State& state);

  /// Fits the calibration, unless one is given.
  Calibrated(SimilarityPtr similarity, CaseBase cases,
             const std::optional<Calibration>& calibration = {});

  void save_state(State& state) const override;

 private:
  [[nodiscard]] torch::Tensor compute_evidence(const Batch& batch) const override;
  [[nodiscard]] torch::Tensor compute_probabilities(const torch::Tensor& scores) const override;
  [[nodiscard]] torch::Tensor compute_log_probabilities(
      const torch::Tensor& scores) const override {
    return scores.clamp_min(scores.amax(1, /*keepdim=*/true) - 700);
  }
  [[nodiscard]] torch::Tensor compute_smooth_outputs(const Batch& batch,
                                                     const torch::Tensor& codes) const override {
    return get_fitted_calibration().scale * CcoatR::compute_smooth_outputs(batch, codes);
  }
  /// The log odds are not linear in these energies, so this is all that their difference omits.
  [[nodiscard]] torch::Tensor compute_adjustments(const Batch& batch,
                                                  const BatchPrediction& prediction,
                                                  const torch::Tensor& runner_up_codes,
                                                  const torch::Tensor& support) const override;
  [[nodiscard]] BatchPrediction predict_batch(const Batch& batch) const override;
};

}  // namespace ccosil
