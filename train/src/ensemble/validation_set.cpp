#include "validation_set.h"

#include <ccosil/core/tensors.h>
#include <ccosil/predictors/ensemble.h>

namespace ccosil::detail {
namespace {

/// Each row's weight, as float64 on the CPU.
torch::Tensor get_row_weights(const CaseBase& rows) {
  return rows.weights().defined() ? rows.weights().cpu()
                                  : torch::ones({rows.size()}, torch::kDouble);
}

}  // namespace

ValidationOutputs ValidationOutputs::concatenate(const std::vector<ValidationOutputs>& parts) {
  const auto join = [&](torch::Tensor ValidationOutputs::* field) {
    return torch::cat(parts | std::views::transform(field) | std::ranges::to<std::vector>());
  };
  return {join(&ValidationOutputs::outputs), join(&ValidationOutputs::expected),
          join(&ValidationOutputs::weights), join(&ValidationOutputs::rows)};
}

torch::Tensor ValidationOutputs::compute_losses() const {
  const auto fractions = weights / weights.sum();
  if (expected.is_floating_point())
    return fractions.matmul((outputs.squeeze(2) - expected.unsqueeze(1)).square()).log() / 2;
  const auto logs =
      outputs.log_softmax(2).gather(2, expected.view({-1, 1, 1}).expand({-1, outputs.size(1), 1}));
  // A row whose class has no case is uninformative.
  return -fractions.matmul(logs.squeeze(2).nan_to_num(0, 0, 0));
}

ValidationSet::ValidationSet(CaseBase rows, const Fold& fold, int64_t max_query_count,
                             int64_t max_case_count)
    : rows_(std::move(rows)),
      queries_(rows_.sample_with_rare_classes(max_query_count, fold.test)),
      cases_(rows_.sample_with_rare_classes(max_case_count, fold.train)) {}

ValidationOutputs ValidationSet::predict(Similarity& similarity, const torch::Tensor& adaptation,
                                         const std::vector<double>& scales) const {
  const torch::NoGradGuard no_grad;
  similarity.eval();
  const auto embed_sample = [&](const CaseBase::Sample& sample) {
    return embed_cases(similarity, rows_, sample.indices).multiply_weights(sample.factors);
  };
  const CaseBase queries = embed_sample(queries_);
  return {
      compute_member_outputs(queries.features(), embed_sample(cases_), scales, adaptation).cpu(),
      (queries.is_regression() ? queries.outcomes() : queries.codes()).cpu(),
      get_row_weights(queries), queries_.indices};
}

}  // namespace ccosil::detail
