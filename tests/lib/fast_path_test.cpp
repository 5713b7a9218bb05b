// The fast paths for large or unusual inputs, each tested against a reference implementation.
#include <ccosil/detail/energy_index.h>
#include <ccosil/energy/energy.h>
#include <ccosil/search/neighbours.h>
#include <ccosil/similarity/metric.h>

#include "kernels/kernels.h"
#include "support/oracle.h"

namespace ccosil::testing {

TEST_CASE("rows of any value range are ranked exactly") {
  const int64_t width = GENERATE(1, 17, 3000, 20'000, 40'000);
  const auto dtype = GENERATE(torch::kFloat, torch::kDouble);
  const auto noise = torch::randn({width}, dtype);
  const auto tile =
      torch::stack({noise, noise.round(), 1 + noise * 1e-6, (noise * 9).exp(), noise * 1e-42,
                    noise.sign() * 3e38, torch::where(noise > 2.5, noise * 1e9, noise),
                    torch::zeros_like(noise)});
  const auto expected = std::get<0>(tile.sort(1, /*descending=*/true));
  for_each_backend([&](torch::Device device) {
    const auto none = torch::empty({tile.size(0), 0}, torch::dtype(torch::kLong).device(device));
    const auto ranked = kernels::get_kernels(device).rank_rows(tile.to(device), none, {});
    const auto columns = ranked.columns.slice(1, 0, width).to(torch::kCPU, torch::kLong);
    CHECK((ranked.lengths == width).all().item<bool>());
    CHECK(ranked.values.slice(1, 0, width).cpu().equal(expected));
    CHECK(tile.gather(1, columns).equal(expected));
    CHECK(std::get<0>(columns.sort(1)).equal(torch::arange(width).expand_as(columns)));
  });
}

TEST_CASE("a search among many cases is exact, with ties and far from the origin", "[sanitize]") {
  const auto dtype = GENERATE(torch::kFloat, torch::kDouble);
  const auto profile = GENERATE(Profile::squared, Profile::linear);
  const auto noise = torch::randn({9100, 5}, dtype);
  const auto outlying = noise.clone();
  outlying[77] *= 1e6;
  const auto rows =
      std::array{noise, noise.round(), noise + 1e4, outlying}.at(GENERATE(0, 1, 2, 3));
  const auto metric = make_identity_metric(5, {.profile = profile});
  for_each_backend([&](torch::Device device) {
    const auto queries = rows.slice(0, 0, 37).to(device);
    const auto cases = rows.slice(0, 30).to(device);
    const auto expected =
        metric->compare(queries, cases).argsort(/*stable=*/true, 1, /*descending=*/true);
    CHECK(search_nearest_neighbours(*metric, queries, cases, 7).equal(expected.slice(1, 0, 7)));
  });
}

TEST_CASE("the index matches the energies computed without it") {
  const int64_t count = GENERATE(2, 31, 32, 530);
  const bool ties = GENERATE(false, true);
  const auto problem = Problem::make_random(count, 9, count == 530 ? 3 : 2, ties, 0,
                                            GENERATE(torch::kFloat, torch::kDouble));
  for_each_backend([&](torch::Device device) {
    const torch::NoGradGuard no_grad;
    Mahalanobis metric(3);
    AsymmetricSimilarity skewed(3);
    for (Similarity* similarity : std::initializer_list<Similarity*>{&metric, &skewed}) {
      similarity->to(device);
      const auto [cases, queries, none] = problem.to(device);
      const auto embedded = cases.with_features(similarity->embed(cases.features()));
      const auto counts =
          detail::EnergyIndex::build(*similarity, embedded, ViolationPenalty::count);
      const auto extents =
          detail::EnergyIndex::build(*similarity, embedded, ViolationPenalty::extent);
      CHECK(counts.has_value() == (kernels::get_kernels(device).name() == "highway"));
      if (!counts || !extents) continue;
      CHECK(counts->energies(*similarity, similarity->embed(queries))
                .equal(coat_energy(*similarity, queries, cases)));
      CHECK(compute_max_relative_error(extents->energies(*similarity, similarity->embed(queries)),
                                       all_energy(*similarity, queries, cases)) < 1e-12);
    }
  });
}

TEST_CASE("no index is built above the memory limit") {
  Mahalanobis metric(2);
  CHECK_FALSE(detail::EnergyIndex::build(metric, make_blobs(8000, 2, 2), ViolationPenalty::count)
                  .has_value());
}

TEST_CASE("the fused search matches the first k of a stable sort") {
  const auto distances = names(Distance{});
  const Distance distance = distances.at(GENERATE_COPY(range(size_t{0}, distances.size()))).second;
  const auto [queries, cases, k] = GENERATE(table<int64_t, int64_t, int64_t>(
      {{1, 30'000, 5}, {3, 9001, 6000}, {70, 1003, 3}, {5, 7, 7}}));
  CAPTURE(distance, queries, cases);
  const auto rows = torch::randint(-9, 10, {queries + cases, 5}).to(torch::kFloat);
  for_each_backend([&, m = queries, requested = k](torch::Device device) {
    Metric metric(std::make_shared<IdentityEmbedding>(5),
                  {.distance = distance, .profile = Profile::linear});
    const auto a = rows.slice(0, 0, m).to(device);
    const auto b = rows.slice(0, m).to(device);
    CHECK(search_nearest_neighbours(metric, a, b, requested)
              .equal(metric.forward(a, b)
                         .argsort(/*stable=*/true, 1, /*descending=*/true)
                         .slice(1, 0, requested)));
  });
}

TEST_CASE("a Gaussian's sparse gradient equals the dense expression's") {
  const int64_t features = GENERATE(3, 21);
  const int64_t classes = GENERATE(2, 5);
  const auto all = make_blobs(3100, features, classes).to(torch::kCPU);
  const auto cases = all.select(torch::arange(3000))
                         .with_features(all.features().slice(0, 0, 3000).to(torch::kDouble));
  const auto queries = all.features().slice(0, 3000).to(torch::kDouble);
  const auto weights = torch::randn({100, classes}, torch::kDouble);
  const auto gradient = [&](torch::Device device) {
    const auto metric = make_linear_metric(torch::eye(features, torch::kDouble) * 3,
                                           {.profile = Profile::gaussian});
    metric->to(device);
    (relative_energy(*metric, queries.to(device), cases.to(device)) * weights.to(device))
        .sum()
        .backward();
    return metric->parameters()[0].grad();
  };
  const auto expected = [&] {
    const kernels::BackendGuard portable(kernels::Backend::portable);
    return gradient(torch::kCPU);
  }();
  for_each_backend([&](torch::Device device) {
    CHECK(compute_max_relative_error(gradient(device), expected) < 1e-9);
  });
}

TEST_CASE("products of any shape equal LibTorch's") {
  const auto [rows, inner, columns] = GENERATE(table<int64_t, int64_t, int64_t>(
      {{1, 1, 1}, {3, 0, 2}, {16, 5000, 16}, {37, 700, 70}, {300, 9, 50}}));
  const auto a = torch::randn({inner, rows}, torch::kDouble).t();
  const auto b = torch::randn({inner, columns}, torch::kDouble);
  for_each_backend([&](torch::Device device) {
    CHECK(compute_max_relative_error(
              kernels::get_kernels(device).multiply_matrices(a.to(device), b.to(device)), a.mm(b)) <
          1e-13);
  });
}

}  // namespace ccosil::testing
