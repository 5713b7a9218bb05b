// Components from outside the library, which use only its public headers.
#include <ccosil/ccosil.h>

#include <numbers>

#include "support/common.h"

namespace ccosil::testing {
namespace {

/// Predicts the class of the most similar case, plus a bias per class that it learns.
class BiasedNearest : public Classifier {
 public:
  static ClassifierPtr create(SimilarityPtr similarity, CaseBase cases,
                              const ClassifierOptions& options) {
    const auto bias = options.parameters.get_or<double>("strength", 1) * cases.class_sizes().log();
    return std::make_shared<BiasedNearest>(std::move(similarity), std::move(cases), options, bias);
  }
  static ClassifierPtr load_state(SimilarityPtr similarity, CaseBase cases,
                                  const ClassifierOptions& options, const State& state) {
    return std::make_shared<BiasedNearest>(std::move(similarity), std::move(cases), options,
                                           state.get<Tensor>("bias"));
  }

  BiasedNearest(SimilarityPtr similarity, CaseBase cases, const ClassifierOptions& options,
                Tensor bias)
      : Classifier(std::move(similarity), std::move(cases), options), bias_(std::move(bias)) {}
  void save_state(State& state) const override { state.set("bias", bias_); }

 private:
  [[nodiscard]] Tensor compare_cases(const Batch& batch) const {
    return similarity()->compare(batch.queries, batch.cases.features()).to(torch::kDouble);
  }
  [[nodiscard]] BatchPrediction predict_batch(const Batch& batch) const override {
    const auto values = compare_cases(batch);
    const auto best = values.new_full({values.size(0), bias_.size(0)}, -INFINITY)
                          .scatter_reduce(1, batch.cases.codes().expand_as(values), values, "amax");
    const auto scores = (best + bias_).softmax(1);
    return {scores.argmax(1), scores};
  }
  [[nodiscard]] Tensor compute_support(const Batch& batch, const BatchPrediction& /*prediction*/,
                                       const Tensor& /*runner_up_codes*/) const override {
    return compare_cases(batch).softmax(1);
  }

  Tensor bias_;
};

/// `tanh(x L)`.
class TanhEmbedding : public Embedding {
 public:
  static EmbeddingPtr create(const EmbeddingOptions& options) {
    return std::make_shared<TanhEmbedding>(options.factor / 4);
  }
  static EmbeddingPtr load_state(const State& state, int64_t feature_count) {
    return std::make_shared<TanhEmbedding>(
        torch::zeros({feature_count, state.get<int64_t>("rank")}));
  }

  explicit TanhEmbedding(const Tensor& factor)
      : weight_(register_parameter("weight", factor.clone())) {}
  Tensor forward(const Tensor& x) override { return 4 * x.mm(weight_).tanh(); }
  void save_state(State& state) const override { state.set("rank", weight_.size(1)); }

 private:
  Tensor weight_;
};

/// The sine and cosine of a periodic integer, whose period it learns.
class CyclicEncoder : public ColumnEncoder {
 public:
  void fit(const Field& /*field*/, const Tensor& cells) override {
    period_ = cells.max().item<double>() + 1;
  }
  [[nodiscard]] Tensor encode(const Field& /*field*/, const Tensor& cells) const override {
    const auto angles = cells * (2 * std::numbers::pi / period_);
    return torch::cat({angles.sin(), angles.cos()}, 1);
  }
  [[nodiscard]] std::vector<std::string> get_feature_names(const Field& field) const override {
    return {"sin " + field.name, "cos " + field.name};
  }
  void save_state(State& state) const override { state.set("period", period_); }
  void load_state(const State& state) override { period_ = state.get<double>("period"); }

 private:
  double period_ = 1;
};

/// Saves and loads `model`, and checks that its probabilities for `table` stay the same.
Model check_round_trip(const Model& model, const Table& table) {
  const TemporaryDirectory directory;
  model.save(directory.path("model"));
  Model loaded = Model::load(directory.path("model"));
  CHECK(loaded.probabilities(table).equal(model.probabilities(table)));
  return loaded;
}

}  // namespace

TEST_CASE("a registered predictor is fitted, explained, saved and loaded") {
  const auto cases = make_blobs(91, 4, 3);
  FitOptions options{.epochs = 2,
                     .classifier = {.kind = "biased-nearest", .parameters = {{"strength", 0.5}}}};
  CHECK_ERROR(fit(cases.features(), cases.labels(), options), "'biased-nearest' is not registered");
  register_predictor<BiasedNearest>("biased-nearest");
  CHECK_ERROR(register_predictor<BiasedNearest>("knn"), "already registered");
  const Model loaded =
      check_round_trip(fit(cases.features(), cases.labels(), options), cases.features());
  CHECK(loaded.classifier_options() == options.classifier);
  CHECK(score(loaded, cases.features(), cases.labels()).accuracy > 0.95);
  CHECK(loaded.explain(cases.features(), 1).supporting.rows.flatten().equal(torch::arange(91)));
}

TEST_CASE("a registered embedding is trained, saved and loaded") {
  register_embedding<TanhEmbedding>("tanh");
  const auto cases = make_blobs(120, 6, 3);
  const Model model =
      fit(cases.features(), cases.labels(), {.embedding = "tanh", .rank = 2, .epochs = 20});
  CHECK(model.losses().back() < model.losses().front());
  CHECK(check_round_trip(model, cases.features()).transform(cases.features()).size(1) == 2);
}

TEST_CASE("a registered column encoder is fitted, saved and loaded") {
  register_encoder<CyclicEncoder>("cyclic");
  Column::Numbers hours;
  for (int i = 0; i < 96; ++i) hours.push_back(i % 24);
  const Table table({{"hour", hours}});
  const auto is_night = ((torch::arange(96) + 3) % 24 < 9).to(torch::kLong);
  const Model loaded = check_round_trip(
      fit(table, is_night, {.epochs = 2, .encoders = {{"hour", "cyclic"}}}), table);
  CHECK(loaded.preprocessor().feature_names() == Column::Text{"sin hour", "cos hour"});
  CHECK(loaded.predict_names(Table({{"hour", Column::Numbers{24, 36}}})) == Column::Text{"1", "0"});
}

}  // namespace ccosil::testing
