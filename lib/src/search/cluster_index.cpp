#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/search/cluster_index.h>

#include <numbers>
#include <numeric>
#include <span>

#include "core/operands.h"
#include "kernels/cluster_kernels.h"
#include "left_out.h"

namespace ccosil {
namespace {

/// Groups the rows by a counting sort. Within each segment, each value of `assignment` is a
/// cluster.
kernels::ClusterLayout make_cluster_layout(std::span<const int64_t> assignment,
                                           const std::vector<int64_t>& segment_ends) {
  const auto [minimum, maximum] = std::ranges::minmax(assignment);
  require(minimum >= kUnclustered && maximum >= 0 && maximum < int64_t{1} << 24,
          "the cluster numbers must be from -1 to 2^24 - 1, and not all -1");
  kernels::ClusterLayout layout{.order = torch::empty({std::ssize(assignment)}, torch::kLong)};
  layout.positions = torch::empty_like(layout.order);
  auto* const order = layout.order.data_ptr<int64_t>();
  auto* const positions = layout.positions.data_ptr<int64_t>();
  // By cluster number plus 1: first the size, then the next free position.
  std::vector<int64_t> slots(static_cast<size_t>(maximum) + 2);
  int64_t first_row = 0;
  for (const int64_t end_row : segment_ends) {
    std::vector<int64_t> keys;
    for (int64_t row = first_row; row < end_row; ++row) {
      if (slots[assignment[row] + 1]++ == 0) keys.push_back(assignment[row] + 1);
    }
    std::ranges::sort(keys);
    if (!keys.empty() && keys.front() == 0) layout.unclustered.push_back(layout.cluster_count());
    for (const int64_t key : keys)
      layout.starts.push_back(layout.starts.back() +
                              std::exchange(slots[key], layout.starts.back()));
    for (int64_t row = first_row; row < end_row; ++row) {
      positions[row] = slots[assignment[row] + 1]++;
      order[positions[row]] = row;
    }
    for (const int64_t key : keys) slots[key] = 0;
    layout.segment_starts.push_back(layout.cluster_count());
    first_row = end_row;
  }
  return layout;
}

/// Steps through each cluster by the golden ratio of its size, so that its first rows are spread
/// evenly over it, however the rows were sorted.
void interleave_rows(const kernels::ClusterLayout& layout) {
  auto* const order = layout.order.data_ptr<int64_t>();
  auto* const positions = layout.positions.data_ptr<int64_t>();
  std::vector<int64_t> rows;
  for (const auto [first, last] : std::views::pairwise(layout.starts)) {
    const int64_t size = last - first;
    int64_t step = std::lround(static_cast<double>(size) / std::numbers::phi);
    while (std::gcd(step, size) != 1) ++step;
    rows.assign(order + first, order + last);
    for (int64_t position = first, index = 0; position < last; ++position) {
      index += index + step < size ? step : step - size;
      order[position] = rows[index];
      positions[rows[index]] = position;
    }
  }
}

}  // namespace

bool ClusterIndex::is_supported(torch::Device device) {
  return kernels::find_cluster_kernels(device) != nullptr;
}

ClusterIndex::ClusterIndex(const torch::Tensor& rows, const torch::Tensor& assignment,
                           ClusterUse use, const std::vector<int64_t>& segment_ends) {
  detail::check_float_matrix(rows, "the rows");
  require(rows.size(0) > 0, "a cluster index needs at least one row");
  require(is_supported(rows.device()),
          "a cluster index needs rows on the CPU, and a build with Highway");
  detail::check_integer_vector(assignment, rows.size(0), "`assignment`");
  const auto ends = segment_ends.empty() ? std::vector{rows.size(0)} : segment_ends;
  detail::check_segment_ends(ends, rows.size(0));
  auto layout = make_cluster_layout(to_vector<int64_t>(assignment), ends);
  layout.use = use;
  if (use == ClusterUse::estimation) interleave_rows(layout);
  clusters_ = std::make_shared<kernels::PackedClusters>(
      kernels::find_cluster_kernels(rows.device())
          ->pack(rows.detach().resolve_neg(), std::move(layout)));
}

torch::Tensor ClusterIndex::check_queries(const torch::Tensor& queries,
                                          const torch::Tensor& left_out) const {
  detail::check_float_matrix(queries, clusters_->centroids.size(1), "the queries");
  require(is_supported(queries.device()) && !queries.is_neg() &&
              queries.scalar_type() == clusters_->centroids.scalar_type(),
          "the queries must be on the CPU, with the dtype of the rows and no negative bit");
  return detail::validate_left_out({.left_out = left_out}, queries, clusters_->row_count());
}

ClusterIndex::Nearest ClusterIndex::search(const torch::Tensor& queries, int64_t k, double margin,
                                           const torch::Tensor& left_out) const {
  const auto excluded = check_queries(queries, left_out);
  const int64_t count = clusters_->row_count();
  require(k >= 1 && k <= count, "`k` must be between 1 and the {} rows, not {}", count, k);
  require(margin >= 0, "`margin` must be at least 0, not {}", margin);
  auto [values, indices, comparison_counts] =
      kernels::find_cluster_kernels(queries.device())
          ->search(queries, *clusters_, std::min(count, k + excluded.size(1)), margin);
  detail::check_finite_similarities(values);
  if (excluded.size(1) == 0) return {indices, values.abs_(), comparison_counts};
  const auto kept = detail::find_included_columns(indices, excluded, k, /*check=*/true);
  return {indices.gather(1, kept), values.gather(1, kept).abs_(), comparison_counts};
}

}  // namespace ccosil
