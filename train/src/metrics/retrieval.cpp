#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/metrics/retrieval.h>
#include <ccosil/metrics/scores.h>

namespace ccosil {

RetrievalScores score_retrieval(const Model& model, const Table& table, const Labels& labels,
                                std::optional<int64_t> k) {
  detail::check_finite_vector(labels.values(), table.row_count(), "the labels");
  require(table.row_count() > 0, "there are no rows to score");
  const CaseBase& cases = model.classifier().cases();
  require(!model.class_names().empty() && !labels.is_regression(),
          "`retrieval` needs a model whose cases have classes");
  RetrievalScores scores{.k = model.resolve_neighbour_count(k)};
  const auto codes =
      match_model_classes(model, labels).take(unique_with_inverse(labels.values()).second);
  const auto sizes = torch::constant_pad_nd(cases.class_sizes().cpu(), {0, 1})
                         .take(codes.clamp_max(cases.class_count()));
  const int64_t block_rows =
      1 + ((int64_t{1} << 22) / std::max(scores.k, sizes.max().item<int64_t>()));
  for (int64_t first = 0; first < table.row_count(); first += block_rows) {
    const int64_t last = std::min(first + block_rows, table.row_count());
    const auto block_sizes = sizes.slice(0, first, last);
    const int64_t depth = std::max(scores.k, block_sizes.max().item<int64_t>());
    const auto outcomes = model.search(table.slice(first, last), depth).outcomes;
    const auto hits = cases.encode(outcomes.flatten()).cpu().view(outcomes.sizes()) ==
                      codes.slice(0, first, last).unsqueeze(1);
    const auto ranks = torch::arange(1, depth + 1, torch::kDouble);
    const auto precisions = hits.cumsum(1) / ranks * (hits & (ranks <= block_sizes.unsqueeze(1)));
    scores.precision_at_1 += hits.select(1, 0).sum().item<double>();
    scores.recall_at_k += hits.slice(1, 0, scores.k).any(1).sum().item<double>();
    scores.map_at_r += (precisions.sum(1) / block_sizes.clamp_min(1)).sum().item<double>();
  }
  for (double* score : {&scores.precision_at_1, &scores.recall_at_k, &scores.map_at_r})
    *score /= static_cast<double>(table.row_count());
  return scores;
}

}  // namespace ccosil
