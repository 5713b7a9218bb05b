#pragma once

#include "kernels/kernels.h"
#include "simd/hashes.h"

namespace ccosil::kernels {

/// The backend tuned for CPUs: Highway's vectors within a row, and LibTorch's threads across rows.
class CpuKernels final : public Kernels {
 public:
  [[nodiscard]] std::string_view name() const override { return "highway"; }
  [[nodiscard]] int64_t tile_size(torch::Device /*device*/) const override {
    return int64_t{1} << 20;
  }

  [[nodiscard]] torch::Tensor pairwise(const torch::Tensor& a, const torch::Tensor& b,
                                       PairOp op) const override;
  [[nodiscard]] torch::Tensor pairwise_fast(const torch::Tensor& a, const torch::Tensor& b,
                                            PairOp op) const override {
    return pairwise(a, b, op);
  }
  [[nodiscard]] TensorPair pairwise_backward(const torch::Tensor& grad_output,
                                             const torch::Tensor& a, const torch::Tensor& b,
                                             const torch::Tensor& value, PairOp op) const override;

  [[nodiscard]] torch::Tensor multiply_matrices(const torch::Tensor& a,
                                                const torch::Tensor& b) const override;
  [[nodiscard]] TensorPair relative_exp(const torch::Tensor& logs, const torch::Tensor& left_out,
                                        double log_cutoff) const override;
  [[nodiscard]] torch::Tensor relative_exp_backward(const torch::Tensor& grad_output,
                                                    const torch::Tensor& value,
                                                    const torch::Tensor& peak) const override;

  [[nodiscard]] SoftminMeans softmin_means(const torch::Tensor& minus_squared,
                                           const SoftminCases& cases,
                                           const torch::Tensor& keys) const override;
  [[nodiscard]] TensorPair softmin_sums(const torch::Tensor& a, const torch::Tensor& b,
                                        const SoftminCases& cases,
                                        std::span<const int64_t> segment_ends,
                                        std::span<const double> scales) const override;

  [[nodiscard]] uint64_t hash_block(const std::byte* block, const HashKey& key) const override {
    return cpu::compute_block_hash(block, key);
  }

  [[nodiscard]] torch::Tensor apply_ramps(const torch::Tensor& x, const torch::Tensor& features,
                                          const torch::Tensor& bounds) const override;
  [[nodiscard]] TensorPair apply_silu(const torch::Tensor& x, const torch::Tensor& bias,
                                      const torch::Tensor& mask,
                                      bool with_derivatives) const override;
  [[nodiscard]] std::optional<torch::Tensor> infer_network(
      const torch::Tensor& x, const NetworkTensors& network) const override;

  [[nodiscard]] torch::Tensor row_counts(const torch::Tensor& values,
                                         const Columns& columns) const override;
  [[nodiscard]] RowExtents row_extents(const torch::Tensor& values, const Columns& columns,
                                       bool keep_ranking) const override;
  [[nodiscard]] torch::Tensor row_extents_backward(const torch::Tensor& grad_output,
                                                   const std::vector<torch::Tensor>& ranking,
                                                   const Columns& columns,
                                                   torch::ScalarType dtype) const override;

  [[nodiscard]] RowExtents relative_extents(const torch::Tensor& logs, const Columns& columns,
                                            double log_cutoff, bool keep_ranking) const override;
  [[nodiscard]] torch::Tensor relative_extents_backward(const torch::Tensor& grad_output,
                                                        const std::vector<torch::Tensor>& ranking,
                                                        const Columns& columns,
                                                        torch::ScalarType dtype) const override;
  [[nodiscard]] RankedRows rank_rows(const torch::Tensor& tile, const torch::Tensor& left_out,
                                     std::optional<double> log_cutoff) const override;
  [[nodiscard]] torch::Tensor anchor_sums(const torch::Tensor& values, const Anchors& anchors,
                                          ViolationPenalty penalty) const override;
  [[nodiscard]] torch::Tensor anchor_extents_backward(const torch::Tensor& grad_output,
                                                      const torch::Tensor& values,
                                                      const Anchors& anchors) const override;

  [[nodiscard]] std::unique_ptr<AnchorIndex> create_anchor_index(
      const Columns& cases, torch::ScalarType dtype, ViolationPenalty penalty) const override;
  [[nodiscard]] TensorPair find_top_k(const torch::Tensor& values, int64_t k) const override;
  [[nodiscard]] std::optional<TensorPair> find_nearest(const torch::Tensor& a,
                                                       const torch::Tensor& b, PairOp op, int64_t k,
                                                       detail::SearchCache& cache) const override;
};

}  // namespace ccosil::kernels
