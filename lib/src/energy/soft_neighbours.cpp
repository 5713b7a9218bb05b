#include <ccosil/core/error.h>
#include <ccosil/energy/soft_neighbours.h>

#include "core/ops.h"
#include "row_terms.h"

namespace ccosil {
namespace {

/// The nearest case has the weight 1, so this only keeps a query that excludes every case finite.
constexpr double kMinWeight = 0.5;

/// `sum` maps the queries' weights, of which the largest in each row is 1, to a few sums.
torch::Tensor compute_weighted_sums(Similarity& similarity, const torch::Tensor& queries,
                                    const CaseBase& cases, const QueryOptions& options,
                                    const std::function<torch::Tensor(const torch::Tensor&)>& sum) {
  const auto term = [sum, log_cutoff = options.log_similarity_cutoff](
                        Similarity& s, const auto& a, const auto& b,
                        const kernels::Columns& columns) {
    return sum(detail::relative_exp(detail::compute_ranking_scores(s, a, b), columns.left_out,
                                    log_cutoff))
        .to(torch::kDouble);
  };
  auto sums = detail::compute_row_terms(
      similarity, detail::prepare_operands(similarity, queries, cases.features(), options), cases,
      term);
  if (options.check) detail::check_finite_similarities(sums);
  return sums;
}

}  // namespace

torch::Tensor neighbour_shares(Similarity& similarity, const torch::Tensor& queries,
                               const CaseBase& cases, const QueryOptions& options) {
  const auto by_class = [cases](const torch::Tensor& weights) {
    return detail::sum_by_class(weights, cases.codes(), cases.class_count());
  };
  const auto class_weights = compute_weighted_sums(similarity, queries, cases, options, by_class);
  return class_weights / class_weights.sum(1, /*keepdim=*/true).clamp_min(kMinWeight);
}

torch::Tensor neighbour_means(Similarity& similarity, const torch::Tensor& queries,
                              const CaseBase& cases, const QueryOptions& options) {
  const auto& outcomes = cases.outcomes();
  require(outcomes.defined(),
          "neighbour_means requires regression targets; see CaseBase::from_regression_targets");
  // Centred and scaled to preserve precision in float32.
  const auto centre = std::get<0>(cases.candidates().median(0));
  const auto unit = (cases.candidates() - centre).abs().max().clamp_min(1e-300);
  const auto columns = torch::stack({(outcomes - centre) / unit, torch::ones_like(outcomes)}, 1);
  const auto by_column = [columns](const torch::Tensor& weights) {
    return detail::multiply_rows(weights, columns, /*is_exact=*/false);
  };
  const auto sums = compute_weighted_sums(similarity, queries, cases, options, by_column).unbind(1);
  return centre + unit * (sums[0] / sums[1].clamp_min(kMinWeight));
}

}  // namespace ccosil
