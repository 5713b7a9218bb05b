#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/similarity/embedding.h>

namespace ccosil::detail {

/// `x L` for the cosine distance on vectors. In training it adds noise with the covariance within
/// the classes, which makes `L` shrink those directions in proportion.
class CosineEmbedding final : public Embedding {
 public:
  /// It starts from the leading axes of the total plus the between-class scatter of `sample`.
  /// `noise` is in units of the deviation within the classes.
  CosineEmbedding(const CaseBase& sample, int64_t rank, double noise, uint64_t seed);

  torch::Tensor forward(const torch::Tensor& x) override;
  [[nodiscard]] std::optional<torch::Tensor> factor() const override { return factor_; }

 private:
  torch::Tensor factor_;
  /// Each batch's noise is a random window of these rows.
  torch::Tensor noise_pool_;
  uint64_t draw_count_ = 0;
};

/// Each class's sum of normalized rows, on the CPU, where the sums have a fixed order.
torch::Tensor sum_directions_by_class(const CaseBase& sample);

}  // namespace ccosil::detail
