#include <ccosil/core/tensors.h>
#include <ccosil/similarity.h>

#include <algorithm>

#include "core/ops.h"

namespace ccosil {
namespace {

/// `σ(x, x)` for each row, from the diagonals of small blocks.
torch::Tensor compute_self_similarity(Similarity& similarity, const torch::Tensor& x) {
  constexpr int64_t kBlock = 64;
  std::vector<torch::Tensor> parts;
  for (const auto& block : x.split(kBlock)) {
    parts.push_back(similarity.compare(block, block).diagonal());
  }
  return torch::cat(parts);
}

}  // namespace

torch::Tensor Similarity::distance(const torch::Tensor& a, const torch::Tensor& b) {
  const auto self_sums =
      compute_self_similarity(*this, a).unsqueeze(1) + compute_self_similarity(*this, b);
  return detail::compute_clamped_sqrt((self_sums - (compare(a, b) + compare(b, a).t())) / 2);
}

torch::Tensor Similarity::forward(const torch::Tensor& a, const torch::Tensor& b) {
  return compare(embed(a), embed(b));
}

torch::Device Similarity::get_device_or(torch::Device fallback) const {
  const auto state = get_state_tensors(*this);
  return state.empty() ? fallback : state.front().device();
}

}  // namespace ccosil
