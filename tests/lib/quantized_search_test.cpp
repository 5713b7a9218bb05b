// Searches that are large enough to scan 8-bit rows, against the full matrix of distances.
#include <ccosil/core/tensors.h>
#include <ccosil/detail/search_cache.h>
#include <ccosil/search/cluster_index.h>
#include <ccosil/search/clustering.h>
#include <ccosil/search/neighbours.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

void check_search_is_exact(const Tensor& queries, const Tensor& rows, int64_t k) {
  const auto squared = make_identity_metric(rows.size(1));
  Metric rooted(std::make_shared<IdentityEmbedding>(rows.size(1)), {.profile = Profile::laplace});
  const auto expected = select_top_k(minus_squared_distance(queries, rows), k).second;
  CHECK(search_nearest_neighbours(*squared, queries, rows, k).equal(expected));
  CHECK(search_nearest_neighbours(rooted, queries, rows, k)
            .equal(select_top_k(-distance_matrix(queries, rows), k).second));
}

/// Runs `test` with the CPU kernels of each instruction set.
void for_each_instruction_set(const std::function<void()>& test) {
  for_each_backend([&](torch::Device device) {
    if (ClusterIndex::is_supported(device)) test();
  });
}

}  // namespace

TEST_CASE("a wide search has the exact order at any offset and scale, with ties and outliers") {
  const auto [width, dtype] = GENERATE(std::pair(9, torch::kFloat), std::pair(33, torch::kDouble),
                                       std::pair(200, torch::kFloat));
  const auto [offset, scale] = GENERATE(std::pair(0.0, 1.0), std::pair(1e3, 1e-2),
                                        std::pair(0.0, 1e-20), std::pair(0.0, 1e14));
  auto rows = torch::randn({6001, width}, dtype);
  // Near ties, equal rows and an outlier.
  rows.slice(0, 5001) = rows.slice(0, 0, 1000) * (1 + 1e-6 * torch::randn({1000, 1}).round());
  rows[4000] *= 1000;
  const auto queries = (rows.slice(0, 0, 59) + 0.5 * torch::randn({59, width})) * scale + offset;
  for_each_instruction_set([&] { check_search_is_exact(queries, rows * scale + offset, 3); });
}

TEST_CASE("a wide search is exact where the codes reach their limits") {
  // Equal signs maximize a chunk's dot product, and a single large feature maximizes one code.
  const auto signs = torch::randn({3000, 1}).sign() * (1 + 0.1 * torch::rand({3000, 64}));
  const auto spikes =
      8 * torch::one_hot(torch::randint(64, {3000}, torch::kLong), 64) * torch::randn({3000, 1});
  const auto rows = torch::cat({signs, spikes + 0.01 * torch::randn({3000, 64})});
  for_each_instruction_set([&] { check_search_is_exact(rows.slice(0, 0, 6000, 40), rows, 10); });
}

TEST_CASE("a wide search is exact among many equal rows, and reports a NaN") {
  auto rows = torch::randn({8000, 16});
  rows.slice(0, 0, 8000, 3) = rows[0].clone();
  const auto queries = rows.slice(0, 0, 150) + 0.01;
  check_search_is_exact(queries, rows, 5);
  rows[7001][3] = NAN;
  CHECK_ERROR(search_nearest_neighbours(*make_identity_metric(16), queries, rows, 5), "NaN");
}

TEST_CASE("single queries get the same neighbours before and after their cases are cached") {
  const auto rows = to_column_major(torch::randn({40'001, 70}));
  const auto queries = torch::randn({12, 70});
  const auto metric = make_identity_metric(70);
  const auto expected = select_top_k(minus_squared_distance(queries, rows), 4).second;
  detail::SearchCache cache;
  for (int64_t row = 0; row < queries.size(0); ++row)
    CHECK(detail::search_with_cache(*metric, queries.narrow(0, row, 1), rows, 4, {.embedded = true},
                                    cache)
              .equal(expected.narrow(0, row, 1)));
}

TEST_CASE("a search of large, wide clusters is exact under an infinite margin") {
  const auto rows = torch::randn({4000, 40}) + 5 * torch::randn({8, 40}).repeat({500, 1});
  const auto queries = rows.slice(0, 0, 70) + 0.3 * torch::randn({70, 40});
  const auto assignment = cluster_rows(rows, 300);
  for_each_instruction_set([&] {
    const auto [values, indices] = select_top_k(minus_squared_distance(queries, rows), 10);
    const auto nearest = ClusterIndex(rows, assignment).search(queries, 10, INFINITY);
    CHECK(nearest.indices.equal(indices));
    CHECK(nearest.squared_distances.equal(-values));
  });
}

}  // namespace ccosil::testing
