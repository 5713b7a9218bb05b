// Learning from pairs and triplets.
#include <ccosil/metrics/retrieval.h>
#include <ccosil/train/fit.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

constexpr int64_t kClassCount = 4;

/// The class decides two of 16 features. Row `i` has the class `i % kClassCount`.
Tensor draw_rows(int64_t row_count) {
  const auto classes = torch::arange(row_count) % kClassCount;
  const auto x = torch::randn({row_count, 16});
  x.slice(1, 0, 2).add_(6 * torch::stack({classes % 2, classes.floor_divide(2)}, 1));
  return x;
}

Relations draw_relations(int64_t row_count, int64_t count, bool are_triplets) {
  const auto anchors = torch::randint(row_count, {count}, torch::kLong);
  const auto positives =
      (anchors + kClassCount * torch::randint(1, 20, {count}, torch::kLong)) % row_count;
  const auto negatives =
      (positives + torch::randint(1, kClassCount, {count}, torch::kLong)) % row_count;
  if (are_triplets)
    return Relations::from_triplets(torch::stack({anchors, positives, negatives}, 1));
  const auto is_similar = torch::arange(count) % 2;
  return Relations::from_pairs(
      torch::stack({anchors, torch::where(is_similar == 1, positives, negatives)}, 1), is_similar);
}

}  // namespace

TEST_CASE("each objective learns a metric from pairs and from triplets") {
  using enum ObjectiveKind;
  const auto objective = GENERATE(contrastive, triplet, softmax);
  const bool are_triplets = GENERATE(false, true);
  CAPTURE(name_of(objective), are_triplets);
  const auto x = draw_rows(400);
  const auto queries = draw_rows(200);
  const auto classes = torch::arange(400) % kClassCount;
  const auto compute_map = [&](const Model& model) {
    return score_retrieval(model, queries, classes.slice(0, 0, 200)).map_at_r;
  };
  const double untrained = compute_map(fit(x, classes, {.epochs = 0}));
  for (const torch::Device device : list_devices()) {
    const Model model = fit(x, classes, draw_relations(400, 800, are_triplets),
                            {.objective = objective, .device = device});
    CHECK(compute_map(model) > untrained + 0.3);
  }
}

TEST_CASE("relations train a network and a custom similarity, and ignore the labels") {
  const auto x = draw_rows(200);
  const Relations relations = draw_relations(200, 400, /*are_triplets=*/true);
  const Labels none = Labels::none(200);
  for (const FitOptions& options :
       {FitOptions{.embedding = EmbeddingKind::mlp, .epochs = 20},
        FitOptions{.embedding = EmbeddingKind::tabular, .epochs = 20},
        FitOptions{
            .similarity = [](int64_t n) { return std::make_shared<AsymmetricSimilarity>(n); },
            .epochs = 20}}) {
    const auto losses = fit(x, none, relations, options).losses();
    CHECK(losses.back() < 0.95 * losses.front());
  }
  CHECK(fit(x, none, relations).matrix().equal(fit(x, torch::arange(200) % 7, relations).matrix()));
}

TEST_CASE("invalid relations are rejected") {
  const auto x = draw_rows(20);
  const auto pairs = make_longs({0, 4, 1, 20}).view({2, 2});
  const Labels none = Labels::none(20);
  CHECK_ERROR(fit(x, none, Relations::from_pairs(pairs, make_longs({1, 0}))), "2 names no row");
  CHECK_ERROR(Relations::from_pairs(pairs, make_longs({1, 2})), "0 or 1");
  CHECK_ERROR(Relations::from_pairs(pairs, make_longs({0, 0})), "no pair is similar");
  CHECK_ERROR(Relations::from_triplets(make_longs({0, 1, 1}).view({1, 3})), "triplet 1");
  CHECK_ERROR(fit(x, none, draw_relations(20, 9, true), {.objective = ObjectiveKind::nca}), "nca");
}

}  // namespace ccosil::testing
