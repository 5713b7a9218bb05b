#include <ccosil/core/groups.h>
#include <ccosil/energy/energy.h>
#include <ccosil/predictors/energy_classifier.h>

namespace ccosil {

torch::Tensor EnergyClassifier::energies(const torch::Tensor& queries,
                                         const torch::Tensor& left_out) const {
  const auto current = get_current_as<EnergyClassifier>();
  return current->map_batches(queries, left_out, [&](const Batch& batch) {
    return Tensors{current->compute_energies(batch)};
  })[0];
}

torch::Tensor EnergyClassifier::compute_evidence(const Batch& batch) const {
  return -compute_energies(batch).to(torch::kDouble);
}

Classifier::BatchPrediction EnergyClassifier::predict_batch(const Batch& batch) const {
  const auto evidence = compute_evidence(batch);
  return {argmin_energy(-evidence), evidence};
}

torch::Tensor EnergyClassifier::compute_probabilities(const torch::Tensor& scores) const {
  return get_fitted_calibration().logits(scores).softmax(1);
}

torch::Tensor EnergyClassifier::compute_explanation_energies(
    const Batch& batch, const BatchPrediction& /*prediction*/) const {
  return compute_energies(batch);
}

torch::Tensor EnergyClassifier::compute_support(const Batch& batch,
                                                const BatchPrediction& prediction,
                                                const torch::Tensor& runner_up_codes) const {
  const auto both =
      compute_case_contributions(batch, torch::stack({prediction.codes, runner_up_codes}, 1));
  return both.select(1, 1) - both.select(1, 0);
}

Calibration EnergyClassifier::fit_calibration(bool with_bias) const {
  const auto sample = cases()
                          .sample_stratified_indices(
                              Calibration::get_sample_size(cases().class_count(), cases().size()))
                          .to(case_order().device());
  const CaseBase queries = cases().select(sample);
  const auto evidence =
      map_batches(queries.features(), GroupIndex(cases()).left_out(sample),
                  [&](const Batch& batch) { return Tensors{compute_evidence(batch)}; });
  return Calibration::fit(evidence[0], queries.codes(),
                          with_bias ? cases().class_sizes() : torch::Tensor());
}

void EnergyClassifier::set_calibration(const Calibration& calibration) {
  std::ignore = calibration_.get([&] { return calibration; });
}

Calibration EnergyClassifier::calibration() const {
  return get_current_as<EnergyClassifier>()->get_fitted_calibration();
}

const Calibration& EnergyClassifier::get_fitted_calibration() const {
  return calibration_.get([&] { return fit_calibration(/*with_bias=*/false); });
}

}  // namespace ccosil
