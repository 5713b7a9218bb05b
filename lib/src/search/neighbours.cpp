#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/search/neighbours.h>
#include <ccosil/similarity/metric.h>

#include <cmath>
#include <limits>

#include "core/operands.h"
#include "core/tiling.h"
#include "kernels/kernels.h"
#include "left_out.h"
#include "similarity/pair_op.h"

namespace ccosil {
namespace {

using detail::RowRange;

/// The best `k` of one tile of queries. The cases come in blocks that stay in the cache.
torch::Tensor search_tile(Similarity& similarity, const torch::Tensor& queries,
                          const torch::Tensor& cases, const std::vector<RowRange>& blocks,
                          int64_t k, bool check) {
  const auto& backend = kernels::get_kernels(queries.device());
  std::vector<torch::Tensor> best_values;
  std::vector<torch::Tensor> best_rows;
  for (const RowRange& block : blocks) {
    const auto values =
        detail::compute_ranking_scores(similarity, queries, block.select_rows(cases)).contiguous();
    auto [top, rows] = backend.find_top_k(values, std::min(k, block.size));
    if (check) detail::check_finite_similarities(top);
    best_values.push_back(std::move(top));
    best_rows.push_back(rows.add_(block.begin));
  }
  if (blocks.size() == 1) return best_rows[0];
  return torch::cat(best_rows, 1)
      .gather(1, backend.find_top_k(torch::cat(best_values, 1), k).second);
}

torch::Tensor search_in_tiles(Similarity& similarity, const detail::Operands& operands, int64_t k,
                              bool check) {
  constexpr int64_t kTileRows = 128;
  const auto& [queries, cases, left_out] = operands;
  const int64_t tile_size = kernels::get_kernels(cases.device()).tile_size(cases.device());
  const auto blocks = detail::split_ranges(
      cases.size(0), tile_size / std::clamp<int64_t>(queries.size(0), 1, kTileRows));
  const auto tiles = detail::make_row_tiles(queries.size(0), blocks.back().size, cases.device());
  const auto stored = tiles.size() > 1 ? to_column_major(cases) : cases;
  auto rows = left_out.new_empty({queries.size(0), k});
  for (const RowRange& tile : tiles)
    tile.select_rows(rows).copy_(
        search_tile(similarity, tile.select_rows(queries), stored, blocks, k, check));
  return rows;
}

/// A built-in metric ranks by its distance, whatever its profile, so one fused kernel computes and
/// selects.
std::optional<kernels::TensorPair> search_fused(const Similarity& similarity,
                                                const detail::Operands& operands, int64_t k,
                                                detail::SearchCache& cache) {
  const Metric* metric = as_built_in(similarity);
  if (metric == nullptr || operands.queries.size(0) == 0) return std::nullopt;
  detail::check_float_matrix(operands.cases, "the embedded cases");
  auto op =
      detail::make_pair_op(metric->options().distance, metric->options().p, operands.cases.size(1));
  if (op.kind == kernels::PairOp::euclidean && metric->options().squares_distance())
    op.kind = kernels::PairOp::minus_squared;
  return kernels::get_kernels(operands.cases.device())
      .find_nearest(operands.queries.resolve_neg(), operands.cases.resolve_neg(), op, k, cache);
}

}  // namespace

torch::Tensor search_nearest_neighbours(Similarity& similarity, const torch::Tensor& queries,
                                        const torch::Tensor& cases, int64_t k,
                                        const QueryOptions& options) {
  detail::SearchCache cache;
  return detail::search_with_cache(similarity, queries, cases, k, options, cache);
}

torch::Tensor detail::search_with_cache(Similarity& similarity, const torch::Tensor& queries,
                                        const torch::Tensor& cases, int64_t k,
                                        const QueryOptions& options, SearchCache& cache) {
  const torch::NoGradGuard no_grad;
  const auto operands = detail::prepare_operands(similarity, queries, cases, options);
  const int64_t count = cases.size(0);
  require(k >= 1 && k <= count, "k must be between 1 and the {} cases, got {}", count, k);
  const int64_t requested = std::min(count, k + operands.left_out.size(1));
  const auto fused = search_fused(similarity, operands, requested, cache);
  if (fused && options.check) detail::check_finite_similarities(fused->first);
  auto rows =
      fused ? fused->second : search_in_tiles(similarity, operands, requested, options.check);
  if (operands.left_out.size(1) == 0) return rows;
  return rows.gather(1, detail::find_included_columns(rows, operands.left_out, k, options.check));
}

std::pair<torch::Tensor, torch::Tensor> select_top_k(const torch::Tensor& values, int64_t k) {
  detail::check_float_matrix(values, "the values");
  require(k >= 1 && k <= values.size(1), "k must be between 1 and the {} columns, got {}",
          values.size(1), k);
  return kernels::get_kernels(values.device())
      .find_top_k(values.detach().resolve_neg().contiguous(), k);
}

torch::Tensor compute_paired_values(const torch::Tensor& queries, const torch::Tensor& cases,
                                    const torch::Tensor& rows, const Pairwise& pairwise_function) {
  // The function compares all pairs, so small blocks of queries limit the unused pairs.
  const int64_t k = rows.size(1);
  const double terms_per_block = queries.is_cpu() ? 4e5 : 1e8;
  const auto block_size = std::clamp<int64_t>(
      std::lround(std::sqrt(terms_per_block / static_cast<double>(1 + (k * queries.size(1))))), 1,
      64);
  std::vector<torch::Tensor> parts;
  for (const RowRange& block : detail::split_ranges(queries.size(0), block_size)) {
    const auto all = pairwise_function(block.select_rows(queries),
                                       cases.index_select(0, block.select_rows(rows).flatten()));
    parts.push_back(all.reshape({block.size, block.size, k}).diagonal(0, 0, 1).t().clone());
  }
  return torch::cat(parts);
}

}  // namespace ccosil
