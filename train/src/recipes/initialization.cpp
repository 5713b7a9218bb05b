#include "initialization.h"

#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/similarity/whitening.h>

#include "whitened_embedding.h"

namespace ccosil::detail {
namespace {

/// By how much to scale rows so that another distance between them is as large as the Euclidean.
double compute_scale_to_euclidean(const torch::Tensor& rows, const FitOptions& options) {
  const Distance distance = options.distance.value_or(Distance::euclidean);
  if (distance == Distance::euclidean || distance == Distance::canberra ||
      distance == Distance::cosine)
    return 1;
  const auto ratio =
      (distance_matrix(rows, rows).sum() / distance_matrix(rows, rows, distance, options.p).sum())
          .item<double>();
  return std::isfinite(ratio) && ratio > 0 ? ratio : 1;
}

/// `W` and `P`, whose product is the starting `L`.
std::pair<torch::Tensor, torch::Tensor> compute_initial_factors(const Recipe& recipe,
                                                                const FitOptions& options,
                                                                const CaseBase& cases,
                                                                const torch::Tensor& given) {
  const auto& x = cases.features();
  const int64_t features = x.size(1);
  const bool whitened = recipe.start == Initialization::whitened;
  const auto identity = torch::eye(features, x.options());
  if (given.defined()) return {identity, given.to(x.options())};
  const int64_t rank = options.rank == 0 ? features : options.rank;
  auto whitening = whitened ? compute_within_class_whitening(cases, recipe.shrinkage) : identity;
  if (get_embedding_structure(options) == EmbeddingStructure::diagonal)
    whitening = whitening.diagonal().diag();
  const auto directions =
      rank == features ? identity : compute_leading_directions(cases, whitening, rank);
  // Same-class samples are then about √2 apart, where a Gaussian still discriminates between them.
  if (whitened)
    whitening = whitening * (compute_scale_to_euclidean(
                                 x.slice(0, 0, 256).mm(whitening).mm(directions), options) /
                             std::sqrt(rank));
  return {whitening, directions};
}

SimilarityPtr create_custom_similarity(const FitOptions& options, const CaseBase& cases) {
  SimilarityPtr similarity = options.similarity(cases.features().size(1));
  require(similarity != nullptr, "the similarity factory returned a null pointer");
  similarity->to(cases.features().device());
  // Module::to would turn integer buffers into floats too.
  for (const auto& tensor : get_state_tensors(*similarity)) {
    if (tensor.is_floating_point()) tensor.set_data(tensor.to(options.precision));
  }
  return similarity;
}

}  // namespace

MetricOptions make_metric_options(const Recipe& recipe, const FitOptions& options) {
  // A cosine distance is at most 2, so it needs a scale to tell neighbours from other cases.
  constexpr double kCosineScale = 10;
  const bool is_scaled = options.distance == Distance::cosine && recipe.profile != Profile::squared;
  return {options.distance.value_or(Distance::euclidean), options.p, recipe.profile,
          is_scaled ? kCosineScale : 1};
}

SimilarityPtr create_initial_similarity(const Recipe& recipe, const FitOptions& options,
                                        const CaseBase& cases, const torch::Tensor& start_factor) {
  if (options.similarity) return create_custom_similarity(options, cases);
  const MetricOptions metric = make_metric_options(recipe, options);
  const EmbeddingEntry& entry = get_embedding_registry().get(options.embedding.str());
  const bool has_rank = entry.structure == EmbeddingStructure::linear ||
                        entry.structure == EmbeddingStructure::nonlinear;
  require(has_rank || (options.rank == 0 && !start_factor.defined()),
          "a rank or a starting L needs a linear or mlp embedding, not {}", entry.name);
  const auto& features = cases.features();
  if (entry.structure == EmbeddingStructure::fixed)
    return std::make_shared<Metric>(
        entry.create({torch::eye(features.size(1), features.options()), options.seed}), metric);
  const at::NoTF32Guard full_precision;
  // If the rows span fewer dimensions than the features, those bound the cost.
  const bool is_wide = recipe.start == Initialization::whitened && has_rank &&
                       !start_factor.defined() && options.rank <= cases.size() &&
                       features.size(1) > std::max(cases.size(), kMaxNarrowFeatureCount);
  const auto basis = is_wide ? compute_principal_axes(features, cases.size()) : torch::Tensor();
  auto [whitening, directions] = compute_initial_factors(
      recipe, options, is_wide ? cases.with_features(features.mm(basis)) : cases, start_factor);
  if (is_wide) whitening = basis.mm(whitening);
  if (entry.structure == EmbeddingStructure::nonlinear)
    return std::make_shared<Metric>(
        entry.create({whitening.mm(directions), options.seed,
                      cases.select(cases.sample_stratified_indices(4096)).features()}),
        metric);
  if (recipe.start == Initialization::identity && !recipe.weights)
    return std::make_shared<Metric>(std::make_shared<LinearEmbedding>(directions), metric);
  return std::make_shared<Metric>(std::make_shared<WhitenedLinearEmbedding>(
                                      whitening, directions, recipe.weights, recipe.mixing),
                                  metric);
}

SimilarityPtr finalize_similarity(const SimilarityPtr& trained, const FitOptions& options) {
  if (options.similarity) return trained;
  const EmbeddingEntry& entry = get_embedding_registry().get(options.embedding.str());
  if (entry.structure == EmbeddingStructure::fixed ||
      entry.structure == EmbeddingStructure::nonlinear)
    return trained;
  const auto& metric = dynamic_cast<const Metric&>(*trained);
  return make_metric(entry.create({metric.factor(), options.seed}), metric.options());
}

}  // namespace ccosil::detail
