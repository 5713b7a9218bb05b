#include "outliers.h"

#include <ccosil/core/tensors.h>
#include <ccosil/data/text.h>

namespace ccosil::detail {

torch::Tensor find_isolated_targets(const Labels& labels) {
  // Fewer distinct targets are too few to estimate their range.
  constexpr int64_t kMinDistinctTargets = 20;
  constexpr int64_t kMaxIsolatedTargets = 5;
  constexpr int64_t kRowsPerIsolatedTarget = 100;
  constexpr double kGapRatio = 20;
  const auto& targets = labels.values();
  if (!labels.is_regression() || sorted_unique(targets).size(0) < kMinDistinctTargets)
    return torch::empty({0}, torch::kLong);
  const int64_t max_count =
      std::clamp<int64_t>(targets.size(0) / kRowsPerIsolatedTarget, 1, kMaxIsolatedTargets);
  const auto [deviations, rows] = (targets - targets.median()).abs().topk(max_count + 1);
  const auto gaps = (deviations.slice(0, 0, -1) > kGapRatio * deviations.slice(0, 1)).nonzero();
  return std::get<0>(
      rows.slice(0, 0, gaps.numel() > 0 ? gaps.max().item<int64_t>() + 1 : 0).sort());
}

Warnings report_far_outliers(const Preprocessor& preprocessor, const Table& rows) {
  constexpr double kMinBoundRatio = 10;
  const auto bounds = preprocessor.get_bounds();
  const auto& columns = preprocessor.feature_columns();
  std::vector<std::string> names;
  for (const int64_t feature : to_vector<int64_t>(bounds.isfinite().any(0).nonzero())) {
    // A column's first feature is its number.
    if (feature > 0 && columns[feature - 1] == columns[feature]) continue;
    const auto centre = preprocessor.centre()[feature].item<double>();
    const auto offsets =
        rows.values().select(1, static_cast<int64_t>(columns[feature])).cpu() - centre;
    const auto limits = kMinBoundRatio * (bounds.select(1, feature) - centre);
    if (((offsets < limits[0]) | (offsets > limits[1])).any().item<bool>())
      names.push_back(preprocessor.get_column_name(columns[feature]));
  }
  if (names.empty()) return {};
  return {{WarningCode::masked_outliers,
           "clipped far outliers in these columns: " + format_name_list(names, 12), "missing"}};
}

}  // namespace ccosil::detail
