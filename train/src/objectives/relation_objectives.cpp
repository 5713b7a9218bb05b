#include <ccosil/core/error.h>
#include <ccosil/objectives/relation_objectives.h>

namespace ccosil {
namespace {

void check_relations(const Step& step) {
  require(step.positives.defined(),
          "the objectives contrastive, triplet and softmax need `pairs` or `triplets`");
}

double check_margin(double margin) {
  require(margin > 0 && std::isfinite(margin), "the margin must be above 0 and finite, not {}",
          margin);
  return margin;
}

/// Each row's entry at its index, or 0 for the index −1.
torch::Tensor select_entries(const torch::Tensor& values, const torch::Tensor& indices) {
  return values.gather(1, indices.clamp_min(0).unsqueeze(1)).squeeze(1).masked_fill(indices < 0, 0);
}

torch::Tensor compute_scores(Similarity& similarity, const Step& step) {
  check_relations(step);
  return similarity.compute_ranking_scores(similarity.embed(step.queries),
                                           similarity.embed(step.cases.features()));
}

}  // namespace

Contrastive::Contrastive(double margin) : margin_(check_margin(margin)) {}

torch::Tensor Contrastive::loss(Similarity& similarity, const Step& step) {
  check_relations(step);
  const auto distances =
      similarity.distance(similarity.embed(step.queries), similarity.embed(step.cases.features()));
  const auto gaps =
      (margin_ - select_entries(distances, step.negatives)).relu() * (step.negatives >= 0);
  return (select_entries(distances, step.positives).square() + gaps.square()).mean();
}

TripletMargin::TripletMargin(double margin) : margin_(check_margin(margin)) {}

torch::Tensor TripletMargin::loss(Similarity& similarity, const Step& step) {
  const auto scores = compute_scores(similarity, step);
  const auto violations =
      (margin_ + scores - select_entries(scores, step.positives).unsqueeze(1)).relu();
  const auto is_other =
      ~step.is_repeat &
      (torch::arange(scores.size(1), step.positives.options()) != step.positives.unsqueeze(1));
  const auto over_batch = (violations * is_other).sum(1) / is_other.sum(1).clamp_min(1);
  return (torch::where(step.negatives >= 0, select_entries(violations, step.negatives),
                       over_batch) *
          (step.positives >= 0))
      .mean();
}

torch::Tensor InBatchSoftmax::loss(Similarity& similarity, const Step& step) {
  // Bounds the loss of a negative that has all the probability.
  constexpr double kEpsilon = 1e-4;
  const auto logs =
      compute_scores(similarity, step).masked_fill(step.is_repeat, -INFINITY).log_softmax(1);
  const auto negative_probabilities =
      select_entries(logs, step.negatives).exp() * (step.negatives >= 0);
  return -(select_entries(logs, step.positives) +
           (-(1 - kEpsilon) * negative_probabilities).log1p())
              .mean();
}

}  // namespace ccosil
