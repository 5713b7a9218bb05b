#include <ccosil/similarity/metric.h>
#include <ccosil/train/fit.h>
#include <sys/resource.h>

#include <csignal>

#include "support/classifiers.h"

namespace ccosil::testing {
namespace {

Model make_small_model() {
  const Table table(
      {{"x", Column::Numbers{0, 1, 5, 6}}, {"kind", Column::Text{"a", "a", "b", "é"}}});
  return fit(table, Labels({"no", "no", "yes", "yes"}, "answer"), {.epochs = 2});
}

}  // namespace

TEST_CASE("exported matrices act on the original features") {
  const auto cases = make_blobs(60, 4, 3);
  const auto x = cases.features().to(torch::kDouble) * make_column({1, 1e3, 1e-3, 7}).t() + 50;
  const Model model = fit(x, cases.labels(), {.rank = 3, .epochs = 3, .precision = torch::kDouble});
  const auto centred = x - x.mean(0);
  CHECK(model.factor().sizes() == at::IntArrayRef{4, 3});
  CHECK(compute_max_relative_error(centred.mm(model.factor()), model.transform(x)) < 1e-9);
  CHECK(compute_max_relative_error(
            (centred / x.std(0, false)).mm(model.factor(Units::standardized)), model.transform(x)) <
        1e-9);
  CHECK(compute_max_relative_error(model.matrix(), model.factor().mm(model.factor().t())) < 1e-14);
}

TEST_CASE("a loaded model predicts exactly as before, on any device") {
  const TemporaryDirectory directory;
  const auto cases = make_blobs(120, 5, 4, 3);
  const auto queries = torch::randn({300, 5}) * 2;
  const ClassifierOptions classifier{generate_classifier_kind(),
                                     {.k = 5, .votes = KnnWeighting::inverse_distance}};
  for (const torch::Device trained_on : list_devices()) {
    Model model = fit(cases.features(), cases.labels() * 7 - 1,
                      {.epochs = 3, .classifier = classifier, .device = trained_on});
    model.notes()["purpose"] = "a test";
    model.save(directory.path("model"));
    for (const torch::Device device : list_devices()) {
      const Model loaded = Model::load(directory.path("model"), {.device = device});
      CHECK(loaded.predict(queries).equal(model.predict(queries)));
      CHECK(compute_max_relative_error(loaded.transform(queries), model.transform(queries)) <=
            (device == trained_on ? 0 : 1e-6));
      loaded.save(directory.path("again"));
      CHECK((directory.read("again") == directory.read("model")));
    }
  }
}

TEST_CASE("text labels and columns survive saving") {
  const TemporaryDirectory directory;
  make_small_model().save(directory.path("model"));
  const Model model = Model::load(directory.path("model"));
  CHECK(model.predict_names(Table({{"kind", Column::Text{"é", "a"}},
                                   {"x", Column::Numbers{6, 0}}})) == Column::Text{"yes", "no"});
  CHECK(model.schema().label == "answer");
}

TEST_CASE("a custom similarity loads into its own class, and no other") {
  class Lookalike : public AsymmetricSimilarity {
   public:
    using AsymmetricSimilarity::AsymmetricSimilarity;
  };
  const TemporaryDirectory directory;
  const auto cases = make_blobs(60, 3, 2);
  const SimilarityFactory skewed = [](int64_t d) {
    return std::make_shared<AsymmetricSimilarity>(d);
  };
  const Model model = fit(cases.features(), cases.labels(), {.similarity = skewed, .epochs = 3});
  model.save(directory.path("model"));
  const auto load = [&](const SimilarityFactory& make) {
    return Model::load(directory.path("model"), {.similarity = make});
  };
  CHECK(load(skewed).transform(cases.features()).equal(model.transform(cases.features())));
  CHECK(load(skewed).predict(cases.features()).equal(model.predict(cases.features())));
  CHECK_ERROR(load({}), "LoadOptions::similarity");
  CHECK_ERROR(load({}), "similarity \"AsymmetricSimilarity\" is from outside");
  CHECK_ERROR(load([](int64_t d) { return std::make_shared<AsymmetricSimilarity>(d + 1); }),
              "has the shape");
  CHECK_ERROR(load([](int64_t d) { return std::make_shared<Lookalike>(d); }), "\"Lookalike\"");
  CHECK_ERROR(load([](int64_t d) { return std::make_shared<Mahalanobis>(d); }),
              "but the instance is");
  CHECK_ERROR(model.matrix(), "not a Metric");
}

TEST_CASE("a truncated model file, or one with any byte changed, is rejected") {
  const TemporaryDirectory directory;
  make_small_model().save(directory.path("model"));
  const std::string original = directory.read("model");
  for (size_t i = 0; i < original.size(); ++i) {
    std::string changed = original;
    changed[i] = static_cast<char>(changed[i] ^ (1 << (i % 8)));
    CHECK_ERROR(Model::load(directory.write("bad", changed)), "cannot load");
    CHECK_ERROR(Model::load(directory.write("bad", original.substr(0, i))), "cannot load");
  }
  CHECK_ERROR(Model::load(directory.write("bad", original + ' ')), "checksum");
  std::string newer = original;
  newer.replace(newer.find(R"("version":"2")"), 13, R"("version":"9")");
  CHECK_ERROR(Model::load(directory.write("bad", newer)), "upgrade ccosil");
  CHECK_ERROR(Model::load(directory.path("absent")), "No such file");
}

TEST_CASE("a save that fails leaves the previous file intact") {
  const TemporaryDirectory directory;
  const Model model = make_small_model();
  directory.write("model", "precious");
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const rlimit full_disk{100, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &full_disk);
  std::string message;
  try {
    model.save(directory.path("model"));
  } catch (const Error& error) {
    message = error.what();
  }
  ::setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  CHECK(message.starts_with("cannot write"));
  CHECK(directory.read("model") == "precious");
  CHECK(directory.file_count() == 1);
  CHECK_ERROR(model.save(directory.path("no/such/directory")), "cannot write");
}

}  // namespace ccosil::testing
