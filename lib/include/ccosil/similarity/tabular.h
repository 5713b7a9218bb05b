#pragma once

#include <ccosil/similarity/embedding.h>

#include <vector>

namespace ccosil {

/// The shape and the regularization of a `TabularNetwork`.
struct TabularOptions {
  int64_t rank = 16;
  int64_t hidden_size = 128;
  /// The maximum number of ramps for a feature.
  int64_t ramp_count = 16;
  double dropout = 0.2;
  /// The weight of the L1 penalty on the gates.
  double gate_penalty = 0;
  /// For the initial weights and the dropout masks.
  uint64_t seed = 0;
};

/// What is known about the features before training. Each member may be undefined.
struct TabularPrior {
  /// Int64: each feature's column. By default each feature is a column.
  torch::Tensor feature_columns{};
  /// Each column's initial gate. The default is 1.
  torch::Tensor gates{};
  /// `[count, 3]`: further ramps, each as its feature, its lower bound and its upper bound.
  torch::Tensor ramps{};
  /// Boolean: the features that pass unchanged, with no ramps, as the components of a long vector
  /// should.
  torch::Tensor is_linear{};
};

/// An embedding for tables. Each feature becomes a clipped score and piecewise-linear ramps between
/// its quantiles, and a learned gate scales all those of a column. The output is a linear map of
/// them plus a residual network of two layers.
class TabularNetwork : public Embedding {
 public:
  /// The quantiles are those of `sample`, of `[rows, features]`.
  explicit TabularNetwork(const torch::Tensor& sample, const TabularOptions& options = {},
                          const TabularPrior& prior = {});
  /// From the saved parameters and buffers.
  TabularNetwork(const State& state, int64_t feature_count);

  torch::Tensor forward(const torch::Tensor& x) override;
  /// The path is straight in the ramps, so that no steep one is missed.
  torch::Tensor embed_partially(const torch::Tensor& x, const torch::Tensor& background,
                                const torch::Tensor& fractions) override;
  [[nodiscard]] torch::Tensor compute_penalty() const override;
  [[nodiscard]] int64_t rank() const { return output_.size(1); }

 private:
  void register_tensors(const State& state);
  [[nodiscard]] torch::Tensor encode_ramps(const torch::Tensor& x) const;
  /// `[ramps, 1]`: the gate times the slope.
  [[nodiscard]] torch::Tensor compute_ramp_gates() const;
  /// Undefined if dropout is off.
  [[nodiscard]] torch::Tensor draw_dropout_mask(int64_t row_count);

  int64_t feature_count_;
  TabularOptions options_;
  /// For each ramp: its feature, its column, and the rows lower bound, upper bound, origin, slope.
  torch::Tensor ramp_features_;
  torch::Tensor ramp_columns_;
  torch::Tensor ramps_;
  torch::Tensor gates_;
  /// `[ramps, hidden + rank]`: the first layer, then the linear map.
  torch::Tensor input_;
  torch::Tensor input_bias_;
  torch::Tensor hidden_;
  torch::Tensor hidden_bias_;
  torch::Tensor output_;
  /// Each dropout mask is a random window of these values.
  torch::Tensor mask_pool_;
  uint64_t mask_count_ = 0;
};

/// `x L` beside the outputs of some `TabularNetwork`s, each part times its scale.
class TabularEmbedding : public Embedding {
 public:
  /// With one network.
  static EmbeddingPtr create(const EmbeddingOptions& options);
  static EmbeddingPtr load_state(const State& state, int64_t feature_count);

  /// It starts from a copy of `factor`, and shares `networks`. `scales` has one value for `x L`,
  /// then one for each network.
  TabularEmbedding(const torch::Tensor& factor,
                   std::vector<std::shared_ptr<TabularNetwork>> networks,
                   const torch::Tensor& scales);

  torch::Tensor forward(const torch::Tensor& x) override;
  torch::Tensor embed_partially(const torch::Tensor& x, const torch::Tensor& background,
                                const torch::Tensor& fractions) override;
  [[nodiscard]] std::optional<torch::Tensor> get_linear_part() const override {
    return linear_->factor();
  }
  [[nodiscard]] torch::Tensor compute_penalty() const override;

 private:
  [[nodiscard]] torch::Tensor join_parts(
      const std::function<torch::Tensor(Embedding&)>& embed) const;
  /// `forward` without gradients.
  [[nodiscard]] torch::Tensor embed_block(const torch::Tensor& x) const;

  std::shared_ptr<LinearEmbedding> linear_;
  std::vector<std::shared_ptr<TabularNetwork>> networks_;
  torch::Tensor scales_;
};

}  // namespace ccosil
