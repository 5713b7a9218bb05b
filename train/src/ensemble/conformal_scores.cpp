#include "conformal_scores.h"

#include <ccosil/core/groups.h>
#include <ccosil/core/tensors.h>

namespace ccosil::detail {
namespace {

/// At most `max_count` positions in `validation`, drawn in proportion to the weights. A row that
/// validated several members counts once.
torch::Tensor sample_validation_rows(const ValidationOutputs& validation, int64_t max_count) {
  const int64_t count = std::min(max_count, sorted_unique(validation.rows).size(0));
  const auto order = stable_argsort(validation.rows);
  const auto cumulative = validation.weights.take(order).cumsum(0);
  const auto draws = (torch::arange(count, torch::kDouble) + 0.5) * (cumulative[-1] / count);
  return order.take(torch::searchsorted(cumulative, draws));
}

}  // namespace

ConformalScores compute_conformal_scores(const Ensemble& ensemble, const CaseBase& rows,
                                         const ValidationOutputs& validation) {
  // A regression's spreads take two passes over the cases.
  const auto sample = sample_validation_rows(validation, rows.is_regression() ? 1500 : 4096);
  const auto outputs = validation.outputs.squeeze(1).index_select(0, sample);
  const auto expected = validation.expected.take(sample);
  if (!rows.is_regression())
    return {
        std::get<0>((1 - outputs.softmax(1).gather(1, expected.unsqueeze(1)).squeeze(1)).sort())};
  const auto indices = validation.rows.take(sample).to(rows.features().device());
  const auto own_rows = GroupIndex(rows).left_out(indices);
  const auto spreads =
      ensemble
          .compute_spreads(rows.features().index_select(0, indices),
                           own_rows.masked_fill(own_rows >= ensemble.cases().size(), -1))
          .cpu();
  const auto [minimum, maximum] = ensemble.cases().outcomes().cpu().aminmax();
  const auto errors = (outputs.squeeze(1).clamp(minimum, maximum) - expected).abs();
  // A spread is noisy where few cases count, so it is shrunk towards a constant.
  const double offset =
      std::max((0.3 * errors.mean()).item<double>(), 1e-12 * (maximum - minimum).item<double>());
  return {std::get<0>((errors / (spreads + offset)).sort()), offset};
}

}  // namespace ccosil::detail
