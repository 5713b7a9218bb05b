#pragma once

#include <ccosil/core/error.h>
#include <torch/types.h>

namespace ccosil::detail {

/// The first `k` columns of each row of `indices` that are not in that row of `left_out`, which has
/// at least one column.
inline torch::Tensor find_included_columns(const torch::Tensor& indices,
                                           const torch::Tensor& left_out, int64_t k, bool check) {
  const auto sorted = std::get<0>(left_out.sort(1));
  const auto dropped =
      sorted.gather(1, torch::searchsorted(sorted, indices).clamp_max(sorted.size(1) - 1)) ==
      indices;
  const auto [flags, order] =
      dropped.to(torch::kByte).sort(/*stable=*/true, 1, /*descending=*/false);
  require(!check || !flags.select(1, k - 1).any().item<bool>(),
          "`k` is {}, but fewer cases remain after excluding `left_out`", k);
  return order.slice(1, 0, k);
}

}  // namespace ccosil::detail
