#include "cuda_kernels.h"
#include "queue.h"

namespace ccosil::kernels {
namespace {

template <class T>
cuda::SoftminCases<T> view_cases(const SoftminCases& cases, const torch::Tensor& left_out) {
  return {get_optional_data<const T>(cases.values), get_optional_data<const T>(cases.weights),
          view_matrix<const int64_t>(left_out)};
}

}  // namespace

SoftminMeans CudaKernels::softmin_means(const torch::Tensor& minus_squared,
                                        const SoftminCases& cases,
                                        const torch::Tensor& keys) const {
  SoftminMeans result{minus_squared.new_empty({minus_squared.size(0)}),
                      torch::empty_like(minus_squared), minus_squared};
  cuda::launch(minus_squared, [&]<class T>(T, const cuda::Queue& queue) {
    cuda::Softmin<T>::compute_means(view_matrix<T>(minus_squared),
                                    view_cases<T>(cases, cases.left_out),
                                    get_optional_data<const T>(keys), get_data<T>(result.means),
                                    get_data<T>(result.weights), queue);
  });
  return result;
}

TensorPair CudaKernels::softmin_sums(const torch::Tensor& a, const torch::Tensor& b,
                                     const SoftminCases& cases,
                                     std::span<const int64_t> segment_ends,
                                     std::span<const double> scales) const {
  const auto logs =
      a.new_empty({a.size(0), std::ssize(scales), std::ssize(segment_ends)}, torch::kDouble);
  const auto means = torch::empty_like(logs);
  const auto ends =
      torch::tensor(at::IntArrayRef(segment_ends.data(), segment_ends.size())).to(a.device());
  const auto factors =
      torch::tensor(at::ArrayRef<double>(scales.data(), scales.size()), torch::kDouble)
          .to(a.device());
  const int64_t tile_rows =
      std::max<int64_t>(1, tile_size(a.device()) / std::max(b.size(0), ends.size(0)));
  for (int64_t first = 0; first < a.size(0); first += tile_rows) {
    const auto slice_tile = [&](const torch::Tensor& x) {
      return x.slice(0, first, first + tile_rows);
    };
    const auto tile = pairwise(slice_tile(a), b, {PairOp::minus_squared});
    cuda::launch(tile, [&]<class T>(T, const cuda::Queue& queue) {
      cuda::Softmin<T>::compute_sums(
          view_matrix<T>(tile), view_cases<T>(cases, slice_tile(cases.left_out)),
          {get_data<const int64_t>(ends), ends.size(0), get_data<const double>(factors),
           factors.size(0), get_data<double>(slice_tile(logs)),
           get_data<double>(slice_tile(means))},
          queue);
    });
  }
  return {logs, means};
}

}  // namespace ccosil::kernels
