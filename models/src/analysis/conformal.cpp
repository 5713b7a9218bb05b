#include <ccosil/analysis/conformal.h>
#include <ccosil/detail/checks.h>
#include <ccosil/predictors/ensemble.h>

#include <cmath>

namespace ccosil {
namespace {

std::shared_ptr<const Ensemble> get_validated_ensemble(const Model& model) {
  auto ensemble = std::dynamic_pointer_cast<const Ensemble>(model.classifier().get_current());
  require(
      ensemble != nullptr && ensemble->parameters().conformal.scores.defined(),
      "`interval` needs a model from the default training on labels, with the default predictor "
      "and all its cases");
  return ensemble;
}

double get_score_threshold(const Ensemble& ensemble, double level) {
  require(level > 0 && level < 1, "`interval` must be above 0 and below 1, not {}", level);
  const auto& scores = ensemble.parameters().conformal.scores;
  const auto count = static_cast<double>(scores.size(0));
  const double rank = std::ceil(((count + 1) * level) - 1e-9);
  require(rank <= count, "the model's {} validation rows allow an `interval` of at most {:.4f}",
          count, std::floor(1e4 * count / (count + 1)) / 1e4);
  return scores[std::max<int64_t>(0, std::llround(rank) - 1)].item<double>();
}

}  // namespace

Intervals predict_intervals(const Model& model, const Table& table, double level) {
  const auto ensemble = get_validated_ensemble(model);
  require(model.is_regression(), "an interval needs a regression; classes have predict_sets");
  const double threshold = get_score_threshold(*ensemble, level);
  const auto features = model.preprocessor().transform(table, model.precision());
  const auto predictions = ensemble->predict(features);
  const auto radii = threshold * (ensemble->compute_spreads(features) +
                                  ensemble->parameters().conformal.spread_offset);
  return {predictions - radii, predictions + radii};
}

torch::Tensor predict_sets(const Model& model, const torch::Tensor& probabilities, double level) {
  const auto ensemble = get_validated_ensemble(model);
  require(!model.is_regression(),
          "a prediction set needs classes; a regression has predict_intervals");
  detail::check_float_matrix(probabilities, model.cases().class_count(), "the probabilities");
  return (1 - probabilities <= get_score_threshold(*ensemble, level)) |
         (probabilities == probabilities.amax(1, /*keepdim=*/true));
}

}  // namespace ccosil
