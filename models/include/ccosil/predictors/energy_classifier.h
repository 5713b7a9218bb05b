#pragma once

#include <ccosil/detail/lazy.h>
#include <ccosil/predictors/calibration.h>
#include <ccosil/predictors/classifier.h>

namespace ccosil {

/// Predicts the class of minimum energy.
///
/// Its probabilities are a softmax of the energies. Their scale is fitted on first use, on a sample
/// of the cases with each one's own row and group excluded.
class EnergyClassifier : public Classifier {
 public:
  /// `[m, classes]`, in the order of `cases().classes()`.
  [[nodiscard]] torch::Tensor energies(const torch::Tensor& queries,
                                       const torch::Tensor& left_out = {}) const;

  /// The mapping from energies to probabilities.
  [[nodiscard]] Calibration calibration() const;

 protected:
  using Classifier::Classifier;

  [[nodiscard]] virtual torch::Tensor compute_energies(const Batch& batch) const = 0;
  /// As in case_contributions.h.
  [[nodiscard]] virtual torch::Tensor compute_case_contributions(
      const Batch& batch, const torch::Tensor& codes) const = 0;
  /// The input of the calibration: float64, and larger for a likelier class.
  [[nodiscard]] virtual torch::Tensor compute_evidence(const Batch& batch) const;
  [[nodiscard]] BatchPrediction predict_batch(const Batch& batch) const override;
  [[nodiscard]] torch::Tensor compute_probabilities(const torch::Tensor& scores) const override;
  [[nodiscard]] torch::Tensor compute_explanation_energies(
      const Batch& batch, const BatchPrediction& prediction) const override;
  [[nodiscard]] torch::Tensor compute_support(const Batch& batch, const BatchPrediction& prediction,
                                              const torch::Tensor& runner_up_codes) const override;

  [[nodiscard]] Calibration fit_calibration(bool with_bias) const;
  /// This object's own, whether or not the similarity has changed.
  [[nodiscard]] const Calibration& get_fitted_calibration() const;
  /// Before the first use only.
  void set_calibration(const Calibration& calibration);

 private:
  detail::Lazy<Calibration> calibration_;
};

}  // namespace ccosil
