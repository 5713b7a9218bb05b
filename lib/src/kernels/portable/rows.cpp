// T1 from two sorts: one by similarity, then one by class. Prefix sums over the first order give
// totals over all cases, and over the second, totals within a class.
#include "common.h"
#include "kernels/kernels.h"

namespace ccosil::kernels {
namespace {

using portable::compute_prefix_sums;

/// Rows from most to least similar. Left-out cases come last, in an extra class of their own.
struct SortedRows {
  torch::Tensor values;
  torch::Tensor order;
  torch::Tensor codes;

  SortedRows(const torch::Tensor& tile, const Columns& columns) {
    std::tie(values, order) =
        portable::mask_left_out(tile, columns.left_out).sort(1, /*descending=*/true);
    codes = columns.codes.take(order).masked_fill_(values.isneginf(), columns.classes());
  }
};

/// The same entries grouped by class, in the same order within each.
struct Grouped {
  torch::Tensor codes;
  torch::Tensor indices;  ///< each entry's index in the sorted row
  torch::Tensor bounds;   ///< where each class starts, the left-out one and the end included
  torch::Tensor starts;   ///< where each entry's class starts

  Grouped(const torch::Tensor& sorted_codes, int64_t classes) {
    std::tie(codes, indices) = sorted_codes.sort(/*stable=*/true, 1, /*descending=*/false);
    bounds = torch::searchsorted(
        codes, torch::arange(classes + 2, codes.options()).repeat({codes.size(0), 1}));
    starts = bounds.gather(1, codes);
  }

  /// `[m, classes]` sums of one term per entry.
  [[nodiscard]] torch::Tensor sum_by_class(const torch::Tensor& terms) const {
    return compute_prefix_sums(terms).gather(1, bounds.slice(1, 0, -1)).diff(1, 1);
  }

  /// For each entry, how many of its own class lie before the given index of the sorted row.
  [[nodiscard]] torch::Tensor count_same_class_before(const torch::Tensor& index) const {
    const auto base = codes * (codes.size(1) + 1);
    return torch::searchsorted(base + indices, base + index) - starts;
  }
};

/// For each grouped entry, the index where its run of equal values starts, or ends.
torch::Tensor find_run_bound(const torch::Tensor& sorted, const Grouped& grouped, bool end) {
  const auto ascending = -sorted;
  return torch::searchsorted(ascending, ascending.gather(1, grouped.indices), false, /*right=*/end);
}

}  // namespace

torch::Tensor Kernels::row_counts(const torch::Tensor& values, const Columns& columns) const {
  const SortedRows rows(values, columns);
  const Grouped grouped(rows.codes, columns.classes());
  const auto end = find_run_bound(rows.values, grouped, /*end=*/true);
  return grouped.sum_by_class(end - grouped.count_same_class_before(end));
}

RowExtents Kernels::row_extents(const torch::Tensor& values, const Columns& columns,
                                bool keep_ranking) const {
  const SortedRows rows(values, columns);
  const Grouped grouped(rows.codes, columns.classes());
  // Measured from the row's maximum, which keeps the prefix sums small.
  const auto sorted = rows.values.to(torch::kDouble) - rows.values.slice(1, 0, 1);
  const auto level = sorted.gather(1, grouped.indices);
  const auto own_sums = compute_prefix_sums(level);
  const auto other_sum = compute_prefix_sums(sorted).gather(1, grouped.indices) -
                         (own_sums.slice(1, 0, -1) - own_sums.gather(1, grouped.starts));
  const auto other_count =
      grouped.indices - (torch::arange(values.size(1), grouped.indices.options()) - grouped.starts);
  const auto terms =
      (other_sum - other_count * level).clamp_min_(0).masked_fill_(other_count == 0, 0);
  RowExtents result{grouped.sum_by_class(terms).clamp_min_(0) + portable::compute_nan_mask(values),
                    {}};
  if (keep_ranking) result.ranking = {rows.values, rows.order, rows.codes};
  return result;
}

torch::Tensor Kernels::row_extents_backward(const torch::Tensor& grad_output,
                                            const std::vector<torch::Tensor>& ranking,
                                            const Columns& columns, torch::ScalarType dtype) const {
  const auto& sorted = ranking[0];
  const auto& order = ranking[1];
  const auto& codes = ranking[2];
  const Grouped grouped(codes, columns.classes());
  const auto start = find_run_bound(sorted, grouped, /*end=*/false);
  const auto end = find_run_bound(sorted, grouped, /*end=*/true);
  const auto weights = torch::constant_pad_nd(grad_output, {0, 1});
  const auto weight_sums = compute_prefix_sums(weights.gather(1, codes));
  const auto weight_after = weight_sums.slice(1, -1) - weight_sums.gather(1, end);
  const auto own_after = grouped.bounds.gather(1, grouped.codes + 1) - grouped.starts -
                         grouped.count_same_class_before(end);
  const auto other_before = start - grouped.count_same_class_before(start);
  const auto gradient =
      weight_after - weights.gather(1, grouped.codes) * (other_before + own_after);
  return torch::empty(order.sizes(), order.options().dtype(dtype))
      .scatter_(1, order.gather(1, grouped.indices), gradient.to(dtype));
}

RowExtents Kernels::relative_extents(const torch::Tensor& logs, const Columns& columns,
                                     double log_cutoff, bool keep_ranking) const {
  const auto [value, peak] = relative_exp(logs, columns.left_out, log_cutoff);
  RowExtents result = row_extents(value.contiguous(), columns, keep_ranking);
  result.ranking.insert(result.ranking.end(), {value, peak});
  return result;
}

torch::Tensor Kernels::relative_extents_backward(const torch::Tensor& grad_output,
                                                 const std::vector<torch::Tensor>& ranking,
                                                 const Columns& columns,
                                                 torch::ScalarType dtype) const {
  return relative_exp_backward(row_extents_backward(grad_output, ranking, columns, dtype),
                               ranking[ranking.size() - 2], ranking.back());
}

RankedRows Kernels::rank_rows(const torch::Tensor& tile, const torch::Tensor& left_out,
                              std::optional<double> log_cutoff) const {
  const auto [values, columns] =
      portable::mask_left_out(log_cutoff ? relative_exp(tile, left_out, *log_cutoff).first : tile,
                              left_out)
          .sort(1, /*descending=*/true);
  return {values, columns.to(torch::kInt),
          (values > (log_cutoff ? 0 : -portable::kInfinity)).sum(1)};
}

}  // namespace ccosil::kernels
