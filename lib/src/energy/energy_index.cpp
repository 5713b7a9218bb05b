#include <ccosil/detail/energy_index.h>
#include <ccosil/similarity/metric.h>

#include "core/operands.h"
#include "core/tiling.h"
#include "kernels/kernels.h"

namespace ccosil::detail {

std::optional<EnergyIndex> EnergyIndex::build(Similarity& similarity, const CaseBase& cases,
                                              ViolationPenalty penalty) {
  if (cases.is_graded()) return std::nullopt;
  const auto& rows = cases.features();
  const auto first = rows.slice(0, 0, 1);
  auto anchors =
      kernels::get_kernels(rows.device())
          .create_anchor_index({cases.codes().contiguous(), cases.class_sizes(), {}},
                               compute_finite_tile(similarity, first, first, penalty).scalar_type(),
                               penalty);
  if (!anchors) return std::nullopt;
  for (const RowRange& tile : make_row_tiles(cases.size(), cases.size(), rows.device()))
    anchors->add(tile.begin,
                 compute_finite_tile(similarity, tile.select_rows(rows), rows, penalty));
  return EnergyIndex(cases, penalty, std::move(anchors));
}

torch::Tensor EnergyIndex::energies(Similarity& similarity, const torch::Tensor& queries) const {
  const auto& rows = cases_.features();
  const auto from_queries = compute_finite_tile(similarity, queries, rows, penalty_);
  // A built-in metric is bitwise symmetric.
  const auto to_queries =
      as_built_in(similarity) != nullptr
          ? from_queries
          : compute_finite_tile(similarity, rows, queries, penalty_).t().contiguous();
  const auto& backend = kernels::get_kernels(rows.device());
  const kernels::Columns columns{cases_.codes(), cases_.class_sizes(),
                                 cases_.codes().new_empty({queries.size(0), 0})};
  const auto anchored = anchors_->compute_terms(to_queries);
  return penalty_ == ViolationPenalty::count
             ? backend.row_counts(from_queries, columns).add_(anchored.to(torch::kLong))
             : backend.row_extents(from_queries, columns, false).sums.add_(anchored);
}

}  // namespace ccosil::detail
