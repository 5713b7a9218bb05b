// State that must not go stale, and LibTorch modes that must not leak raw errors.
#include <ccosil/ccosil.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

/// A weighted squared distance whose parameter is used in `compare`, perhaps with dropout.
class WeightedInCompare : public Similarity {
 public:
  WeightedInCompare(int64_t feature_count, double dropout_rate, bool is_registered = true)
      : weight(torch::ones({feature_count}, torch::kDouble).requires_grad_()),
        dropout_rate_(dropout_rate) {
    if (is_registered) weight = register_parameter("weight", weight);
  }
  Tensor compare(const Tensor& a, const Tensor& b) override {
    const auto scale = torch::dropout(weight, dropout_rate_, is_training()).to(a.scalar_type());
    return -((a.unsqueeze(1) - b).square() * scale).sum(2);
  }

  Tensor weight;

 private:
  double dropout_rate_;
};

/// The sum of energies on enough pairs for several tiles.
Tensor sum_tiled_energies(Similarity& similarity) {
  torch::manual_seed(1);
  const auto x = torch::randn({2100, 2}, torch::kDouble);
  return reduced_energy(similarity, x, CaseBase(x, torch::arange(2100) % 2)).sum();
}

}  // namespace

TEST_CASE("the paper's preset predicts with ccoat-r") {
  const auto cases = make_blobs(40, 3, 2);
  CHECK(fit(cases.features(), cases.labels(), {.preset = Preset::paper, .epochs = 1})
            .classifier_options()
            .kind == ClassifierKind::ccoat_r);
}

TEST_CASE("fit normalizes categories and warns of out-of-range queries") {
  const Table table({{"kind", Column::Text{"é", "e\u0301", "TRUE", "true"}},
                     {"size", Column::Numbers{1, 2, 3, 4}}});
  CHECK(table.fields()[0].categories.size() == 2);
  const Model model = fit(table, make_longs({0, 0, 1, 1}), {.epochs = 0});
  CHECK(has_warning(
      model.validate(Table({{"kind", Column::Text{"é"}}, {"size", Column::Numbers{999}}})),
      WarningCode::out_of_range_values));
}

TEST_CASE("a predictor is fitted again when its similarity is trained further") {
  const auto cases = make_blobs(90, 5, 3, 2);
  const ClassifierOptions options{GENERATE(ClassifierKind::calibrated, ClassifierKind::ihc)};
  const auto metric = std::make_shared<Mahalanobis>(5);
  const auto classifier = make_classifier(metric, cases, options);
  const auto before = classifier->probabilities(cases.features());
  Trainer(metric, {.epochs = 10}).fit(cases);
  const auto after = classifier->probabilities(cases.features());
  CHECK_FALSE(after.equal(before));
  CHECK(after.equal(make_classifier(metric, cases, options)->probabilities(cases.features())));
}

TEST_CASE("a CoAT regression on selected cases predicts the same after loading") {
  const TemporaryDirectory directory;
  const auto x = torch::randn({300, 3});
  const Model full =
      fit(x, Labels::numbers(x.sum(1)), {.epochs = 1, .classifier = {ClassifierKind::coat}});
  const Model selected = full.with_cases(full.index().select(torch::arange(0, 300, 3)));
  selected.save(directory.path("model"));
  CHECK(Model::load(directory.path("model")).predict(x).equal(selected.predict(x)));
}

TEST_CASE("with_classifier applies a new horizon") {
  const auto cases = make_blobs(200, 3, 2, 3);
  const Model model =
      fit(cases.features(), cases.labels(), {.epochs = 0, .classifier = {ClassifierKind::ihc}});
  CHECK(model.with_classifier({.kind = ClassifierKind::ihc, .ihc = {.horizon = 20}})
            .classifier()
            .cases()
            .size() <= 20);
}

TEST_CASE("inference tensors and negated views work, and a sparse tensor is an Error") {
  const auto cases = make_blobs(60, 3, 2);
  const auto metric = std::make_shared<Mahalanobis>(3);
  Ihc ihc(make_identity_metric(3));
  Tensor inference_rows;
  {
    const c10::InferenceMode guard;
    inference_rows = cases.features() * 1;
    ihc.learn(inference_rows.slice(0, 0, 30), cases.labels().slice(0, 0, 30));
  }
  CHECK(Trainer(metric, {.epochs = 2}).fit(inference_rows, cases.labels()).size() == 2);
  ihc.learn(cases.features().slice(0, 30), cases.labels().slice(0, 30));
  CHECK(ihc.size() == 60);
  CHECK_THROWS_AS(Trainer(metric).fit(cases.features().to_sparse(), cases.labels()), Error);
  const auto identity = make_identity_metric(3);
  CHECK(identity->forward(at::_neg_view(cases.features()), cases.features())
            .equal(identity->forward(-cases.features(), cases.features())));
}

TEST_CASE("a gradient hook runs once on tiled inputs") {
  WeightedInCompare similarity(2, 0);
  sum_tiled_energies(similarity).backward();
  const auto expected = 0.1 * similarity.weight.grad();
  similarity.zero_grad();
  similarity.weight.register_hook([](const Tensor& gradient) { return 0.1 * gradient; });
  sum_tiled_energies(similarity).backward();
  CHECK(compute_max_relative_error(similarity.weight.grad(), expected) < 1e-12);
}

TEST_CASE("dropout in compare has the same mask in the backward pass") {
  WeightedInCompare similarity(2, 0.3);
  const auto energy = sum_tiled_energies(similarity);
  energy.backward();
  const torch::NoGradGuard no_grad;
  constexpr double kStep = 1e-7;
  similarity.weight[0] += kStep;
  const auto finite_difference = (sum_tiled_energies(similarity) - energy) / kStep;
  CHECK(compute_max_relative_error(similarity.weight.grad()[0], finite_difference) < 1e-3);
}

TEST_CASE("an unregistered tensor that requires a gradient is an error") {
  const auto cases = make_blobs(40, 3, 2);
  const SimilarityFactory factory = [](int64_t count) {
    return std::make_shared<WeightedInCompare>(count, 0, /*is_registered=*/false);
  };
  CHECK_ERROR(fit(cases.features(), cases.labels(), {.similarity = factory}), "register_parameter");
}

}  // namespace ccosil::testing
