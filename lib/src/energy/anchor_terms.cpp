#include "anchor_terms.h"

#include <ccosil/core/tensors.h>

#include "core/ops.h"
#include "core/tiling.h"

namespace ccosil::detail {
namespace {

using kernels::Anchors;

/// One tile of anchors against one batch of queries.
struct AnchorTile {
  RowRange range;
  torch::Tensor codes;
  int64_t classes;
  torch::Tensor left_out;

  [[nodiscard]] Anchors anchors() const { return {range.select_rows(codes), codes}; }
};

/// Subtracts each query's left-out cases from `[2, anchors, m]` sums: as a column, and as an
/// anchor.
torch::Tensor subtract_left_out(const torch::Tensor& sums, const torch::Tensor& values,
                                const AnchorTile& tile, ViolationPenalty penalty) {
  const auto& left_out = tile.left_out;
  if (left_out.size(1) == 0) return sums;
  const int64_t cases = tile.codes.size(0);
  const auto present = (left_out >= 0) & (left_out < cases);
  const auto rows = left_out * present;
  const auto to_case = values.index_select(1, rows.flatten())
                           .view({tile.range.size, left_out.size(0), left_out.size(1)});
  const auto difference = to_case.to(torch::kDouble) - values.slice(1, cases).unsqueeze(2);
  const auto is_same_class =
      tile.range.select_rows(tile.codes).view({-1, 1, 1}) == tile.codes.take(rows);
  const auto extent = torch::where(is_same_class, -difference, difference);
  const auto term =
      penalty == ViolationPenalty::count ? (extent >= 0).to(torch::kDouble) : extent.relu();
  const auto excess = (term * (torch::stack({~is_same_class, is_same_class}) & present)).sum(3);
  const auto anchors = torch::arange(tile.range.size, left_out.options()) + tile.range.begin;
  return (sums - excess) * (anchors.view({-1, 1, 1}) != left_out).all(2);
}

/// An anchor adds its first sum to its own class, and its second to every other: `[classes, m]`.
torch::Tensor sum_anchor_terms(const torch::Tensor& sums, const AnchorTile& tile) {
  const auto codes = tile.range.select_rows(tile.codes);
  // On a GPU index_add adds in no fixed order, whereas a matrix product is deterministic.
  const auto per_class =
      sums.is_cpu() ? sums.new_zeros({2, tile.classes, sums.size(2)}).index_add_(1, codes, sums)
                    : (torch::arange(tile.classes, codes.options()).unsqueeze(1) == codes)
                          .to(torch::kDouble)
                          .matmul(sums);
  const auto parts = per_class.unbind();
  return parts[0] + (parts[1].sum(0) - parts[1]);
}

/// Maps a tile's anchors, and the cases followed by the queries, to `[classes, m]`.
using AnchorTerm =
    std::function<torch::Tensor(Similarity&, const AnchorTile&, const torch::Tensor& anchors,
                                const torch::Tensor& columns, bool replay)>;

torch::Tensor map_anchor_tiles(Similarity& similarity, const Operands& operands,
                               const CaseBase& cases, const AnchorTerm& term) {
  // A batch of queries costs a pass over the case pairs, so batches are large.
  const int64_t max_query_count = std::max<int64_t>(cases.size(), 4096);
  std::vector<torch::Tensor> parts;
  for (const RowRange& batch : split_ranges(operands.queries.size(0), max_query_count)) {
    // One call compares an anchor with both, so a query that equals a case ties with it exactly.
    const auto columns =
        to_column_major(torch::cat({operands.cases, batch.select_rows(operands.queries)}));
    // Each query needs float64 sums, and a few more for each case that it leaves out.
    const int64_t width = cases.size() + (batch.size * 4 * (1 + operands.left_out.size(1)));
    const Tiles tiles{
        make_row_tiles(cases.size(), width,
                       kernels::get_kernels(columns.device()).anchor_tile_size(columns.device())),
        /*summed=*/true,
        [term, codes = cases.codes(), classes = cases.class_count(),
         left_out = batch.select_rows(operands.left_out)](
            Similarity& s, RowRange range, const torch::Tensor& a, const torch::Tensor& b,
            bool replay) { return term(s, {range, codes, classes, left_out}, a, b, replay); }};
    parts.push_back(map_tiles(similarity, operands.cases, columns, tiles).t());
  }
  return torch::cat(parts);
}

}  // namespace

torch::Tensor compute_anchor_counts(Similarity& similarity, const Operands& operands,
                                    const CaseBase& cases, bool check) {
  return map_anchor_tiles(
      similarity, operands, cases,
      [check](Similarity& s, const AnchorTile& tile, const auto& a, const auto& b, bool) {
        const auto values = compute_ranking_scores(s, a, b).contiguous();
        const auto sums = kernels::get_kernels(values.device())
                              .anchor_sums(values, tile.anchors(), ViolationPenalty::count);
        const auto counts =
            sum_anchor_terms(subtract_left_out(sums, values, tile, ViolationPenalty::count), tile);
        if (check) check_finite_similarities(counts);
        // A tile's counts are far below 2⁵³, so float64 holds them exactly.
        return counts.to(torch::kLong);
      });
}

torch::Tensor anchor_extents(Similarity& similarity, const Operands& operands,
                             const CaseBase& cases) {
  return map_anchor_tiles(
      similarity, operands, cases,
      [](Similarity& s, const AnchorTile& tile, const auto& a, const auto& b, bool replay) {
        const auto values = compute_similarities(s, a, b);
        const auto sums = anchor_extents(values, tile.anchors(), replay);
        return sum_anchor_terms(subtract_left_out(sums, values, tile, ViolationPenalty::extent),
                                tile);
      });
}

}  // namespace ccosil::detail
