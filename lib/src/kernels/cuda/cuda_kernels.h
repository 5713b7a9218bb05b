#pragma once

#include "kernels/kernels.h"

namespace ccosil::kernels {

/// The backend tuned for NVIDIA GPUs: fused distances and soft neighbours, T1 on CUB's sorts and
/// scans, and a search on cuBLAS.
class CudaKernels final : public Kernels {
 public:
  [[nodiscard]] std::string_view name() const override { return "fused"; }
  [[nodiscard]] int64_t tile_size(torch::Device /*device*/) const override {
    return int64_t{1} << 26;
  }
  [[nodiscard]] int64_t anchor_tile_size(torch::Device device) const override {
    return Kernels::tile_size(device);
  }

  [[nodiscard]] torch::Tensor pairwise(const torch::Tensor& a, const torch::Tensor& b,
                                       PairOp op) const override;

  [[nodiscard]] torch::Tensor pairwise_fast(const torch::Tensor& a, const torch::Tensor& b,
                                            PairOp op) const override;
  [[nodiscard]] SoftminMeans softmin_means(const torch::Tensor& minus_squared,
                                           const SoftminCases& cases,
                                           const torch::Tensor& keys) const override;
  [[nodiscard]] TensorPair softmin_sums(const torch::Tensor& a, const torch::Tensor& b,
                                        const SoftminCases& cases,
                                        std::span<const int64_t> segment_ends,
                                        std::span<const double> scales) const override;
  /// It synchronizes with the device once.
  [[nodiscard]] std::optional<TensorPair> find_nearest(const torch::Tensor& a,
                                                       const torch::Tensor& b, PairOp op, int64_t k,
                                                       detail::SearchCache& cache) const override;

  [[nodiscard]] torch::Tensor row_counts(const torch::Tensor& values,
                                         const Columns& columns) const override;
  [[nodiscard]] RowExtents row_extents(const torch::Tensor& values, const Columns& columns,
                                       bool keep_ranking) const override;
  [[nodiscard]] torch::Tensor row_extents_backward(const torch::Tensor& grad_output,
                                                   const std::vector<torch::Tensor>& ranking,
                                                   const Columns& columns,
                                                   torch::ScalarType dtype) const override;
};

}  // namespace ccosil::kernels
