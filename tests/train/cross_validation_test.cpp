#include <ccosil/model_selection/cross_validation.h>
#include <ccosil/similarity/metric.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

void check_partition(const std::vector<Fold>& folds, int64_t rows) {
  std::vector<Tensor> tests;
  for (const Fold& fold : folds) {
    CHECK(std::get<0>(torch::cat({fold.train, fold.test}).sort()).equal(torch::arange(rows)));
    tests.push_back(fold.test);
  }
  CHECK(std::get<0>(torch::cat(tests).sort()).equal(torch::arange(rows)));
}

}  // namespace

TEST_CASE("k_folds are scikit-learn's") {
  const auto folds = k_folds(11, 3, 7);
  CHECK(folds[0].test.equal(make_longs({0, 2, 5, 8})));
  CHECK(folds[1].test.equal(make_longs({1, 3, 7, 10})));
  CHECK(folds[2].test.equal(make_longs({4, 6, 9})));
  CHECK(
      torch::isin(make_longs({114, 62, 33, 107, 7}), k_folds(150, 10)[0].test).all().item<bool>());
  CHECK_ERROR(k_folds(5, 6), "between 2 and the 5 rows");
}

TEST_CASE("a model is scored by the names of its classes") {
  using Text = std::vector<std::string>;
  const Model model = fit(make_column({1, 2, 8, 9}), Text{"b", "b", "c", "c"},
                          {.classifier = {ClassifierKind::knn, {.k = 1}}});
  const Labels truth(Text{"c", "a", "c", "c"});
  const Scores scores = score(model, make_column({9, 1, 8, 2}), truth);
  CHECK(scores.accuracy == 0.5);
  CHECK(scores.recall == std::map<int64_t, double>{{0, 0}, {1, 2.0 / 3}});
  CHECK(scores.log_loss.value_or(0) == Catch::Approx(-std::log(1e-15) / 2));
  CHECK_ERROR(score(model, make_column({1, 9}), make_longs({0, 1})),
              "no label is one of the model's");
  CHECK_ERROR(score(model, make_column({1, 9}), Labels::numbers(torch::ones({2}))),
              "predicts classes");
  CHECK_ERROR(score(model, make_column({1, 9}), truth), "the labels");
}

TEST_CASE("stratified folds spread every class evenly") {
  const auto labels = torch::rand({203}).square().mul(6).to(torch::kLong);
  const auto folds = stratified_folds(labels, 7, 1);
  check_partition(folds, 203);
  for (const Fold& fold : folds) {
    CHECK((labels.take(fold.test).bincount({}, 6) - labels.bincount() / 7.0)
              .abs()
              .max()
              .item<double>() < 1);
  }
}

TEST_CASE("group folds never split a group") {
  const auto groups = torch::randint(40, {300}, torch::kLong);
  const auto labels = groups % 2;
  const auto folds = group_folds(labels, groups, 5);
  check_partition(folds, 300);
  for (const Fold& fold : folds) {
    CHECK_FALSE(torch::isin(groups.take(fold.test), groups.take(fold.train)).any().item<bool>());
    CHECK((labels.take(fold.test).bincount({}, 2) - labels.bincount() / 5.0)
              .abs()
              .max()
              .item<double>() < 6);
  }
  CHECK_ERROR(group_folds(labels, labels, 3), "the 2 groups");
}

TEST_CASE("scores are scikit-learn's") {
  const Scores scores = score(make_longs({0, 0, 0, 1, 1, 2}), make_longs({0, 0, 1, 1, 3, 0}));
  CHECK(scores.accuracy == 0.5);
  CHECK(scores.macro_f1 == Catch::Approx(0.2916666666666667));
  CHECK(scores.recall == std::map<int64_t, double>{{0, 2.0 / 3}, {1, 0.5}, {2, 0}});
}

TEST_CASE("log loss and AUC are scikit-learn's") {
  const auto high = make_column({0.1, 0.4, 0.4, 0.8, 0.35});
  const Scores scores = score(make_longs({3, 3, 7, 7, 7}), make_longs({3, 3, 3, 7, 3}),
                              torch::cat({1 - high, high}, 1), make_longs({3, 7}));
  CHECK(scores.auc == 0.75);
  CHECK(scores.log_loss.value_or(0) == Catch::Approx(0.5610885094221719));
}

TEST_CASE("cross-validation trains once per fold, and never on test rows") {
  const auto x = torch::randn({200, 30});
  const auto y = torch::randint(2, {200}, torch::kLong);
  int64_t created_count = 0;
  const FitOptions options{.similarity =
                               [&](int64_t features) {
                                 ++created_count;
                                 return std::make_shared<Mahalanobis>(features);
                               },
                           .epochs = 10};
  const auto results = cross_validate(x, y, k_folds(200, 4), options,
                                      {{ClassifierKind::knn, {.k = 1}}, {ClassifierKind::ccoat_r}});
  CHECK(created_count == 4);
  REQUIRE(results.size() == 2);
  for (const Evaluation& result : results) {
    CHECK(result.folds.size() == 4);
    CHECK(result.mean.accuracy == Catch::Approx(0.5).margin(0.12));
    CHECK(score(y, result.predictions).accuracy == Catch::Approx(result.mean.accuracy));
  }
}

}  // namespace ccosil::testing
