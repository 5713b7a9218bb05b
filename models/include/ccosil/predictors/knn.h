#pragma once

#include <ccosil/predictors/classifier.h>

namespace ccosil {

/// The vote of the `k` most similar cases and, with `includes_ties`, of those as similar as the
/// k-th. Otherwise equally similar cases are ordered by class, then by row. A tied vote resolves to
/// the tied class with the nearest case. The probabilities are the vote fractions, and a regression
/// prediction is the mean under the same weights.
class Knn : public Classifier {
 public:
  static constexpr PredictorTraits kTraits{.is_local = true, .uses_knn_options = true};
  static ClassifierPtr create(SimilarityPtr similarity, CaseBase cases,
                              const ClassifierOptions& options);

  /// Throws unless `k` is from 1 to the number of cases.
  Knn(SimilarityPtr similarity, CaseBase cases, const KnnOptions& options = {});

  /// The nearest rows of `cases()` for each query: `[m, k]`, most similar first.
  [[nodiscard]] torch::Tensor neighbours(const torch::Tensor& queries,
                                         const torch::Tensor& left_out = {}) const;

 private:
  [[nodiscard]] BatchPrediction predict_batch(const Batch& batch) const override;
  [[nodiscard]] torch::Tensor compute_support(const Batch& batch, const BatchPrediction& prediction,
                                              const torch::Tensor& runner_up_codes) const override;
  /// Takes a selection of queries, their voters as indices into the cases, most similar first, and
  /// each voter's fraction of the vote, which may be 0.
  using VoteVisitor =
      std::function<void(const torch::Tensor&, const torch::Tensor&, const torch::Tensor&)>;

  /// Calls `visit` on all the queries, and then again on those that have further, tied voters.
  void for_each_vote(const Batch& batch, const VoteVisitor& visit) const;
  void visit_tied_votes(const Batch& batch, const torch::Tensor& queries,
                        const VoteVisitor& visit) const;
  /// `is_voter` selects among `indices`.
  [[nodiscard]] torch::Tensor compute_vote_weights(const torch::Tensor& queries, const Batch& batch,
                                                   const torch::Tensor& indices,
                                                   const torch::Tensor& is_voter) const;
};

}  // namespace ccosil
