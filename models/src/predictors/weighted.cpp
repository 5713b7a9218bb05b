#include <ccosil/energy/energy.h>
#include <ccosil/energy/soft_neighbours.h>
#include <ccosil/predictors/weighted.h>

#include "excluded_indices.h"
#include "signed_votes.h"

namespace ccosil {

ClassifierPtr Weighted::create(SimilarityPtr similarity, CaseBase cases,
                               const ClassifierOptions& /*options*/) {
  return std::make_shared<Weighted>(std::move(similarity), std::move(cases));
}

Classifier::BatchPrediction Weighted::predict_batch(const Batch& batch) const {
  if (batch.cases.is_regression())
    return {.targets = neighbour_means(*similarity(), batch.queries, batch.cases, batch.options)};
  const auto votes = neighbour_shares(*similarity(), batch.queries, batch.cases, batch.options);
  return {argmin_energy(-votes), votes};
}

torch::Tensor Weighted::compute_support(const Batch& batch, const BatchPrediction& prediction,
                                        const torch::Tensor& /*runner_up_codes*/) const {
  const auto logs = similarity()
                        ->compute_ranking_scores(batch.queries, batch.cases.features())
                        .to(torch::kDouble, false, /*copy=*/true);
  detail::add_at_excluded(logs, batch.options.left_out, -std::numeric_limits<double>::infinity());
  return detail::compute_signed_votes(logs.softmax(1), batch.cases, prediction.codes);
}

}  // namespace ccosil
