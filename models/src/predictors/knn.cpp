#include <ccosil/core/error.h>
#include <ccosil/energy/energy.h>
#include <ccosil/predictors/knn.h>
#include <ccosil/search/neighbours.h>

#include "excluded_indices.h"
#include "signed_votes.h"

namespace ccosil {

ClassifierPtr Knn::create(SimilarityPtr similarity, CaseBase cases,
                          const ClassifierOptions& options) {
  return std::make_shared<Knn>(std::move(similarity), std::move(cases), options.knn);
}

Knn::Knn(SimilarityPtr similarity, CaseBase cases, const KnnOptions& options)
    : Classifier(std::move(similarity), std::move(cases), {ClassifierKind::knn, options}) {
  const int64_t count = this->cases().size();
  require(options.k >= 1 && options.k <= count, "k must be between 1 and the {} cases, not {}",
          count, options.k);
}

torch::Tensor Knn::neighbours(const torch::Tensor& queries, const torch::Tensor& left_out) const {
  const auto current = get_current_as<Knn>();
  return current->map_batches(queries, left_out, [&](const Batch& batch) {
    return Tensors{case_order().take(
        current->search_exactly(batch, options().knn.k).to(case_order().device()))};
  })[0];
}

torch::Tensor Knn::compute_vote_weights(const torch::Tensor& queries, const Batch& batch,
                                        const torch::Tensor& indices,
                                        const torch::Tensor& is_voter) const {
  auto votes = is_voter.to(torch::kDouble);
  if (options().knn.votes == KnnWeighting::inverse_distance) {
    const auto distances = compute_paired_values(queries, batch.cases.features(), indices,
                                                 [&](const auto& a, const auto& b) {
                                                   return similarity()->distance(a, b);
                                                 })
                               .to(torch::kDouble)
                               .masked_fill_(~is_voter, INFINITY);
    // Relative to the nearest, so that an exact match gives every other neighbour the weight 0.
    votes = (distances.amin(1, /*keepdim=*/true) / distances).masked_fill_(distances == 0, 1);
  }
  return votes / votes.sum(1, /*keepdim=*/true);
}

void Knn::for_each_vote(const Batch& batch, const VoteVisitor& visit) const {
  const int64_t k = options().knn.k;
  const auto& left_out = batch.options.left_out;
  const int64_t excluded_count = !left_out.defined()   ? 0
                                 : left_out.dim() == 1 ? 1
                                                       : left_out.size(1);
  const bool may_tie = options().knn.includes_ties && k + excluded_count < batch.cases.size();
  const auto candidates = search_exactly(batch, may_tie ? k + 1 : k);
  const auto indices = candidates.slice(1, 0, k);
  visit(
      torch::arange(indices.size(0), indices.options()), indices,
      compute_vote_weights(batch.queries, batch, indices, torch::ones_like(indices, torch::kBool)));
  if (!may_tie || indices.size(0) == 0) return;
  const auto scores = compute_paired_values(
      batch.queries, batch.cases.features(), candidates.slice(1, k - 1),
      [&](const auto& a, const auto& b) { return similarity()->compute_ranking_scores(a, b); });
  const auto tied = (scores.select(1, 0) == scores.select(1, 1)).nonzero().squeeze(1);
  if (tied.numel() == 0) return;
  for (const auto& queries : tied.split(1 + (get_support_pair_limit() / batch.cases.size())))
    visit_tied_votes(batch, queries, visit);
}

void Knn::visit_tied_votes(const Batch& batch, const torch::Tensor& queries,
                           const VoteVisitor& visit) const {
  const int64_t k = options().knn.k;
  const auto rows = batch.queries.index_select(0, queries);
  const auto scores = similarity()
                          ->compute_ranking_scores(rows, batch.cases.features())
                          .to(torch::kDouble, false, /*copy=*/true);
  if (const auto& left_out = batch.options.left_out; left_out.defined())
    detail::add_at_excluded(scores, left_out.to(queries.device()).index_select(0, queries),
                            -std::numeric_limits<double>::infinity());
  const auto threshold = select_top_k(scores, k).first.slice(1, k - 1);
  const auto [best, indices] =
      select_top_k(scores, (scores >= threshold).sum(1).max().item<int64_t>());
  visit(queries, indices, compute_vote_weights(rows, batch, indices, best >= threshold));
}

Classifier::BatchPrediction Knn::predict_batch(const Batch& batch) const {
  const CaseBase& stored = batch.cases;
  const int64_t query_count = batch.queries.size(0);
  if (stored.is_regression()) {
    const auto targets = stored.outcomes().new_empty({query_count});
    for_each_vote(batch, [&](const auto& queries, const auto& indices, const auto& votes) {
      targets.index_copy_(0, queries, (votes * stored.outcomes().take(indices)).sum(1));
    });
    return {.targets = targets};
  }
  BatchPrediction result{
      stored.codes().new_empty({query_count}),
      batch.queries.new_empty({query_count, stored.class_count()}, torch::kDouble)};
  for_each_vote(batch, [&](const torch::Tensor& queries, const torch::Tensor& indices,
                           const torch::Tensor& votes) {
    const auto codes = stored.codes().take(indices);
    const auto class_votes =
        votes.new_zeros({indices.size(0), stored.class_count()}).scatter_add_(1, codes, votes);
    const auto first_winner = argmin_energy(class_votes.gather(1, codes).neg_());
    result.codes.index_copy_(0, queries, codes.gather(1, first_winner.unsqueeze(1)).squeeze(1));
    result.scores.index_copy_(0, queries, class_votes);
  });
  return result;
}

torch::Tensor Knn::compute_support(const Batch& batch, const BatchPrediction& prediction,
                                   const torch::Tensor& /*runner_up_codes*/) const {
  const auto weights =
      batch.queries.new_zeros({batch.queries.size(0), batch.cases.size()}, torch::kDouble);
  for_each_vote(batch, [&](const torch::Tensor& queries, const torch::Tensor& indices,
                           const torch::Tensor& votes) {
    weights.index_put_({queries.unsqueeze(1), indices}, votes);
  });
  return detail::compute_signed_votes(weights, batch.cases, prediction.codes);
}

}  // namespace ccosil
