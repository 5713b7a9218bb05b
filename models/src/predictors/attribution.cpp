// The part of a Classifier that attributes a prediction to features.
#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/energy/energy.h>
#include <ccosil/energy/soft_neighbours.h>
#include <ccosil/predictors/classifier.h>
#include <torch/csrc/autograd/autograd.h>

namespace ccosil {
namespace {

/// The midpoints of this many equal steps approximate the integral.
constexpr int64_t kPathStepCount = 5;
/// The gradients are estimated on at most this many cases.
constexpr int64_t kMaxGradientCases = 2048;
constexpr int64_t kMaxBackgroundRows = 256;
constexpr int64_t kAttributionBlockRows = 512;

}  // namespace

torch::Tensor Classifier::compute_smooth_outputs(const Batch& batch,
                                                 const torch::Tensor& codes) const {
  if (batch.cases.is_regression())
    return neighbour_means(*similarity_, batch.queries, batch.cases, batch.options);
  const auto logits = compute_class_logits(*similarity_, batch.queries, batch.cases, batch.options)
                          .gather(1, codes);
  return (logits.select(1, 0) - logits.select(1, 1)).nan_to_num(0, 0, 0);
}

torch::Tensor Classifier::compute_log_probabilities(const torch::Tensor& scores) const {
  // A vote may be unanimous.
  constexpr double kMinProbability = 1e-6;
  return compute_probabilities(scores).clamp_min(kMinProbability).log();
}

Classifier::Tensors Classifier::attribute_block(const torch::Tensor& rows,
                                                const torch::Tensor& background,
                                                const CaseBase& sample) const {
  const auto predict_embedded = [&](const torch::Tensor& embedded) {
    return predict_batch({embedded, embedded_cases_, {.embedded = true}});
  };
  const BatchPrediction prediction = predict_embedded(similarity_->embed(rows));
  const auto codes = cases_.is_regression()
                         ? torch::Tensor()
                         : torch::stack({prediction.codes, find_runner_up_codes(prediction)}, 1);
  const auto select_outputs = [&](const BatchPrediction& result) {
    if (cases_.is_regression())
      return decode_predictions({{}, embedded_cases_, {}}, result)
          .to(torch::kDouble)
          .expand({rows.size(0)});
    const auto logs =
        compute_log_probabilities(result.scores).expand({rows.size(0), -1}).gather(1, codes);
    return logs.select(1, 0) - logs.select(1, 1);
  };
  const auto first_row = background.slice(0, 0, 1);
  const auto outputs = select_outputs(prediction);
  const auto baselines = select_outputs(predict_embedded(
      similarity_->embed_partially(first_row, background, torch::zeros_like(first_row))));

  auto estimates = torch::zeros_like(rows, torch::kDouble);
  for (int64_t step = 0; step < kPathStepCount; ++step) {
    const torch::AutoGradMode record(true);
    const auto fractions =
        torch::full_like(rows, (static_cast<double>(step) + 0.5) / kPathStepCount).requires_grad_();
    const auto smooth =
        compute_smooth_outputs({similarity_->embed_partially(rows, background, fractions),
                                sample,
                                {.embedded = true, .check = false}},
                               codes);
    const auto gradient = smooth.requires_grad()
                              ? torch::autograd::grad({smooth.sum()}, {fractions}, {}, {},
                                                      /*create_graph=*/false, /*allow_unused=*/true)
                                    .front()
                              : torch::Tensor();
    if (!gradient.defined()) return {baselines, outputs, gradient};
    estimates.add_(gradient.nan_to_num(0, 0, 0), 1.0 / kPathStepCount);
  }
  // The error of the estimate is spread in proportion to its terms, so that the sum is exact.
  auto magnitudes = estimates.abs();
  magnitudes += (magnitudes.sum(1, /*keepdim=*/true) == 0);
  const auto errors = (outputs - baselines - estimates.sum(1)) / magnitudes.sum(1);
  return {baselines, outputs, estimates + magnitudes * errors.unsqueeze(1)};
}

Attribution Classifier::attribute(const torch::Tensor& queries) const {
  const c10::InferenceMode normal_tensors(false);
  const torch::NoGradGuard no_grad;
  const auto current = get_current();
  const auto& features = cases_.features();
  detail::check_float_matrix(queries, features.size(1), "the queries");
  detail::check_finite(queries, "queries");
  const torch::Device device = current->embedded_cases_.features().device();
  const auto background =
      cases_.select(cases_.sample_stratified_indices(kMaxBackgroundRows)).features().to(device);
  const auto [indices, factors] =
      current->embedded_cases_.sample_with_rare_classes(kMaxGradientCases);
  const CaseBase sample =
      current->embedded_cases_.select(indices).multiply_weights(factors).detach();
  std::array<Tensors, 3> parts;
  for (const auto& block : queries.split(kAttributionBlockRows)) {
    const auto rows = block.to(device, features.scalar_type(), false, /*copy=*/true);
    for (auto [part, result] :
         std::views::zip(parts, current->attribute_block(rows, background, sample)))
      if (result.defined()) part.push_back(result.cpu());
  }
  return {torch::cat(parts[0]), torch::cat(parts[1]),
          parts[2].empty() ? torch::Tensor() : torch::cat(parts[2])};
}

}  // namespace ccosil
