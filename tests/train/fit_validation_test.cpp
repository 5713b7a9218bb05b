// The options that choose the validation rows, bound the time, or weigh the rows.
#include <ccosil/model_selection/cross_validation.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

FitOptions make_linear_options() { return {.embedding = EmbeddingKind::linear}; }

}  // namespace

TEST_CASE("a group, or a row and its duplicates, stays on one side of every inner split") {
  const bool is_declared = GENERATE(false, true);
  // Too few duplicates for `with_copies_grouped`.
  const auto origins = torch::cat({torch::arange(200), torch::arange(20)});
  const Labels labels = origins % 2;
  int64_t run_count = 0;
  FitOptions options;
  options.run_hook = [&](const RunInputs& run) {
    const auto counts = origins.take(run.indices).bincount({}, 200);
    CHECK(((counts == 0) | (counts == origins.bincount())).all().item<bool>());
    CHECK(run.indices.size(0) < 200);
    ++run_count;
  };
  const auto x =
      is_declared ? torch::randn({220, 3}) : torch::randn({200, 3}).index_select(0, origins);
  std::ignore = fit(x, is_declared ? labels.with_groups(origins) : labels, options);
  CHECK(run_count == 18);
}

TEST_CASE("validation rows calibrate the model, and do not become its cases") {
  const auto x = torch::randn({300, 2});
  const auto labels = (x.select(1, 0) > 0).to(torch::kLong);
  FitOptions options = make_linear_options();
  options.validation = {torch::randn({300, 2}), torch::arange(300) % 2};
  const Model model = fit(x, labels, options);
  CHECK(model.cases().size() == 300);
  CHECK(model.probabilities(x).amax(1).mean().item<double>() < 0.7);
  options.validation = {x, labels + 5};
  CHECK_ERROR(fit(x, labels, options), "no row of a training class");
  options.classifier = {ClassifierKind::knn};
  CHECK_ERROR(fit(x, labels, options), "default training");
}

TEST_CASE("a time split trains on the past only") {
  const auto days = torch::randperm(240).floor_divide(3);
  const auto cells = days.to(torch::kDouble);
  const Table table(
      {{"day", Column::Numbers(cells.data_ptr<double>(), cells.data_ptr<double>() + 240)}});
  const Labels labels = torch::arange(240) % 2;
  FitOptions options = make_linear_options();
  options.time_column = "day";
  const Split split = make_split(table, labels, {.fold_count = 3}, options);
  REQUIRE(split.folds.size() == 3);
  for (const auto& [train, test] : split.folds)
    CHECK(days.take(train).max().item<int64_t>() < days.take(test).min().item<int64_t>());
  CHECK(evaluate(table, labels, {.fold_count = 3}, options)
            .front()
            .tested_rows.equal((days >= 20).nonzero().squeeze(1)));
  options.run_hook = [&](const RunInputs& run) {
    CHECK(days.take(run.indices).max().item<int64_t>() < 67);
  };
  CHECK(fit(table, labels, options).cases().size() == 240);
  CHECK_ERROR(make_split(table, labels, {.kind = SplitKind::time}), "needs the column");
  CHECK_ERROR(make_time_folds(table, "month", 3), "'month'");
}

TEST_CASE("an expired time limit leaves one epoch for each stage, and a usable model") {
  const auto blobs = make_blobs(300, 3, 2, 0.3);
  FitOptions options;
  options.time_limit = 1e-9;
  const Model model = fit(blobs.features(), blobs.labels(), options);
  CHECK(model.losses().size() <= 2);
  CHECK(score(model, blobs.features(), blobs.labels()).accuracy > 0.9);
  options.time_limit = 0;
  CHECK_ERROR(fit(blobs.features(), blobs.labels(), options), "time_limit");
}

TEST_CASE("weights set the probabilities where the features say nothing") {
  const auto x = torch::randn({600, 2});
  const Labels labels = (torch::arange(600) % 5 == 0).to(torch::kLong);
  FitOptions options = make_linear_options();
  const auto compute_mean_probability = [&](const Labels& weighted) {
    return fit(x, weighted, options)
        .probabilities(torch::randn({300, 2}))
        .mean(0)[1]
        .item<double>();
  };
  CHECK(compute_mean_probability(labels) == Catch::Approx(0.2).margin(0.03));
  CHECK(compute_mean_probability(labels.with_weights(1 + 15 * labels.values())) ==
        Catch::Approx(0.8).margin(0.03));
  options.class_weight = ClassWeights::parse({GENERATE("balanced", "1=4")});
  CHECK(compute_mean_probability(labels) == Catch::Approx(0.5).margin(0.03));

  const TemporaryDirectory directory;
  const Model model = fit(x, labels.with_weights(torch::arange(600) % 3), options);
  CHECK(model.cases().size() == 400);
  model.save(directory.path("model"));
  CHECK(Model::load(directory.path("model")).probabilities(x).equal(model.probabilities(x)));
  CHECK_ERROR(model.with_classifier({ClassifierKind::knn}), "weights");
  CHECK_ERROR(labels.with_weights(-torch::ones({600})), "negative");
  CHECK_ERROR(ClassWeights::parse({"1=heavy"}), "CLASS=WEIGHT");
  options.class_weight = ClassWeights::parse({"2=1"});
  CHECK_ERROR(fit(x, labels, options), "the class '2'");
}

}  // namespace ccosil::testing
