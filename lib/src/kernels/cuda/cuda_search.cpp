// Exact nearest neighbours from a matrix product. The product scores groups of consecutive cases,
// exact distances rank the cases of the best groups, and a bound on the product's rounding error
// proves that no other group holds a nearer one. A row without that proof is compared with all
// cases.
#include <limits>

#include "cuda_kernels.h"
#include "queue.h"

namespace ccosil::kernels {
namespace {

using cuda::kCandidateGroupSize;

/// The groups beyond `k`, which leave room for the rounding error.
constexpr int64_t kExtraGroupCount = 6;
constexpr int64_t kSearchBlockRows = 2048;
constexpr int64_t kSearchBlockCases = 1024 * kCandidateGroupSize;

/// The cases around their mean, where the product cancels least.
struct CentredCases {
  torch::Tensor centre;
  torch::Tensor rows;
  torch::Tensor squared_norms;

  explicit CentredCases(const torch::Tensor& b)
      : centre(b.mean(0)), rows(b - centre), squared_norms(rows.norm(2, 1).square_()) {}
};

/// For each group, the maximum of `2 x·y − y·y`, which is `x·x` minus the squared distance.
torch::Tensor score_groups(const torch::Tensor& x, const CentredCases& cases) {
  const at::NoTF32Guard full_precision;
  const int64_t count = cases.rows.size(0);
  auto maxima = x.new_empty({x.size(0), cuda::ceil_div(kCandidateGroupSize, count)});
  for (int64_t first = 0; first < count; first += kSearchBlockCases) {
    const int64_t last = first + kSearchBlockCases;
    const auto products = x.mm(cases.rows.slice(0, first, last).t()).contiguous();
    const auto out = maxima.slice(1, first / kCandidateGroupSize, last / kCandidateGroupSize);
    cuda::launch(products, [&]<class T>(T, const cuda::Queue& queue) {
      cuda::Candidates<T>::find_group_maxima(view_matrix<const T>(products),
                                             get_data<const T>(cases.squared_norms) + first,
                                             view_matrix<T>(out), queue);
    });
  }
  return maxima;
}

/// Bounds the errors of the centring, the product, the norms and the exact distance together.
torch::Tensor compute_error_bounds(const torch::Tensor& norms, const CentredCases& cases) {
  const double epsilon = norms.scalar_type() == torch::kFloat
                             ? std::numeric_limits<float>::epsilon()
                             : std::numeric_limits<double>::epsilon();
  return (norms + cases.squared_norms.max().sqrt()).square() *
         (epsilon * static_cast<double>(cases.rows.size(1) + 8) * 1.5);
}

torch::Tensor to_scores(const torch::Tensor& minus_squared, PairOp op) {
  return op.kind == PairOp::euclidean ? minus_squared.abs().sqrt_().neg_() : minus_squared;
}

}  // namespace

std::optional<TensorPair> CudaKernels::find_nearest(const torch::Tensor& a, const torch::Tensor& b,
                                                    PairOp op, int64_t k,
                                                    detail::SearchCache& /*cache*/) const {
  const int64_t group_count = k + kExtraGroupCount;
  const bool is_euclidean = op.kind == PairOp::minus_squared || op.kind == PairOp::euclidean;
  if (!is_euclidean || b.size(0) < 4 * group_count * kCandidateGroupSize) return std::nullopt;
  const CentredCases cases(b);
  TensorPair result{a.new_empty({a.size(0), k}), a.new_empty({a.size(0), k}, torch::kLong)};
  const auto is_proven = a.new_empty({a.size(0)}, torch::kBool);
  const int64_t block_rows = std::clamp<int64_t>(
      tile_size(a.device()) / (2 * group_count * kCandidateGroupSize), 1, kSearchBlockRows);
  for (int64_t first = 0; first < a.size(0); first += block_rows) {
    const auto slice_block = [&](const torch::Tensor& x) {
      return x.slice(0, first, first + block_rows);
    };
    const auto rows = slice_block(a);
    const auto centred = rows - cases.centre;
    const auto [maxima, ranked] = score_groups(centred, cases).topk(group_count + 1, 1);
    // In the cases' order, which breaks ties.
    const auto groups = std::get<0>(ranked.slice(1, 0, group_count).sort(1)).contiguous();
    const auto exact = a.new_empty({rows.size(0), group_count * kCandidateGroupSize});
    cuda::launch(exact, [&]<class T>(T, const cuda::Queue& queue) {
      cuda::Candidates<T>::compare(view_matrix<const T>(rows), view_matrix<const T>(b),
                                   view_matrix<const int64_t>(groups), get_data<T>(exact), queue);
    });
    const auto [best, positions] = find_top_k(to_scores(exact, op), k);
    slice_block(result.first).copy_(best);
    slice_block(result.second)
        .copy_(groups.gather(1, positions.floor_divide(kCandidateGroupSize)) * kCandidateGroupSize +
               positions % kCandidateGroupSize);
    const auto norms = centred.norm(2, 1);
    slice_block(is_proven).copy_(maxima.select(1, group_count) - norms.square() +
                                     compute_error_bounds(norms, cases) <
                                 exact.gather(1, positions).select(1, k - 1));
  }
  const auto unproven = (~is_proven).nonzero().squeeze(1);
  if (unproven.numel() == 0) return result;
  for (const auto& rows : unproven.split(std::max<int64_t>(1, tile_size(a.device()) / b.size(0)))) {
    const auto [best, columns] =
        find_top_k(to_scores(pairwise(a.index_select(0, rows), b, {PairOp::minus_squared}), op), k);
    result.first.index_copy_(0, rows, best);
    result.second.index_copy_(0, rows, columns);
  }
  return result;
}

}  // namespace ccosil::kernels
