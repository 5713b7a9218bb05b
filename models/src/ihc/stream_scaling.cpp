#include "stream_scaling.h"

#include <ccosil/analysis/order_dependence.h>
#include <ccosil/core/tensors.h>

#include <algorithm>
#include <bit>

#include "distance_scans.h"

namespace ccosil::detail {
namespace {

/// Fewer rows say too little about outliers and trends.
constexpr int64_t kMinRowsForStatistics = 32;

/// Clamps the few most extreme values on each side if they are far from the others.
void clamp_outliers(std::span<double> cells, std::vector<double> present) {
  constexpr double kMaxGapInRanges = 3;
  const auto tail = std::ssize(present) / 200 + 1;
  std::ranges::nth_element(present, present.begin() + tail);
  const double low = present[tail];
  std::ranges::nth_element(present, present.end() - tail - 1);
  const double high = *(present.end() - tail - 1);
  const double margin = kMaxGapInRanges * (high - low);
  if (margin == 0) return;
  for (double& cell : cells) cell = std::clamp(cell, low - margin, high + margin);
}

/// Whether at most 1% of the steps go against the direction of the others.
bool is_monotonic(const std::vector<double>& values) {
  constexpr int64_t kMinStepCount = 8;
  int64_t rise_count = 0;
  int64_t fall_count = 0;
  for (const auto& [before, after] : std::views::pairwise(values)) {
    rise_count += after > before ? 1 : 0;
    fall_count += after < before ? 1 : 0;
  }
  const auto [fewer, more] = std::minmax(rise_count, fall_count);
  return more >= kMinStepCount && 100 * fewer <= more;
}

}  // namespace

int64_t get_next_refit(int64_t arrival_count) {
  constexpr int64_t kRefitInterval = 1024;
  if (arrival_count >= kRefitInterval) return (arrival_count / kRefitInterval + 1) * kRefitInterval;
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(arrival_count) + 1));
}

Preprocessor fit_stream_scaling(const Table& rows, const torch::Tensor& labels) {
  const auto columns = rows.values().t().clone(torch::MemoryFormat::Contiguous);
  for (const auto& [index, field] : std::views::enumerate(rows.fields())) {
    const std::span cells(columns.data_ptr<double>() + (index * rows.row_count()),
                          static_cast<size_t>(rows.row_count()));
    auto present = cells | std::views::filter([](double x) { return !std::isnan(x); }) |
                   std::ranges::to<std::vector>();
    if (field.is_categorical() || std::ssize(present) < kMinRowsForStatistics) continue;
    if (is_monotonic(present) && !depends_on_order(labels)) {
      std::ranges::fill(cells, 0);
    } else {
      clamp_outliers(cells, std::move(present));
    }
  }
  const Table clamped = rows.with_values(columns.t());
  return Preprocessor(clamped).round_statistics(clamped, Scaling::standard);
}

bool is_scaling_stale(const Preprocessor& preprocessor, const Table& rows,
                      const torch::Tensor& features) {
  constexpr double kMaxScaleRatio = 3;
  // The clamp limits the effect of a few outliers.
  const auto scales = to_vector<double>(features.clamp(-10, 10).std(0, /*unbiased=*/false));
  for (const auto& [column, field] : std::views::enumerate(rows.fields())) {
    if (field.is_categorical()) {
      if (!std::ranges::includes(preprocessor.fields()[column].categories, field.categories))
        return true;
      continue;
    }
    const double scale = scales[std::ranges::lower_bound(preprocessor.feature_columns(), column) -
                                preprocessor.feature_columns().begin()];
    if (scale <= kMaxScaleRatio && scale >= 1 / kMaxScaleRatio) continue;
    // A constant column needs no scaling.
    const auto cells = rows.values().select(1, column).nan_to_num(0);
    if ((cells != cells[0]).any().item<bool>()) return true;
  }
  return false;
}

torch::Tensor compute_radii(Similarity& similarity, const IhcState& state) {
  constexpr int64_t kTileRows = 32;
  const torch::NoGradGuard no_grad;
  const auto embedded = to_column_major(similarity.embed(state.features));
  const auto labels = to_vector<int32_t>(state.labels);
  std::vector<double> radii;
  for (const auto& rows : embedded.split(kTileRows)) {
    const auto distances =
        similarity.distance(rows, embedded).to(torch::kCPU, torch::kFloat).contiguous();
    for (const auto* row = distances.const_data_ptr<float>();
         row < distances.const_data_ptr<float>() + distances.numel(); row += labels.size())
      radii.push_back(
          find_nearest_enemy_distance(row, labels.data(), labels[radii.size()], labels.size()) / 2);
  }
  return torch::tensor(radii, torch::kDouble);
}

}  // namespace ccosil::detail
