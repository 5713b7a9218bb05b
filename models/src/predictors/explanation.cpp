// The part of a Classifier that attributes a prediction to cases.
#include <ccosil/core/error.h>
#include <ccosil/predictors/classifier.h>
#include <ccosil/search/neighbours.h>

namespace ccosil {

torch::Tensor Classifier::find_runner_up_codes(const BatchPrediction& prediction) {
  if (!prediction.codes.defined()) return prediction.codes;
  return prediction.scores.clamp_min(std::numeric_limits<double>::lowest())
      .scatter_(1, prediction.codes.unsqueeze(1), -INFINITY)
      .argmax(1);
}

torch::Tensor Classifier::support(const torch::Tensor& queries,
                                  const torch::Tensor& left_out) const {
  const auto current = get_current();
  const auto run = [&](const Batch& batch) {
    const BatchPrediction prediction = current->predict_batch(batch);
    const auto ordered =
        current->compute_support(batch, prediction, find_runner_up_codes(prediction));
    return Tensors{torch::empty_like(ordered).index_copy_(
        1, current->case_order_.to(ordered.device()), ordered)};
  };
  return current->map_batches(queries, left_out, run,
                              1 + (get_support_pair_limit() / cases_.size()))[0];
}

Classifier::SupportSummary Classifier::summarize_support(const Batch& batch,
                                                         const BatchPrediction& prediction,
                                                         const torch::Tensor& runner_up_codes,
                                                         int64_t count) const {
  const auto support = compute_support(batch, prediction, runner_up_codes);
  const auto supporting = select_top_k(support, count);
  const auto opposing = select_top_k(-support, count);
  return {torch::stack({supporting.first, opposing.first}),
          torch::stack({supporting.second, opposing.second}), support.sum(1), support.norm(1, 1),
          compute_adjustments(batch, prediction, runner_up_codes, support)};
}

Classifier::Tensors Classifier::explain_batch(const Batch& batch, int64_t count) const {
  const BatchPrediction prediction = predict_batch(batch);
  const auto runner_up_codes = find_runner_up_codes(prediction);
  const SupportSummary summary = summarize_support(batch, prediction, runner_up_codes, count);
  Tensors parts{decode_predictions(batch, prediction), {}, {}, {}, summary.total_support};
  if (!cases_.is_regression()) {
    parts[1] = batch.cases.classes().take(runner_up_codes);
    parts[2] = compute_explanation_energies(batch, prediction).to(torch::kDouble);
    parts[3] = compute_probabilities(prediction.scores);
  }
  for (const int64_t side : {0, 1}) {
    const auto [ids, outcomes] = get_ids_and_outcomes(summary.positions[side]);
    const auto is_padding = summary.magnitudes[side] <= 0;
    parts.append_range(
        std::array{ids.masked_fill_(is_padding, -1), outcomes,
                   (summary.magnitudes[side] * (side == 0 ? 1 : -1)).masked_fill_(is_padding, 0)});
  }
  parts.push_back(summary.adjustments);
  parts.push_back(summary.total_weight);
  return parts;
}

Explanation Classifier::explain(const torch::Tensor& queries, int64_t count,
                                const torch::Tensor& left_out) const {
  require(count >= 1, "an explanation lists at least 1 case, not {}", count);
  const auto current = get_current();
  count = std::min(count, cases_.size());
  const auto p = current->map_batches(
      queries.defined() ? queries.cpu() : queries, left_out,
      [&](const Batch& batch) { return current->explain_batch(batch, count); },
      current->get_explanation_batch_size(count));
  return {p[0], p[1], p[2], p[3], p[4], {p[5], p[6], p[7]}, {p[8], p[9], p[10]}, p[11], p[12]};
}

}  // namespace ccosil
