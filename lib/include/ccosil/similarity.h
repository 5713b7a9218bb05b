#pragma once

#include <torch/nn/module.h>
#include <torch/types.h>

#include <functional>
#include <memory>
#include <string>

namespace ccosil {

/// A similarity function on pairs of rows: larger means more similar.
///
/// Override `compare`, and the similarity works with every energy, loss, classifier and device.
/// Register whatever should be learned with `register_parameter` or `register_module`.
class Similarity : public torch::nn::Module {
 public:
  Similarity() = default;
  /// A model file identifies a similarity by `name`, which by default is that of its class.
  explicit Similarity(std::string name) : Module(std::move(name)) {}

  /// Maps embedded rows `[m, e]` and `[n, e]` to `[m, n]`. Each value must be finite and depend on
  /// its own pair alone. It need not be symmetric. Callers pass tiles of a million or two pairs,
  /// or about 100 million on a GPU.
  virtual torch::Tensor compare(const torch::Tensor& a, const torch::Tensor& b) = 0;

  /// Maps `[n, d]` to `[n, e]`, once per row, before any comparison. The default changes nothing.
  virtual torch::Tensor embed(const torch::Tensor& x) { return x; }

  /// `embed` on a path from the mean of the `background` rows to each row of `x`. Each feature has
  /// gone its entry of `fractions`, of the shape of `x`, of the way. Contributions integrate along
  /// it.
  virtual torch::Tensor embed_partially(const torch::Tensor& x, const torch::Tensor& background,
                                        const torch::Tensor& fractions) {
    return embed(background.mean(0).lerp(x, fractions));
  }

  /// Whether `compare` is an exponential, such as a Gaussian, which underflows far from the cases.
  /// Rankings and relative energies then use `log_compare`, which should be overridden too.
  [[nodiscard]] virtual bool is_exponential() const { return false; }
  /// The logarithm of `compare`. It is called only on an exponential similarity.
  virtual torch::Tensor log_compare(const torch::Tensor& a, const torch::Tensor& b) {
    return compare(a, b).log();
  }

  /// Values in the order of the similarities that do not underflow: `log_compare` if it is
  /// exponential, and otherwise `compare`.
  torch::Tensor compute_ranking_scores(const torch::Tensor& a, const torch::Tensor& b) {
    return is_exponential() ? log_compare(a, b) : compare(a, b);
  }

  /// The distances between embedded rows, as IHC and k-NN's weights use them. The default is the
  /// root of `max(0, σ(a,a) + σ(b,b) − σ(a,b) − σ(b,a)) / 2`.
  virtual torch::Tensor distance(const torch::Tensor& a, const torch::Tensor& b);

  /// A scalar that a `Trainer` adds to each step's loss, or undefined.
  [[nodiscard]] virtual torch::Tensor compute_penalty() const { return {}; }

  /// Embeds `[m, d]` and `[n, d]`, and compares them.
  torch::Tensor forward(const torch::Tensor& a, const torch::Tensor& b);

  /// The device of the parameters, or `fallback` if there are none.
  [[nodiscard]] torch::Device get_device_or(torch::Device fallback) const;
};

/// Trainers, classifiers and models share their similarity with the caller.
using SimilarityPtr = std::shared_ptr<Similarity>;

/// Creates a similarity for a number of preprocessed features, which counts one-hot columns.
using SimilarityFactory = std::function<SimilarityPtr(int64_t features)>;

}  // namespace ccosil
