#include "index_fitting.h"

#include <ccosil/core/interrupt.h>
#include <ccosil/search/cluster_index.h>
#include <ccosil/search/clustering.h>

#include <cmath>
#include <numbers>

namespace ccosil::detail {
namespace {

/// An index that compares a query with over a third of the cases saves too little.
bool saves_work(const CaseClusters& clusters) {
  return 3 * clusters.comparison_count <= static_cast<double>(clusters.assignments.size(1));
}

/// Each query's log loss under probabilities, or its squared error under regression targets.
torch::Tensor compute_query_losses(const torch::Tensor& predictions, const CaseBase& queries) {
  if (queries.is_regression()) return (predictions - queries.outcomes()).square();
  return -predictions.gather(1, queries.codes().unsqueeze(1)).clamp_min(1e-15).log();
}

/// `CaseClusters::agreement`, if the predictions meet every limit.
std::optional<double> measure_agreement(const torch::Tensor& predictions,
                                        const torch::Tensor& exact, const CaseBase& queries) {
  // One difference in 1,024 rows bounds the true rate below 0.5%, at a confidence of 95%.
  constexpr double kMinAgreement = 0.999;
  constexpr double kMaxLossChange = 0.01;
  constexpr double kMaxTotalVariation = 0.01;
  // A log loss near 0 has no stable relative change.
  constexpr double kMinLogLoss = 1e-3;
  const bool is_regression = queries.is_regression();
  const auto exact_losses = compute_query_losses(exact, queries);
  const auto loss = exact_losses.mean().item<double>();
  const auto changes = compute_query_losses(predictions, queries) - exact_losses;
  // The mean change plus two standard errors.
  const auto change_bound =
      (changes.mean().abs() + (2 * changes.std() / std::sqrt(queries.size()))).item<double>();
  const auto differences = predictions - exact;
  const double agreement =
      is_regression
          ? 1 - (differences.square().mean().item<double>() / loss)
          : (predictions.argmax(1) == exact.argmax(1)).mean(torch::kDouble).item<double>();
  const bool is_close =
      agreement >= kMinAgreement &&
      change_bound <= kMaxLossChange * std::max(loss, is_regression ? 0 : kMinLogLoss) &&
      (is_regression || differences.norm(1, 1).mean().item<double>() / 2 <= kMaxTotalVariation);
  return is_close ? std::optional(agreement) : std::nullopt;
}

}  // namespace

torch::Tensor cluster_cases(const torch::Tensor& rows, const std::vector<int64_t>& segment_ends) {
  // A query weighs every centroid, and scans its nearest clusters in full.
  const int64_t cluster_size = std::lround(std::sqrt(rows.size(0)) / 2);
  return cluster_rows(rows, cluster_size, segment_ends).to(torch::kInt);
}

torch::Tensor sample_measurement_cases(const CaseBase& cases) {
  constexpr int64_t kQueryCount = 1024;
  const auto balanced = cases.sample_with_rare_classes(kQueryCount).indices;
  // Its classes' counts are rounded down, and with many classes it has one case of each.
  return balanced.size(0) >= kQueryCount
             ? cases.sample_stratified_indices(kQueryCount + (kQueryCount / 4), balanced)
             : torch::cat(
                   {balanced, cases.sample_stratified_indices(kQueryCount - balanced.size(0))});
}

CaseClusters fit_search_clusters(const CaseBase& embedded) {
  // About three standard errors above 0.99.
  constexpr double kMinRecall = 0.993;
  constexpr double kFirstMargin = 1.0 / 32;
  constexpr double kMaxMargin = 4;
  constexpr int kBisectionCount = 3;
  const auto indices = sample_measurement_cases(embedded);
  const auto queries = embedded.features().index_select(0, indices);
  const auto assignment = [&] {
    const auto rows = embedded.features().contiguous();
    // Larger clusters waste comparisons, and smaller ones have too much overhead each.
    return reassign_rows(rows, cluster_rows(rows, std::lround(5 * std::cbrt(rows.size(0)))));
  }();
  const ClusterIndex index(embedded.features(), assignment);
  const auto assignments = assignment.to(torch::kInt).unsqueeze(0);
  const auto search = [&](double margin) {
    check_interrupt();
    return index.search(queries, kMeasuredNeighbourCount, margin, indices);
  };
  // By distance, so that any of several equally near cases counts.
  const auto radii = search(INFINITY).squared_distances.slice(1, kMeasuredNeighbourCount - 1);
  const auto measure = [&](double margin) {
    const auto nearest = search(margin);
    return CaseClusters{assignments, margin,
                        (nearest.squared_distances <= radii).mean(torch::kDouble).item<double>(),
                        nearest.comparison_counts.mean(torch::kDouble).item<double>()};
  };
  CaseClusters best = measure(kFirstMargin);
  while (best.agreement < kMinRecall && best.tolerance < kMaxMargin && saves_work(best))
    best = measure(2 * best.tolerance);
  double lower = best.tolerance / 2;
  for (int step = 0; step < kBisectionCount && best.agreement >= kMinRecall; ++step) {
    const CaseClusters middle = measure(std::sqrt(lower * best.tolerance));
    if (middle.agreement >= kMinRecall) {
      best = middle;
    } else {
      lower = middle.tolerance;
    }
  }
  return best.agreement >= kMinRecall && saves_work(best) ? best : CaseClusters();
}

CaseClusters choose_prediction_threshold(
    const torch::Tensor& assignments, const CaseBase& queries, const torch::Tensor& exact,
    const std::function<MeasuredPredictions(double)>& predict) {
  constexpr double kMaxThreshold = 1.0 / 512;
  constexpr int kThresholdCount = 20;
  for (int step = 0; step < kThresholdCount; ++step) {
    check_interrupt();
    const double threshold = std::ldexp(kMaxThreshold, -step);
    const auto [predictions, count] = predict(threshold);
    if (!saves_work({.assignments = assignments, .comparison_count = count})) break;
    if (const auto agreement = measure_agreement(predictions, exact, queries))
      return {assignments, threshold, *agreement, count};
  }
  return {};
}

}  // namespace ccosil::detail
