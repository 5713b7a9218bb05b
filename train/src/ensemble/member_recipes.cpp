#include "member_recipes.h"

#include <ccosil/core/tensors.h>
#include <ccosil/similarity/tabular.h>
#include <ccosil/similarity/whitening.h>

#include <bit>

#include "neighbour_loss.h"
#include "recipes/cosine_embedding.h"
#include "recipes/recipe.h"
#include "recipes/whitened_embedding.h"
#include "split_search.h"

namespace ccosil::detail {
namespace {

constexpr MetricOptions kMemberMetric{.profile = Profile::laplace};

/// The rows on which a member's initial state is estimated.
CaseBase sample_training_rows(const CaseBase& rows, const Fold& fold) {
  return rows.select(rows.sample_stratified_indices(4096, fold.train));
}

/// Half of its rows are drawn with equal weight for each class, so that the quantiles also resolve
/// the values of a rare class.
torch::Tensor draw_quantile_sample(const CaseBase& rows, const Fold& fold, uint64_t seed) {
  const auto codes = rows.codes().cpu().take(fold.train);
  const auto sizes = codes.bincount().take(codes).to(torch::kDouble);
  const auto cumulative =
      (1 / (sizes * rows.class_count()) + 1.0 / static_cast<double>(codes.size(0))).cumsum(0);
  const int64_t count = std::min<int64_t>(1024, 2 * codes.size(0));
  const auto draws = torch::rand({count}, create_generator(seed), torch::kDouble) * cumulative[-1];
  return rows.select(fold.train.take(torch::searchsorted(cumulative, draws))).features();
}

/// Steep ramps at the best splits, and gates from 0.5 to 1 that grow with each column's gain.
TabularPrior make_prior(const CaseBase& sample, const Preprocessor& preprocessor) {
  // The ramps of a longer vector would cost more than they give.
  constexpr int64_t kMaxRampedVectorSize = 100;
  constexpr size_t kMaxSplitCount = 48;
  // Closer values are one value in float32.
  constexpr double kMinWidth = 1e-5;
  auto columns = preprocessor.feature_columns() | std::ranges::to<std::vector<int64_t>>();
  const auto is_linear = torch::zeros({std::ssize(columns)}, torch::kBool);
  for (const auto [first, count] : preprocessor.vectors()) {
    if (count <= kMaxRampedVectorSize) continue;
    is_linear.narrow(0, first, count).fill_(true);
    // The components share one gate.
    std::ranges::fill_n(columns.begin() + first, count, int64_t{columns[first]});
  }
  std::vector<double> gains(static_cast<size_t>(columns.back() + 1));
  std::vector<double> ramps;
  for (const auto& [feature, lower, upper, gain] : find_informative_splits(sample)) {
    gains[columns[feature]] += gain;
    if (ramps.size() < 3 * kMaxSplitCount && upper - lower > kMinWidth)
      ramps.append_range(std::array{static_cast<double>(feature), lower, upper});
  }
  const auto totals = torch::tensor(gains, torch::kDouble);
  return {torch::tensor(columns), (totals / totals.max().clamp_min(1e-300) + 0.01).pow(0.15),
          torch::tensor(ramps, torch::kDouble).view({std::ssize(ramps) / 3, 3}), is_linear};
}

/// A batch is also the cases of its rows, so it needs some of each class.
int64_t get_batch_size(const CaseBase& rows, int64_t base_size) {
  const int64_t class_count = rows.is_regression() ? 1 : rows.class_count();
  return std::clamp<int64_t>(20 * class_count, base_size, 512);
}

TrainerOptions make_schedule(int64_t epoch_count, double step_count, int64_t batch_size,
                             double learning_rate, const FitOptions& options) {
  return {.epochs = epoch_count,
          .steps_per_epoch = std::lround(std::ceil(step_count / static_cast<double>(epoch_count))),
          .batch_size = batch_size,
          .learning_rate = learning_rate,
          .decay = true,
          .weight_decay = 0.01,
          .averaging = 0.15,
          .patience = 2,
          .seed = options.seed};
}

ObjectivePtr make_network_objective(const CaseBase& rows, int64_t rank, const FitOptions& options) {
  const ObjectiveKind fused =
      rows.is_regression() ? ObjectiveKind::squared_error : ObjectiveKind::nca;
  Recipe recipe{.objective = fused, .ccosil = {.loss = LossKind::log}};
  apply_overrides(options, recipe);
  if (recipe.objective == fused && !options.own_objective)
    return std::make_shared<NeighbourLoss>(rows, rank);
  return recipe.make_objective(options);
}

EmbeddingPtr create_whitened_embedding(const CaseBase& sample, LinearStart start) {
  constexpr int64_t kMaxRank = 32;
  // A feature that is nearly constant has a wider range, in deviations, and is scaled down.
  constexpr double kMaxRange = 8;
  const at::NoTF32Guard full_precision;
  const auto& x = sample.features();
  const auto gates = 1 / ((x.amax(0) - x.amin(0)) / kMaxRange).clamp_min(1);
  const auto scaled = x * gates;
  const bool is_wide = x.size(1) > kMaxNarrowFeatureCount;
  const auto basis =
      is_wide ? compute_principal_axes(scaled, kMaxNarrowFeatureCount) : torch::Tensor();
  const CaseBase projected = sample.with_features(is_wide ? scaled.mm(basis) : scaled);
  auto whitening =
      compute_within_class_whitening(projected, start == LinearStart::whitened ? 0.5 : 0.01);
  const int64_t rank = std::min(whitening.size(0), kMaxRank);
  auto directions = compute_leading_directions(projected, whitening, rank);
  double scale = 2 / std::sqrt(rank);
  if (start == LinearStart::discriminant) {
    // A direction along which the class means do not differ gets almost no weight.
    const auto coordinates = projected.features().mm(whitening.mm(directions));
    const auto strengths = (1 - 1 / coordinates.var(0, /*unbiased=*/false).clamp_min(1)).sqrt();
    directions = directions * strengths.clamp_min(0.03);
    scale = 1;
  }
  if (is_wide) whitening = basis.mm(whitening);
  return std::make_shared<WhitenedLinearEmbedding>(gates.unsqueeze(1) * whitening * scale,
                                                   directions,
                                                   /*learns_weights=*/true, /*learns_mixing=*/true);
}

Member create_cosine_member(const CaseBase& rows, const Fold& fold, uint64_t seed) {
  constexpr double kScale = 16;
  constexpr double kNoise = 0.8;
  const auto embedding = std::make_shared<CosineEmbedding>(sample_training_rows(rows, fold),
                                                           kMaxCosineRank, kNoise, seed);
  return {std::make_shared<Metric>(embedding, MetricOptions{.distance = Distance::cosine,
                                                            .profile = Profile::laplace,
                                                            .scale = kScale}),
          std::make_shared<CosineNeighbourLoss>(kScale, rows, fold.train), fold};
}

}  // namespace

bool is_normalized_embedding(const CaseBase& rows, const Preprocessor& preprocessor) {
  if (rows.is_regression() || !preprocessor.is_one_vector()) return false;
  const auto quantiles = rows.features()
                             .slice(0, 0, 100'000)
                             .norm(2, 1)
                             .to(torch::kCPU, torch::kDouble)
                             .quantile(torch::tensor({0.02, 0.98}, torch::kDouble));
  return (quantiles[1] < 1.02 * quantiles[0]).item<bool>();
}

std::vector<LinearStart> list_linear_starts(const CaseBase& rows, const Preprocessor& preprocessor,
                                            std::optional<Distance> distance) {
  if (distance ? distance == Distance::cosine : is_normalized_embedding(rows, preprocessor))
    return {LinearStart::cosine};
  std::vector starts{LinearStart::whitened};
  if (rows.is_regression()) return starts;
  if (rows.size() <= kMaxSmallDatasetRows) starts.push_back(LinearStart::discriminant);
  if (!distance && preprocessor.is_one_vector()) starts.push_back(LinearStart::cosine);
  return starts;
}

std::vector<Member> create_linear_members(const CaseBase& rows, const std::vector<Fold>& folds,
                                          LinearStart start, uint64_t seed) {
  std::vector<Member> members(folds.size());
  for_each_member(std::ssize(folds), rows.features().device(), [&](int64_t index) {
    if (start == LinearStart::cosine) {
      members[index] =
          create_cosine_member(rows, folds[index], seed + static_cast<uint64_t>(index));
      return;
    }
    const auto metric = std::make_shared<Metric>(
        create_whitened_embedding(sample_training_rows(rows, folds[index]), start), kMemberMetric);
    members[index] = {metric, std::make_shared<NeighbourLoss>(rows, metric->factor().size(1)),
                      folds[index]};
  });
  return members;
}

TrainerOptions get_linear_schedule(const CaseBase& rows, LinearStart start,
                                   const FitOptions& options) {
  if (start == LinearStart::cosine)
    return make_schedule(6, std::clamp(2.5 * std::sqrt(rows.size()), 60.0, 2000.0),
                         get_batch_size(rows, 256), 0.015, options);
  // Adam moves every matrix entry at this rate, which adds up to noise with many features.
  const double learning_rate =
      0.06 * std::min(1.0, 64.0 / static_cast<double>(rows.features().size(1)));
  TrainerOptions schedule = make_schedule(8, std::clamp(1.5 * std::sqrt(rows.size()), 80.0, 1000.0),
                                          get_batch_size(rows, 256), learning_rate, options);
  schedule.penalty = 2;
  if (start == LinearStart::discriminant) schedule.epochs = 0;
  return schedule;
}

std::vector<Member> create_network_members(const CaseBase& rows, const std::vector<Fold>& folds,
                                           const Preprocessor& preprocessor,
                                           const FitOptions& options) {
  const auto row_count = static_cast<double>(rows.size());
  const uint64_t class_count = rows.is_regression() ? 1 : rows.class_count();
  const TabularOptions network{
      .rank = options.rank > 0
                  ? options.rank
                  : static_cast<int64_t>(std::min<uint64_t>(std::bit_ceil(class_count + 4), 32)),
      .ramp_count = std::clamp<int64_t>(std::lround(std::sqrt(row_count) / 3), 2, 16),
      .dropout = rows.is_regression() ? 0.02 : 0.2,
      .gate_penalty = 3 / row_count};
  std::vector<Member> members(folds.size());
  for_each_member(std::ssize(folds), rows.features().device(), [&](int64_t index) {
    const Fold& fold = folds[index];
    TabularOptions seeded = network;
    seeded.seed = options.seed + (2 * static_cast<uint64_t>(index));
    const auto embedding = std::make_shared<TabularNetwork>(
        draw_quantile_sample(rows, fold, seeded.seed), seeded,
        make_prior(sample_training_rows(rows, fold), preprocessor));
    members[index] = {std::make_shared<Metric>(embedding, kMemberMetric), nullptr, fold};
  });
  for (Member& member : members)
    member.objective = make_network_objective(rows, network.rank, options);
  return members;
}

TrainerOptions get_network_schedule(const CaseBase& rows, const FitOptions& options) {
  const double min_step_count = std::clamp(static_cast<double>(rows.size()) / 2, 120.0, 300.0);
  TrainerOptions schedule = make_schedule(
      12, std::clamp(4 * std::sqrt(rows.size()), min_step_count, 3000.0),
      options.batch_size.value_or(get_batch_size(rows, rows.size() < 5000 ? 256 : 384)),
      options.learning_rate.value_or(rows.is_regression() ? 0.025 : 0.012), options);
  schedule.penalty = options.penalty.value_or(0);
  if (options.patience != 0) schedule.patience = options.patience;
  if (options.epochs) {
    schedule.epochs = *options.epochs;
    schedule.steps_per_epoch = 0;
  }
  return schedule;
}

}  // namespace ccosil::detail
