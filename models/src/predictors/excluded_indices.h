#pragma once

#include <torch/types.h>

// Helpers for `QueryOptions::left_out`.
namespace ccosil::detail {

/// Adds `amount` to the float64 tile at each query's excluded cases, if any are given.
inline void add_at_excluded(const torch::Tensor& tile, const torch::Tensor& left_out,
                            double amount) {
  if (!left_out.defined() || left_out.numel() == 0) return;
  const auto excluded = left_out.reshape({tile.size(0), -1}).to(tile.device());
  tile.scatter_add_(
      1, excluded.clamp_min(0),
      torch::zeros_like(excluded, torch::kDouble).masked_fill_(excluded >= 0, amount));
}

/// `left_out` as indices into `kept`, which is a subset of `count` rows. The others become −1.
inline torch::Tensor remap_indices(const torch::Tensor& left_out, const torch::Tensor& kept,
                                   int64_t count) {
  // The extra last entry maps the padding index −1.
  return kept.new_full({count + 1}, -1)
      .scatter_(0, kept, torch::arange(kept.size(0), kept.options()))
      .to(left_out.device())
      .take(left_out);
}

}  // namespace ccosil::detail
