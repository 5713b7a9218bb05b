#include "fit_relations.h"

#include <ccosil/core/tensors.h>

#include "recipes/cosine_embedding.h"
#include "recipes/initialization.h"

namespace ccosil::detail {
namespace {

/// Both rows of some similar pairs, with a class for each pair. The covariance within those classes
/// is what a metric should shrink.
CaseBase make_pair_classes(const CaseBase& rows, const Relations& relations, uint64_t seed) {
  constexpr int64_t kMaxPairCount = 4096;
  const auto pairs =
      relations.select(relations.indices().select(1, 1) >= 0).indices().slice(1, 0, 2);
  const auto sample = pairs.index_select(
      0, random_permutation(pairs.size(0), create_generator(seed)).slice(0, 0, kMaxPairCount));
  return {rows.select(sample.flatten()).features(), torch::arange(sample.numel()).floor_divide(2)};
}

TrainerOptions make_relation_schedule(const Relations& relations, double learning_rate,
                                      double penalty, const FitOptions& options) {
  constexpr int64_t kEpochCount = 10;
  const double step_count = std::clamp(1.5 * std::sqrt(relations.size()), 100.0, 2000.0);
  return {.epochs = options.epochs.value_or(kEpochCount),
          .steps_per_epoch = options.epochs ? 0 : std::lround(step_count / kEpochCount),
          .batch_size = options.batch_size.value_or(384),
          .learning_rate = options.learning_rate.value_or(learning_rate),
          .decay = true,
          .weight_decay = 0.01,
          .penalty = options.penalty.value_or(penalty),
          .patience = options.patience,
          .seed = options.seed};
}

}  // namespace

FittedSimilarity fit_relations(const CaseBase& rows, const std::optional<Relations>& relations,
                               const Preprocessor& preprocessor, FitOptions options,
                               Deadline deadline) {
  require(!options.validation && options.time_column.empty() && !rows.weights().defined() &&
              !options.run_hook && !options.start_factor.defined(),
          "`validation`, `time`, `weight`, `class_weight`, `start_factor` and `distributed` need "
          "training on labels");
  const int64_t feature_count = preprocessor.feature_count();
  const bool is_linear = !options.similarity && (options.embedding == EmbeddingKind::automatic ||
                                                 options.embedding == EmbeddingKind::linear);
  const bool is_cosine = is_linear && (options.distance == Distance::cosine ||
                                       (!options.distance && preprocessor.is_one_vector()));
  if (options.embedding == EmbeddingKind::automatic) options.embedding = EmbeddingKind::linear;
  const Distance distance =
      is_cosine ? Distance::cosine : options.distance.value_or(Distance::euclidean);
  options.distance = distance;
  Recipe recipe{.profile = Profile::laplace,
                .start = Initialization::whitened,
                .shrinkage = 0.5,
                .weights = true,
                .objective = ObjectiveKind::softmax};
  apply_overrides(options, recipe);
  if (!relations) {
    require(is_linear && options.rank == 0,
            "without labels, `pairs` or `triplets`, there is nothing to learn an embedding from");
    return {make_metric(std::make_shared<IdentityEmbedding>(feature_count),
                        make_metric_options(recipe, options)),
            {},
            std::format("the {} distance of the scaled features, untrained", name_of(distance))};
  }
  using enum ObjectiveKind;
  require(std::ranges::contains(std::array{contrastive, triplet, softmax}, recipe.objective),
          "`pairs` and `triplets` take the `objective` contrastive, triplet or softmax, not {}",
          name_of(recipe.objective));
  relations->check_rows(rows.size());
  const CaseBase sample = make_pair_classes(rows, *relations, options.seed);
  constexpr int64_t kCosineRank = 64;
  require(options.rank >= 0 && options.rank <= feature_count,
          "rank must be between 1 and the {} features, got {}", feature_count, options.rank);
  const SimilarityPtr similarity =
      is_cosine ? std::make_shared<Metric>(
                      std::make_shared<CosineEmbedding>(
                          sample, options.rank > 0 ? options.rank : kCosineRank, 0.5, options.seed),
                      make_metric_options(recipe, options))
                : create_initial_similarity(recipe, options, sample, {});
  const double learning_rate = is_cosine ? 0.015
                               : is_linear
                                   ? 0.03 * std::min(1.0, 64.0 / static_cast<double>(feature_count))
                                   : 0.005;
  TrainerOptions schedule =
      make_relation_schedule(*relations, learning_rate, is_cosine ? 0 : 2, options);
  schedule.callbacks = add_deadline(options.callbacks, deadline);
  const auto supervision = make_supervision(rows, *relations);
  if (!options.epochs && options.patience == 0 && supervision->make_holdout(options.seed))
    schedule.patience = 4;
  auto losses = Trainer(similarity, schedule, recipe.make_objective(options)).fit(*supervision);
  const bool is_trained = !losses.empty();
  return {finalize_similarity(similarity, options), std::move(losses),
          std::format("{} distance, {}", name_of(distance),
                      is_trained
                          ? std::format("trained on {} pairs or triplets by {}", relations->size(),
                                        options.own_objective ? "a custom objective"
                                                              : name_of(recipe.objective))
                          : "untrained")};
}

}  // namespace ccosil::detail
