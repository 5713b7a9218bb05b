// Clustering, and the queries on clustered rows, against the exact ones.
#include <ccosil/search/cluster_index.h>
#include <ccosil/search/clustering.h>
#include <ccosil/search/neighbours.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

/// Clusters of 40 rows, with every 50th row unclustered.
Tensor make_partial_assignment(const Tensor& rows, const std::vector<int64_t>& segment_ends = {}) {
  auto assignment = cluster_rows(rows, 40, segment_ends);
  assignment.slice(0, 0, std::nullopt, 50).fill_(kUnclustered);
  return assignment;
}

void require_cluster_kernels() {
  if (!ClusterIndex::is_supported(torch::kCPU)) SKIP("this build has no cluster kernels");
}

}  // namespace

TEST_CASE("clusters are compact, reproducible and within one segment") {
  const auto rows = torch::rand({6000, 2});
  const auto assignment = cluster_rows(rows, 20, {1000, 1000, 6000});
  CHECK(assignment.equal(cluster_rows(rows, 20, {1000, 1000, 6000})));
  const auto clusters = list_cluster_members(assignment);
  CHECK(std::abs(std::ssize(clusters) - 300) < 30);
  CHECK(std::ranges::all_of(clusters, [&](const Tensor& members) {
    return (members < 1000).eq(members[0] < 1000).all().item<bool>();
  }));
  double square_sum = 0;
  for (const auto& members : clusters) {
    const auto cells = rows.index_select(0, members);
    square_sum += (cells - cells.mean(0)).square().sum().item<double>();
  }
  CHECK(square_sum / 6000 < 0.003);
  CHECK(cluster_rows(torch::ones({5000, 3}), 10).eq(0).all().item<bool>());
  CHECK_ERROR(cluster_rows(rows, 0), "`cluster_size`");
  CHECK_ERROR(cluster_rows(rows, 20, {10}), "`segment_ends`");
}

TEST_CASE("a cluster search is exact under a large margin, and near it under a small one") {
  require_cluster_kernels();
  const auto dtype = GENERATE(torch::kFloat, torch::kDouble);
  const int64_t k = GENERATE(1, 10, 300);
  const auto rows = torch::randn({5000, 4}, dtype);
  const auto left_out = torch::arange(100);
  const auto queries = rows.slice(0, 0, 100) + 0.01;
  const auto metric = make_identity_metric(4);
  const auto expected = search_nearest_neighbours(*metric, queries, rows, k, {left_out});
  const ClusterIndex index(rows, make_partial_assignment(rows));
  const auto complete = index.search(queries, k, INFINITY, left_out);
  CHECK(complete.indices.equal(expected));
  CHECK(
      complete.squared_distances.equal(-minus_squared_distance(queries, rows).gather(1, expected)));
  const auto partial = index.search(queries, k, 1.5, left_out);
  CHECK((partial.squared_distances <= complete.squared_distances.slice(1, k - 1))
            .mean(torch::kDouble)
            .item<double>() > 0.97);
  CHECK(partial.comparison_counts.mean(torch::kDouble).item<double>() < 1200 + 8 * k);
  CHECK(index.search(queries.slice(0, 99), k, 1.5, left_out.slice(0, 99))
            .indices.equal(partial.indices.slice(0, 99)));
}

TEST_CASE("every search finds an unclustered row, and bad arguments are refused") {
  require_cluster_kernels();
  const auto rows = torch::randn({2000, 3});
  const auto assignment = make_partial_assignment(rows);
  const ClusterIndex index(rows, assignment);
  const auto unclustered = torch::arange(0, 2000, 50);
  CHECK(index.search(rows.index_select(0, unclustered), 1, 0).indices.flatten().equal(unclustered));
  CHECK(std::get<0>(index.search(rows.slice(0, 0, 1), 2000, 0).indices.flatten().sort())
            .equal(torch::arange(2000)));
  CHECK(index.search(rows.slice(0, 0, 0), 3, 1).indices.sizes() == at::IntArrayRef{0, 3});
  CHECK_ERROR(index.search(rows, 2001, 1), "`k`");
  CHECK_ERROR(index.search(rows, 1, NAN), "`margin`");
  CHECK_ERROR(index.search(rows.to(torch::kDouble), 1, 1), "dtype");
  CHECK_ERROR(index.search(rows * 1e30, 1, 1), "infinity");
  CHECK_ERROR(ClusterIndex(rows, assignment - 1), "cluster numbers");
}

TEST_CASE("the estimated sums approach the exact ones as the threshold falls") {
  require_cluster_kernels();
  const auto dtype = GENERATE(torch::kFloat, torch::kDouble);
  const double scale = GENERATE(1.0, 8.0);
  const std::vector<int64_t> ends{3000, 3000, 7000, 8000};
  const SoftminInput cases{torch::randn({8000, 3}, dtype), torch::rand({8000}, dtype),
                           torch::rand({8000}, dtype) + 0.5, torch::arange(60)};
  const auto queries = cases.rows.slice(0, 0, 60);
  const auto expected = compute_softmin_sums(queries, cases, ends, {scale});
  const SoftminEstimator estimator(
      ClusterIndex(cases.rows, make_partial_assignment(cases.rows, ends), ClusterUse::estimation,
                   ends),
      scale, cases.values, cases.weights);
  const auto complete = estimator.estimate(queries, 0, cases.left_out).sums;
  CHECK(compute_max_relative_error(complete.log_weights, expected.log_weights) < 1e-5);
  CHECK(compute_max_relative_error(complete.means, expected.means) < 1e-5);
  const auto [sums, counts] = estimator.estimate(queries, 4e-4, cases.left_out);
  CHECK(
      (sums.log_weights.softmax(2) - expected.log_weights.softmax(2)).abs().mean().item<double>() <
      0.005);
  CHECK((sums.means - expected.means).abs().mean().item<double>() < 0.005);
  CHECK(counts.mean(torch::kDouble).item<double>() < 2500);
  CHECK(estimator.estimate(queries.slice(0, 59), 4e-4, cases.left_out.slice(0, 59))
            .sums.log_weights.equal(sums.log_weights.slice(0, 59)));
}

TEST_CASE("a sample of a cluster is unbiased, even if its rows are sorted") {
  require_cluster_kernels();
  const auto rows = torch::linspace(0, 1, 20'000).unsqueeze(1);
  const SoftminInput cases{rows, rows.flatten()};
  const auto assignment = torch::arange(20'000).floor_divide(2000);
  const auto queries = torch::rand({50, 1});
  const auto [sums, counts] =
      SoftminEstimator(ClusterIndex(rows, assignment, ClusterUse::estimation), 4, cases.values)
          .estimate(queries, 2e-3);
  const auto expected = compute_softmin_sums(queries, cases, {20'000}, {4});
  CHECK(counts.max().item<int64_t>() < 1500);
  CHECK((sums.log_weights - expected.log_weights).abs().max().item<double>() < 0.01);
  CHECK((sums.means - expected.means).abs().max().item<double>() < 0.005);
  CHECK_ERROR(SoftminEstimator(ClusterIndex(rows, assignment), 4), "`ClusterUse::estimation`");
}

TEST_CASE("under a steep kernel, a query scans only the clusters around it") {
  require_cluster_kernels();
  const auto rows = torch::rand({8000, 2});
  const auto queries = torch::rand({100, 2});
  const auto [sums, counts] =
      SoftminEstimator(ClusterIndex(rows, cluster_rows(rows, 40), ClusterUse::estimation), 3000)
          .estimate(queries, 1e-3);
  const auto expected = compute_softmin_sums(queries, {rows}, {8000}, {3000}).log_weights;
  CHECK((sums.log_weights - expected).abs().max().item<double>() < 0.01);
  CHECK(counts.mean(torch::kDouble).item<double>() < 1000);
}

TEST_CASE("under a steep kernel, a query finds the outermost row of another segment's cluster") {
  require_cluster_kernels();
  auto rows = torch::cat({torch::randn({300, 2}) + 10, torch::randn({300, 2})});
  rows[599] = 10;
  const auto queries = rows.slice(0, 599) + 0.01;
  const auto sums = SoftminEstimator(ClusterIndex(rows, torch::arange(600).floor_divide(300),
                                                  ClusterUse::estimation, {300, 600}),
                                     20)
                        .estimate(queries, 2e-3)
                        .sums;
  const auto expected = compute_softmin_sums(queries, {rows}, {300, 600}, {20});
  CHECK((sums.log_weights - expected.log_weights).abs().max().item<double>() < 1e-3);
}

TEST_CASE("an isolated row that excludes itself gets the weight of the others") {
  require_cluster_kernels();
  const auto rows = torch::rand({4000, 2});
  rows[0] = 3;
  const auto assignment = cluster_rows(rows, 40);
  assignment[0] = 1000;
  const SoftminInput cases{.rows = rows, .left_out = torch::arange(1)};
  const auto sums = SoftminEstimator(ClusterIndex(rows, assignment, ClusterUse::estimation), 200)
                        .estimate(rows.slice(0, 0, 1), 1e-3, cases.left_out)
                        .sums;
  const auto expected = compute_softmin_sums(rows.slice(0, 0, 1), cases, {4000}, {200});
  CHECK((sums.log_weights - expected.log_weights).abs().item<double>() < 0.01);
}

TEST_CASE("a query beside an outlier scans its wide cluster") {
  require_cluster_kernels();
  // The outliers are one cluster, and the second segment.
  const auto outliers = 100 * normalize_rows(torch::randn({20, 5}));
  const auto rows = torch::cat({torch::randn({2000, 5}), outliers});
  const SoftminEstimator estimator(ClusterIndex(rows, cluster_rows(rows, 50, {2000, 2020}),
                                                ClusterUse::estimation, {2000, 2020}),
                                   2);
  CHECK(
      estimator.estimate(outliers + 0.1, 1e-3).sums.log_weights.argmax(2).eq(1).all().item<bool>());
}

}  // namespace ccosil::testing
