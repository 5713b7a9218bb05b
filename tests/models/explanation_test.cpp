#include <ccosil/ccosil.h>
#include <ccosil/core/tensors.h>

#include "support/classifiers.h"

namespace ccosil::testing {

TEST_CASE("under an energy, the cases' support sums to the prediction's margin") {
  using enum ClassifierKind;
  const auto cases = make_blobs(90, 3, 4, 2);
  const auto queries = torch::randn({40, 3}) * 2;
  const FitOptions options{.profile = GENERATE(Profile::squared, Profile::gaussian),
                           .epochs = 1,
                           .classifier = {GENERATE(coat, ccoat_a, ccoat_r, calibrated)},
                           .precision = torch::kDouble};
  const Model model = fit(cases.features(), cases.labels() * 3 - 1, options);
  const Explanation explanation = model.explain(queries, 5);
  const auto compute_energy = [&](const Tensor& labels) {
    return explanation.energies.gather(1, model.cases().encode(labels).unsqueeze(1)).squeeze(1);
  };
  const auto support =
      model.classifier().support(model.preprocessor().transform(queries, torch::kDouble));
  CHECK(compute_max_relative_error(support.sum(1), compute_energy(explanation.runner_up_labels) -
                                                       compute_energy(explanation.predictions)) <
        1e-9);
  CHECK(compute_max_relative_error(explanation.total_support, support.sum(1)) < 1e-12);
  CHECK(compute_max_relative_error(explanation.supporting.contributions,
                                   std::get<0>(support.topk(5, 1)).clamp_min(0)) < 1e-12);
  CHECK(compute_max_relative_error(
            explanation.opposing.contributions,
            std::get<0>(support.topk(5, 1, /*largest=*/false)).clamp_max(0)) < 1e-12);
}

TEST_CASE(
    "under E^R, cases of the predicted class never oppose it, and runner-up cases never support "
    "it") {
  const auto cases = make_blobs(120, 3, 4, 2);
  const Model model = fit(cases.features(), cases.labels(),
                          {.profile = GENERATE(Profile::squared, Profile::gaussian), .epochs = 1});
  const Explanation explanation = model.explain(torch::randn({40, 3}) * 2, 120);
  const auto contains_label = [](const CaseContributions& listed, const Tensor& labels) {
    return ((listed.rows >= 0) & (listed.outcomes == labels.unsqueeze(1))).any().item<bool>();
  };
  CHECK(contains_label(explanation.supporting, explanation.predictions));
  CHECK_FALSE(contains_label(explanation.supporting, explanation.runner_up_labels));
  CHECK_FALSE(contains_label(explanation.opposing, explanation.predictions));
}

TEST_CASE("an uninformative category does not outrank informative features") {
  const auto cases = make_blobs(300, 2, 3);
  Column::Text coins;
  for (const int64_t side : to_vector<int64_t>(torch::randint(GENERATE(2, 5), {300})))
    coins.push_back(std::to_string(side));
  const Table table({{"a", to_vector<double>(cases.features().select(1, 0))},
                     {"coin", coins},
                     {"b", to_vector<double>(cases.features().select(1, 1))}});
  const auto ranking = feature_weights(fit(table, cases.labels(), {.profile = Profile::squared}));
  CHECK(std::set{ranking[0].name, ranking[1].name} == std::set<std::string>{"a", "b"});
  CHECK(ranking[2].weight < ranking[1].weight / 2);
}

TEST_CASE("every classifier's explanation lists rows of the training table") {
  const auto cases = make_blobs(150, 3, 3);
  const Labels labels = Labels(cases.labels() + 10).with_case_ids(torch::arange(150) * 2);
  const TemporaryDirectory directory;
  for (const torch::Device device : list_devices()) {
    fit(cases.features(), labels,
        {.epochs = 2,
         .classifier = {generate_classifier_kind(), {}, {.memory = 40}},
         .device = device})
        .save(directory.path("model"));
    const Model model = Model::load(directory.path("model"), {.device = device});
    const auto queries = make_blobs(30, 3, 3).features();
    const Explanation explanation = model.explain(queries, 2);
    CHECK(explanation.predictions.equal(model.predict(queries)));
    CHECK(compute_max_relative_error(explanation.probabilities, model.probabilities(queries)) <
          1e-9);
    CHECK((explanation.runner_up_labels != explanation.predictions).all().item<bool>());
    const auto listed = explanation.supporting.rows >= 0;
    CHECK(listed.select(1, 0).all().item<bool>());
    CHECK(labels.values()
              .take(explanation.supporting.rows.masked_select(listed).floor_divide(2))
              .equal(explanation.supporting.outcomes.masked_select(listed)));
    const auto rows = explanation.supporting.rows.select(1, 0);
    CHECK(compute_max_relative_error(model.training_rows(rows).values(),
                                     cases.features().index_select(0, rows.floor_divide(2))) <
          1e-4);
    CHECK(model.training_rows(make_longs({-1})).values().isnan().all().item<bool>());
    CHECK_ERROR(model.training_rows(make_longs({3})), "row 3 is not among");
    CHECK(model.explain(queries.slice(0, 0, 0)).predictions.numel() == 0);
  }
}

TEST_CASE("feature weights are in standard deviations, whatever the units") {
  const auto cases = make_blobs(300, 5, 4);
  const auto x = cases.features().flip(1) * torch::tensor({1e4, 1.0, 1.0, 1e-4, 1.0});
  const Model model =
      fit(x, cases.labels(),
          {.embedding = GENERATE(EmbeddingKind::linear, EmbeddingKind::mlp), .epochs = 10});
  const auto ranking = feature_weights(model);
  CHECK(std::set{ranking[0].name, ranking[1].name} == std::set<std::string>{"x4", "x5"});
  if (!as_built_in(*model.similarity())->embedding()->factor()) return;
  const auto roots = model.matrix(Units::standardized).diagonal().sqrt();
  for (const auto& entry : ranking)
    CHECK(entry.weight == Catch::Approx(roots[entry.feature].item<double>()).epsilon(1e-4));
}

}  // namespace ccosil::testing
