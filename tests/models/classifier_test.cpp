#include <ccosil/predictors/coat.h>
#include <ccosil/predictors/knn.h>
#include <ccosil/similarity/metric.h>

#include <future>

#include "support/classifiers.h"

namespace ccosil::testing {

TEST_CASE("the energy classifiers take the argmin of the worked values") {
  const CaseBase cases(make_column({0, 1, 3, 4, 4, 8}), make_longs({-1, -1, 7, -1, 7, 1'000'000}));
  const auto queries = make_column({2, 5});
  CHECK(Coat(make_identity_metric(1), cases).predict(queries).equal(make_longs({-1, 1'000'000})));
  CHECK(CcoatA(make_identity_metric(1), cases).predict(queries).equal(make_longs({-1, 7})));
  CHECK(CcoatR(make_identity_metric(1), cases).predict(queries).equal(make_longs({7, 7})));
  CHECK(Coat(make_identity_metric(1), cases)
            .energies(queries)
            .equal(make_longs({8, 11, 14, 14, 7, 6}).view({2, 3})));
}

TEST_CASE("a query is predicted the same alone and in a batch") {
  const ClassifierKind kind = generate_classifier_kind();
  const auto cases = make_blobs(90, 5, 4, 2);
  const auto queries = torch::cat({cases.features().slice(0, 0, 6), torch::randn({14, 5})});
  const auto factor = torch::randn({5, 5});
  for_each_backend([&](torch::Device device) {
    const auto classifier =
        make_classifier(std::make_shared<Mahalanobis>(factor.to(device)), cases, {kind});
    std::vector<Tensor> single_predictions;
    for (const auto& query : queries.split(1))
      single_predictions.push_back(classifier->predict(query));
    CHECK(classifier->predict(queries).equal(torch::cat(single_predictions)));
  });
}

TEST_CASE("classifiers reject invalid arguments, and accept an empty batch") {
  const ClassifierKind kind = generate_classifier_kind();
  const auto cases = make_blobs(8, 2, 2);
  CHECK_ERROR(make_classifier(make_identity_metric(2),
                              {cases.features(), torch::zeros({8}, torch::kLong)}, {kind}),
              "one class");
  CHECK_ERROR(Knn(make_identity_metric(2), cases, {.k = 9}), "k must be between 1 and the 8 cases");
  CHECK_ERROR(make_classifier(nullptr, cases, {kind}), "null");
  for_each_backend([&](torch::Device device) {
    const auto classifier =
        make_classifier(make_identity_metric(2, {.profile = Profile::gaussian}), cases.to(device),
                        {kind, {.votes = KnnWeighting::inverse_distance}});
    CHECK(classifier->predict(torch::empty({0, 2})).sizes() == at::IntArrayRef{0});
    CHECK_ERROR(classifier->predict(torch::ones({1, 3})), "must have 2 features");
    CHECK_ERROR(classifier->predict(torch::full({1, 2}, NAN)), "NaN");
  });
}

TEST_CASE("under an exponential, the nearest cases decide a distant query") {
  const ClassifierKind kind = generate_classifier_kind();
  const CaseBase cases(make_column({0, 100, 200, 1000, 1100, 1200}).to(torch::kFloat),
                       make_longs({0, 0, 0, 1, 1, 1}));
  for_each_backend([&](torch::Device device) {
    const auto classifier = make_classifier(make_identity_metric(1, {.profile = Profile::gaussian}),
                                            cases.to(device), {kind});
    CHECK(
        classifier->predict(make_column({-5000, 150, 1050, 1500})).equal(make_longs({0, 0, 1, 1})));
  });
}

TEST_CASE("a query equally far from two classes resolves to the one that sorts first") {
  const ClassifierKind kind = generate_classifier_kind();
  const auto dtype = GENERATE(torch::kFloat, torch::kDouble);
  const auto rows = make_column({-0.7, -0.3, -0.1, 0.1, 0.3, 0.7}).to(dtype);
  for_each_backend([&](torch::Device device) {
    for (const auto& labels : {make_longs({5, 5, 5, 9, 9, 9}), make_longs({9, 9, 9, 5, 5, 5})}) {
      for (const int64_t k : {1, 2, 3}) {
        const auto classifier = make_classifier(
            make_identity_metric(1), CaseBase(rows, labels).to(device), {kind, {.k = k}});
        CHECK(classifier->predict(make_column({0})).item<int64_t>() == 5);
      }
    }
  });
}

TEST_CASE("a tied vote resolves to the nearest neighbour's class") {
  const Knn knn(make_identity_metric(1), {make_column({3, 2, 1}), make_longs({0, 1, 2})});
  CHECK(knn.predict(make_column({0, 9})).equal(make_longs({2, 0})));
  CHECK(knn.neighbours(make_column({0})).equal(make_longs({2, 1, 0}).unsqueeze(0)));
}

TEST_CASE("left_out excludes by row index, not by rank") {
  const CaseBase cases(make_column({0, 0, 5, 9}), make_longs({1, 0, 1, 0}));
  const auto own_indices = make_longs({0, 1});
  for_each_backend([&](torch::Device device) {
    const Knn knn(make_identity_metric(1), cases.to(device), {.k = 1});
    CHECK(knn.neighbours(make_column({0, 0}), own_indices).squeeze().equal(make_longs({1, 0})));
    CHECK(knn.predict(make_column({0, 0}), own_indices).equal(make_longs({0, 1})));
    const auto without_first = cases.select(make_longs({1, 2, 3})).to(device);
    CHECK(Coat(make_identity_metric(1), cases.to(device))
              .energies(make_column({0}), make_longs({0}))
              .equal(Coat(make_identity_metric(1), without_first).energies(make_column({0}))));
  });
}

TEST_CASE("under inverse-distance votes, exact matches alone vote") {
  const CaseBase cases(make_column({0, 1e-6, 2e-6, 3e-6, 10, 14, 15}),
                       make_longs({1, 0, 0, 0, 1, 0, 0}));
  for_each_backend([&](torch::Device device) {
    const Knn weighted(make_identity_metric(1), cases.to(device),
                       {.k = 3, .votes = KnnWeighting::inverse_distance});
    CHECK(weighted.predict(make_column({0, 11, 12})).equal(make_longs({1, 1, 0})));
  });
  CHECK(
      Knn(make_identity_metric(1), cases).predict(make_column({0, 11})).equal(make_longs({0, 0})));
}

TEST_CASE("a classifier follows its similarity when that changes") {
  const auto metric = std::make_shared<Mahalanobis>(torch::tensor({{1.0F}, {0.0F}}));
  const Knn knn(metric, {torch::tensor({{0.0F, 1.0F}, {1.0F, 0.0F}}), make_longs({0, 1})},
                {.k = 1});
  const auto query = torch::zeros({1, 2});
  CHECK(knn.predict(query).item<int64_t>() == 0);
  metric->parameters()[0].data().copy_(torch::tensor({{0.0F}, {1.0F}}));
  CHECK(knn.predict(query).item<int64_t>() == 1);
}

TEST_CASE("several threads can predict at once") {
  const auto classifier = make_classifier(std::make_shared<Mahalanobis>(6), make_blobs(400, 6, 3),
                                          {generate_classifier_kind()});
  const auto queries = torch::randn({200, 6});
  const auto expected = classifier->predict(queries);
  std::vector<std::future<Tensor>> results(8);
  for (auto& result : results)
    result = std::async(std::launch::async, [&] { return classifier->predict(queries); });
  for (auto& result : results) CHECK(result.get().equal(expected));
}

}  // namespace ccosil::testing
