#include <ccosil/detail/checks.h>
#include <ccosil/energy/energy.h>
#include <ccosil/predictors/calibrated.h>

namespace ccosil {

ClassifierPtr Calibrated::create(SimilarityPtr similarity, CaseBase cases,
                                 const ClassifierOptions& /*options*/) {
  return std::make_shared<Calibrated>(std::move(similarity), std::move(cases));
}

ClassifierPtr Calibrated::load_state(SimilarityPtr similarity, CaseBase cases,
                                     const ClassifierOptions& /*options*/, const State& state) {
  return std::make_shared<Calibrated>(
      std::move(similarity), std::move(cases),
      Calibration{state.get<double>("scale"), state.get<torch::Tensor>("bias")});
}

void Calibrated::save_state(State& state) const {
  const auto [scale, bias] = calibration();
  state.set("scale", scale);
  state.set("bias", bias);
}

Calibrated::Calibrated(SimilarityPtr similarity, CaseBase cases,
                       const std::optional<Calibration>& calibration)
    : CcoatR(std::move(similarity), std::move(cases), ClassifierKind::calibrated) {
  const Calibration chosen = calibration ? *calibration : fit_calibration(/*with_bias=*/true);
  require(chosen.scale > 0 && std::isfinite(chosen.scale) && chosen.bias.defined() &&
              chosen.bias.sizes() == this->cases().classes().sizes() &&
              detail::all_finite(chosen.bias),
          "a calibration needs a scale above 0, and a finite bias for each class");
  set_calibration(chosen);
}

torch::Tensor Calibrated::compute_evidence(const Batch& batch) const {
  return compute_class_logits(*similarity(), batch.queries, batch.cases, batch.options);
}

Classifier::BatchPrediction Calibrated::predict_batch(const Batch& batch) const {
  const auto logits = get_fitted_calibration().logits(compute_evidence(batch));
  return {argmin_energy(-logits), logits};
}

torch::Tensor Calibrated::compute_adjustments(const Batch& /*batch*/,
                                              const BatchPrediction& prediction,
                                              const torch::Tensor& runner_up_codes,
                                              const torch::Tensor& support) const {
  const auto logs = compute_log_probabilities(prediction.scores)
                        .gather(1, torch::stack({prediction.codes, runner_up_codes}, 1));
  return logs.select(1, 0) - logs.select(1, 1) - support.sum(1);
}

torch::Tensor Calibrated::compute_probabilities(const torch::Tensor& scores) const {
  return scores.softmax(1);
}

}  // namespace ccosil
