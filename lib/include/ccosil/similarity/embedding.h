#pragma once

#include <ccosil/core/state.h>
#include <torch/nn/module.h>
#include <torch/types.h>

#include <functional>
#include <memory>
#include <optional>

namespace ccosil {

class Embedding;

/// A `Metric` shares its embedding with the caller.
using EmbeddingPtr = std::shared_ptr<Embedding>;

/// The family of maps that an embedding learns, from which `fit` selects a recipe.
enum class EmbeddingStructure { fixed, diagonal, linear, nonlinear };

/// What `fit` passes to an embedding's `create`.
struct EmbeddingOptions {
  /// A linear map `[features, rank]` to start from, with the dtype and device of the rows.
  torch::Tensor factor;
  /// For random initial weights.
  uint64_t seed = 0;
  /// Some of the training rows.
  torch::Tensor sample{};
};

/// The first part of a `Metric`: a map from rows to the space where distances are computed.
/// `register_embedding` describes what a subclass needs for `fit` and for model files.
class Embedding : public torch::nn::Module {
 public:
  static constexpr EmbeddingStructure kStructure = EmbeddingStructure::nonlinear;

  /// Maps `[n, features]` to `[n, rank]`.
  virtual torch::Tensor forward(const torch::Tensor& x) = 0;

  /// As in `Similarity`.
  virtual torch::Tensor embed_partially(const torch::Tensor& x, const torch::Tensor& background,
                                        const torch::Tensor& fractions) {
    return forward(background.mean(0).lerp(x, fractions));
  }

  /// `L`, of `[features, rank]`, if `forward(x)` is `x L`.
  [[nodiscard]] virtual std::optional<torch::Tensor> factor() const { return std::nullopt; }

  /// The `L` that `Model::factor` reports: that of `factor`, or else of the first dimensions.
  [[nodiscard]] virtual std::optional<torch::Tensor> get_linear_part() const { return factor(); }

  /// As in `Similarity`.
  [[nodiscard]] virtual torch::Tensor compute_penalty() const { return {}; }

  /// Adds the configuration that `load_state` needs. Parameters and buffers are saved under their
  /// own names, and are restored after `load_state` returns.
  virtual void save_state(State& /*state*/) const {}
};

/// Returns rows unchanged, and has no parameters.
class IdentityEmbedding : public Embedding {
 public:
  static constexpr EmbeddingStructure kStructure = EmbeddingStructure::fixed;
  static EmbeddingPtr create(const EmbeddingOptions& options);
  static EmbeddingPtr load_state(const State& state, int64_t feature_count);

  /// It rejects rows of any other width.
  explicit IdentityEmbedding(int64_t feature_count);
  torch::Tensor forward(const torch::Tensor& x) override;
  [[nodiscard]] std::optional<torch::Tensor> factor() const override;

 private:
  int64_t feature_count_;
};

/// Learns one weight per feature, starting from a copy of `weights`.
class DiagonalEmbedding : public Embedding {
 public:
  static constexpr EmbeddingStructure kStructure = EmbeddingStructure::diagonal;
  static EmbeddingPtr create(const EmbeddingOptions& options);
  static EmbeddingPtr load_state(const State& state, int64_t feature_count);

  explicit DiagonalEmbedding(const torch::Tensor& weights);
  torch::Tensor forward(const torch::Tensor& x) override;
  [[nodiscard]] std::optional<torch::Tensor> factor() const override;

 private:
  torch::Tensor weights_;
};

/// Learns `x L`, starting from a copy of `factor`, of `[features, rank]`.
class LinearEmbedding : public Embedding {
 public:
  static constexpr EmbeddingStructure kStructure = EmbeddingStructure::linear;
  static EmbeddingPtr create(const EmbeddingOptions& options);
  static EmbeddingPtr load_state(const State& state, int64_t feature_count);

  explicit LinearEmbedding(const torch::Tensor& factor);
  torch::Tensor forward(const torch::Tensor& x) override;
  [[nodiscard]] std::optional<torch::Tensor> factor() const override;

 private:
  torch::Tensor factor_;
};

/// Learns `x L + relu(x U + b) V`: a linear map plus one hidden layer. It starts from copies of
/// `L`, `U` of `[features, hidden]`, `b` of `[hidden]` and `V` of `[hidden, rank]`.
class MlpEmbedding : public Embedding {
 public:
  /// 128 hidden units, whose output weights `V` start at 0.
  static EmbeddingPtr create(const EmbeddingOptions& options);
  static EmbeddingPtr load_state(const State& state, int64_t feature_count);

  MlpEmbedding(const torch::Tensor& factor, const torch::Tensor& input, const torch::Tensor& bias,
               const torch::Tensor& output);
  torch::Tensor forward(const torch::Tensor& x) override;

 private:
  torch::Tensor factor_;
  torch::Tensor input_;
  torch::Tensor bias_;
  torch::Tensor output_;
};

/// Wraps any LibTorch module that has `forward(Tensor)`.
class ModuleEmbedding : public Embedding {
 public:
  /// `module` is a holder such as `torch::nn::Sequential`, or a `std::shared_ptr`.
  template <class Holder>
  explicit ModuleEmbedding(const Holder& module)
      : forward_([inner = register_module("module", module)](const torch::Tensor& x) {
          return inner->forward(x);
        }) {}
  torch::Tensor forward(const torch::Tensor& x) override { return forward_(x); }

 private:
  std::function<torch::Tensor(const torch::Tensor&)> forward_;
};

}  // namespace ccosil
