#include "row_terms.h"

#include <ccosil/core/tensors.h>

#include "core/ops.h"
#include "core/tiling.h"

namespace ccosil::detail {

torch::Tensor compute_query_hinge_sums(Similarity& similarity, const torch::Tensor& queries,
                                       const torch::Tensor& cases,
                                       const kernels::Columns& columns) {
  return row_extents(compute_similarities(similarity, queries, cases), columns);
}

RowTerm make_violation_count_term(bool check) {
  return [check](Similarity& similarity, const auto& queries, const auto& cases,
                 const kernels::Columns& columns) {
    const auto values = compute_ranking_scores(similarity, queries, cases).contiguous();
    if (check) check_finite_similarities(values);
    return kernels::get_kernels(values.device()).row_counts(values, columns);
  };
}

torch::Tensor compute_row_terms(Similarity& similarity, const Operands& operands,
                                const CaseBase& cases, const RowTerm& term) {
  const kernels::Columns all{cases.codes(), cases.class_sizes(), operands.left_out};
  const Tiles tiles{make_row_tiles(operands.queries.size(0), cases.size(), operands.cases.device()),
                    /*summed=*/false,
                    [term, all](Similarity& s, RowRange range, const torch::Tensor& a,
                                const torch::Tensor& b, bool /*replay*/) {
                      return term(s, a, b, all.with_left_out(range.select_rows(all.left_out)));
                    }};
  if (tiles.ranges.size() <= 2) return term(similarity, operands.queries, operands.cases, all);
  // Autograd may keep a few tiles, which saves sorting them twice.
  constexpr size_t kKeptTiles = 8;
  if (tiles.ranges.size() > kKeptTiles)
    return map_tiles(similarity, operands.queries, to_column_major(operands.cases), tiles);
  std::vector<torch::Tensor> parts;
  parts.reserve(tiles.ranges.size());
  for (const RowRange& range : tiles.ranges)
    parts.push_back(tiles.compute(similarity, range, range.select_rows(operands.queries),
                                  operands.cases, false));
  return torch::cat(parts);
}

torch::Tensor count_included_by_class(const CaseBase& cases, const torch::Tensor& left_out) {
  const auto& codes = cases.codes();
  auto sizes = cases.class_sizes().unsqueeze(0);
  if (left_out.size(1) == 0) return sizes;
  const auto present = (left_out >= 0) & (left_out < cases.size());
  return sizes.expand({left_out.size(0), -1})
      .scatter_add(1, codes.take(left_out * present), present.to(torch::kDouble).neg_());
}

}  // namespace ccosil::detail
