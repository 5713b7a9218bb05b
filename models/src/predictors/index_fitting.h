#pragma once

#include <ccosil/predictors/indexed_classifier.h>

// Clusters a predictor's embedded cases, and measures which tolerance keeps its results.
namespace ccosil::detail {

/// The recall of a search is measured on this many neighbours.
constexpr int64_t kMeasuredNeighbourCount = 10;

/// Int32 `[n]`: the clusters of `rows`, as in `cluster_rows`, at the size that suits an index.
torch::Tensor cluster_cases(const torch::Tensor& rows, const std::vector<int64_t>& segment_ends);

/// The indices of the cases that serve as queries in a measurement, each excluding itself.
torch::Tensor sample_measurement_cases(const CaseBase& cases);

/// Empty unless the recall is high enough for a fraction of the exact search's work.
CaseClusters fit_search_clusters(const CaseBase& embedded);

/// Float64 probabilities `[m, classes]` or regression targets `[m]`, and the mean comparison count.
using MeasuredPredictions = std::pair<torch::Tensor, double>;

/// `assignments` at the largest threshold under which `predict(threshold)` agrees with the `exact`
/// predictions for `queries`. Empty if none does for a fraction of the exact work.
CaseClusters choose_prediction_threshold(const torch::Tensor& assignments, const CaseBase& queries,
                                         const torch::Tensor& exact,
                                         const std::function<MeasuredPredictions(double)>& predict);

}  // namespace ccosil::detail
