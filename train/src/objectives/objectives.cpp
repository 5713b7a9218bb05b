#include <ccosil/core/error.h>
#include <ccosil/energy/energy.h>
#include <ccosil/energy/loss.h>
#include <ccosil/energy/precomputed.h>
#include <ccosil/energy/soft_neighbours.h>
#include <ccosil/objectives/objectives.h>
#include <ccosil/similarity/distance.h>

namespace ccosil {
namespace {

/// Adam uses one learning rate, and the head needs a higher one than the similarity.
constexpr double kHeadLearningRateScale = 2.5;

}  // namespace

Ccosil::Ccosil(const CcosilOptions& options) : options_(options) {
  if (options.loss == LossKind::log)
    head_ = register_parameter("head", torch::zeros({1}, torch::kDouble));
}

void Ccosil::prepare(const Similarity& similarity, const CaseBase& rows) {
  if (!head_.defined()) return;
  // Under an exponential the evidence already grows with a class's size.
  const auto prior = similarity.is_exponential() ? torch::zeros_like(rows.class_sizes())
                                                 : rows.class_sizes().clamp_min(1).log();
  head_.set_data(torch::constant_pad_nd(prior / kHeadLearningRateScale, {1, 0}).to(head_.device()));
}

torch::Tensor Ccosil::loss(Similarity& similarity, const Step& step) {
  const bool log = options_.loss == LossKind::log;
  torch::Tensor energies;
  if (options_.energy == EnergyKind::all) {
    energies = all_energy(similarity, step.queries, step.cases, step.options);
    if (options_.normalize) energies = energies / (step.cases.size() * step.cases.size());
  } else {
    QueryOptions cutoff_options = step.options;
    cutoff_options.log_similarity_cutoff = kTrainingLogCutoff;
    energies = log ? -compute_class_logits(similarity, step.queries, step.cases, cutoff_options)
                   : relative_energy(similarity, step.queries, step.cases, step.options);
  }
  if (log) {
    const auto head =
        (head_ * kHeadLearningRateScale).split_with_sizes({1, step.cases.class_count()});
    return log_loss(energies, step.codes, head[0].exp(), head[1]).mean();
  }
  return (options_.loss == LossKind::mce ? mce_loss(energies, step.codes)
                                         : hinge_loss(energies, step.codes, options_.margin))
      .mean();
}

torch::Tensor SoftNeighbours::loss(Similarity& similarity, const Step& step) {
  // Bounds the loss of a query that has no same-class case in the step.
  constexpr double kEpsilon = 1e-8;
  const auto probabilities = neighbour_shares(similarity, step.queries, step.cases, step.options);
  return -(probabilities.gather(1, step.codes.unsqueeze(1)) + kEpsilon).log().mean();
}

void SquaredError::prepare(const Similarity& /*similarity*/, const CaseBase& rows) {
  require(rows.is_regression(), "the squared error needs numeric outcomes, and these are classes");
  deviation_ = rows.outcomes().std().item<double>();
}

torch::Tensor SquaredError::loss(Similarity& similarity, const Step& step) {
  // Bounds the loss of a perfect fit.
  constexpr double kEpsilon = 1e-6;
  const auto errors =
      (neighbour_means(similarity, step.queries, step.cases, step.options) - step.outcomes) /
      deviation_;
  return (errors.square().mean() + kEpsilon).log() / 2;
}

torch::Tensor AllTriplets::loss(Similarity& similarity, const Step& step) {
  return all_triplets_loss(
      similarity.compute_ranking_scores(similarity.embed(step.queries),
                                        similarity.embed(step.cases.features())),
      step.codes, step.cases, margin_, step.options.left_out);
}

Lmnn::Lmnn(const LmnnOptions& options) : options_(options) {
  require(options.k >= 1 && options.push >= 0 && options.push <= 1,
          "LMNN needs k of at least 1, and push from 0 to 1");
}

torch::Tensor Lmnn::loss(Similarity& similarity, const Step& step) {
  const auto& cases = step.cases.features();
  const auto same_class = step.codes.unsqueeze(1) == step.cases.codes();
  auto negative_distances = torch::constant_pad_nd(
      minus_squared_distance(step.queries, cases).detach().masked_fill(~same_class, -INFINITY),
      {1, 0});
  // A row is never its own target. The extra first column absorbs the padding index −1.
  negative_distances.scatter_(1, step.own_rows.view({step.queries.size(0), -1}) + 1, -INFINITY);
  const auto [target_scores, targets] =
      negative_distances.slice(1, 1).topk(std::min(options_.k, step.cases.size()), 1);

  const auto values =
      similarity.compute_ranking_scores(similarity.embed(step.queries), similarity.embed(cases));
  const auto to_targets = values.gather(1, targets);
  const auto impostor_loss =
      ((values.masked_fill(same_class, -INFINITY) + 1).unsqueeze(1) - to_targets.unsqueeze(2))
          .relu()
          .sum(2);
  return (options_.push * impostor_loss - (1 - options_.push) * to_targets)
      .masked_fill(target_scores.isneginf(), 0)
      .sum(1)
      .mean();
}

}  // namespace ccosil
