// Tables on which scaling, sampling or validation can silently fail.
#include <ccosil/model_selection/cross_validation.h>
#include <ccosil/predictors/knn.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

/// The accuracy on the second half of the rows, of the default on the first half.
double compute_holdout_accuracy(const Tensor& x, const Tensor& labels) {
  const int64_t half = x.size(0) / 2;
  const Table all = Table(x.nan_to_num(0)).with_values(x);
  return score(fit(all.slice(0, half), labels.slice(0, 0, half)), all.slice(half, x.size(0)),
               labels.slice(0, half))
      .accuracy;
}

}  // namespace

TEST_CASE("outliers, heavy tails and nearly constant columns cost the default little") {
  const auto blobs = make_blobs(1600, 4, 3);
  const auto x = blobs.features().to(torch::kDouble);
  const double clean = compute_holdout_accuracy(x, blobs.labels());
  const auto mistyped = x.clone();
  mistyped.slice(0, 0, 800, 170).select(1, 0) *= 1e4;
  const auto sparse = torch::cat({x, torch::rand({1600, 60}) < 0.005}, 1);
  for (const auto& changed : {mistyped, (x * 1.5).exp(), sparse})
    CHECK(compute_holdout_accuracy(changed, blobs.labels()) > clean - 0.03);
}

TEST_CASE("only far outliers are clipped, and the bounds reproduce the features") {
  const auto x = torch::randn({200, 3}, torch::kDouble);
  x.select(1, 1).fill_(50).slice(0, 0, 100).fill_(51);
  x[7][2] = -1e6;
  const Preprocessor preprocessor(x, Scaling::standard, {}, Encoding::extended);
  const auto bounds = preprocessor.get_bounds();
  CHECK(bounds.isfinite().nonzero().equal(make_longs({0, 2}).unsqueeze(0)));
  CHECK(preprocessor.transform(x, torch::kDouble)
            .allclose((x.clamp(bounds[0], bounds[1]) - preprocessor.centre()) *
                      preprocessor.weight()));
  CHECK(Preprocessor::load_state(preprocessor.save_state())
            .transform(x)
            .equal(preprocessor.transform(x)));
}

TEST_CASE("being missing can predict the class") {
  const auto labels = torch::randint(2, {600}, torch::kLong);
  const auto x = torch::randn({600, 3}, torch::kDouble);
  x.select(1, 1).masked_fill_(labels == 1, NAN);
  CHECK(compute_holdout_accuracy(x, labels) > 0.99);
}

TEST_CASE("the day of the week can predict the class") {
  const auto days = torch::randperm(3000).slice(0, 0, 600);
  const auto seconds = (days * 86'400).to(torch::kDouble);
  const Table table(
      {{"when", Column::Numbers(seconds.data_ptr<double>(), seconds.data_ptr<double>() + 600),
        ColumnType::datetime}});
  const auto labels = (days % 7 == 3).to(torch::kLong);
  const Model model = fit(table.slice(0, 400), labels.slice(0, 0, 400));
  CHECK(model.preprocessor().feature_names() ==
        std::vector<std::string>{"when", "when:sin(week)", "when:cos(week)", "when:sin(year)",
                                 "when:cos(year)"});
  CHECK(score(model, table.slice(400, 600), labels.slice(0, 400)).accuracy > 0.99);
}

TEST_CASE("a mistyped target is excluded and named, and a heavy tail is kept") {
  const auto x = torch::randn({300, 2}, torch::kDouble);
  const auto targets = 50 + 5 * x.select(1, 0);
  const auto mistyped = targets.clone();
  mistyped[41] *= 1000;
  const FitOptions options{.embedding = EmbeddingKind::linear};
  const Model model = fit(x, Labels::numbers(mistyped), options);
  CHECK(score_regression(targets, model.predict(x)).rmse < 1);
  CHECK(model.warnings().at(0).message.contains("row 42"));
  CHECK(model.training_rows(make_longs({299})).values().equal(x.slice(0, 299)));
  CHECK(fit(x, Labels::numbers((2 * x.select(1, 0)).exp()), options).cases().size() == 300);
}

TEST_CASE("a class of four rows in 20,000 is predicted") {
  const auto x = torch::randn({20'000, 2});
  const auto labels = (torch::arange(20'000) % 5000 == 77).to(torch::kLong);
  const Model model =
      fit(x + 8 * labels.unsqueeze(1), labels, {.embedding = EmbeddingKind::linear});
  CHECK(model.predict(8 + torch::randn({100, 2})).sum().item<int64_t>() >= 95);
  CHECK(model.predict(torch::randn({1000, 2})).sum().item<int64_t>() == 0);
}

TEST_CASE("an oversampled class does not leak into its own test folds") {
  const auto rows = torch::cat({torch::arange(370), torch::arange(370, 400).repeat({5})});
  const auto results =
      evaluate(torch::randn({400, 5}).index_select(0, rows), (rows >= 370).to(torch::kLong),
               {.fold_count = 3}, {.embedding = EmbeddingKind::linear});
  CHECK(results.front().mean.auc < 0.72);
}

TEST_CASE("the macro F-score counts a rare class that most folds lack") {
  const auto labels = (torch::arange(150) < 4).to(torch::kLong);
  const auto results = evaluate(torch::rand({150, 1}), labels, {},
                                {.epochs = 0, .classifier = {ClassifierKind::knn, {.k = 21}}});
  CHECK(results.front().mean.macro_f1 == Catch::Approx(146.0 / 296));
}

TEST_CASE("all the cases that tie with the k-th neighbour vote") {
  const CaseBase cases(make_column({0, 0, 0, 0, 0, 3, 4, 6}), make_longs({0, 0, 1, 1, 1, 0, 0, 1}));
  const auto queries = make_column({0.5, 5.5});
  const Knn knn(make_identity_metric(1), cases, {.k = 2});
  CHECK(
      knn.probabilities(queries).allclose(torch::tensor({{0.4, 0.6}, {0.5, 0.5}}, torch::kDouble)));
  CHECK(knn.predict(queries).equal(make_longs({1, 1})));
  CHECK(knn.support(queries)[0].count_nonzero().item<int64_t>() == 5);
  CHECK(knn.probabilities(queries, make_longs({2, -1}))[0][0].item<double>() == 0.5);
  CHECK(Knn(make_identity_metric(1), cases, {.k = 2, .includes_ties = false})
            .predict(queries)
            .equal(make_longs({0, 1})));
}

TEST_CASE("the rows bound the rank of a metric on a wide table") {
  const int64_t row_count = GENERATE(12, 40);
  const auto labels = torch::arange(row_count) % 2;
  const auto x = torch::randn({row_count, 3000}) + labels.unsqueeze(1) / 2;
  const Model model = fit(x, labels, {.embedding = EmbeddingKind::linear});
  CHECK(model.factor().size(1) <= 6 * row_count);
  CHECK(model.predict(0.5 + torch::randn({20, 3000})).sum().item<int64_t>() >= 18);
}

}  // namespace ccosil::testing
