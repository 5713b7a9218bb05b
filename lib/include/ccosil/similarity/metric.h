#pragma once

#include <ccosil/similarity.h>
#include <ccosil/similarity/distance.h>
#include <ccosil/similarity/embedding.h>

namespace ccosil {

/// How a distance `d` becomes a similarity: `−d²`, `−d`, `exp(−d²)` or `exp(−d)`.
enum class Profile { squared, linear, gaussian, laplace };

constexpr Names<Profile, 4> names(Profile /*tag*/) {
  return {{{"squared", Profile::squared},
           {"linear", Profile::linear},
           {"gaussian", Profile::gaussian},
           {"laplace", Profile::laplace}}};
}

/// How a `Metric` compares embedded rows.
struct MetricOptions {
  Distance distance = Distance::euclidean;
  /// Minkowski's exponent: at least 1, or 0 to mean the number of embedded features.
  double p = 0;
  Profile profile = Profile::squared;
  /// Multiplies the distance before the profile applies. Under the cosine, `L` cannot do that.
  double scale = 1;

  [[nodiscard]] bool squares_distance() const {
    return profile == Profile::squared || profile == Profile::gaussian;
  }
};

/// A similarity composed of an embedding, a distance and a profile.
class Metric : public Similarity {
 public:
  /// Registers `embedding`, whose parameters are then the metric's.
  explicit Metric(EmbeddingPtr embedding, const MetricOptions& options = {});

  /// Under the cosine distance, its rows have the length 1.
  torch::Tensor embed(const torch::Tensor& x) override;
  torch::Tensor embed_partially(const torch::Tensor& x, const torch::Tensor& background,
                                const torch::Tensor& fractions) override;
  torch::Tensor compare(const torch::Tensor& a, const torch::Tensor& b) override;
  [[nodiscard]] bool is_exponential() const override {
    return options_.profile == Profile::gaussian || options_.profile == Profile::laplace;
  }
  torch::Tensor log_compare(const torch::Tensor& a, const torch::Tensor& b) override;
  torch::Tensor distance(const torch::Tensor& a, const torch::Tensor& b) override;

  [[nodiscard]] torch::Tensor compute_penalty() const override {
    return embedding_->compute_penalty();
  }

  /// A copy of `L`, of `[features, rank]`. Throws if the embedding is not linear.
  [[nodiscard]] torch::Tensor factor() const;

  /// `M = L Lᵀ`. Throws if there is no `L`, or the distance is neither Euclidean nor the cosine.
  [[nodiscard]] torch::Tensor matrix() const;

  /// The constructor arguments.
  [[nodiscard]] const EmbeddingPtr& embedding() const { return embedding_; }
  [[nodiscard]] const MetricOptions& options() const { return options_; }

 private:
  /// `−d` or `−d²`, by the profile.
  [[nodiscard]] torch::Tensor compute_exponents(const torch::Tensor& a,
                                                const torch::Tensor& b) const;
  [[nodiscard]] torch::Tensor compute_distances(const torch::Tensor& a,
                                                const torch::Tensor& b) const;

  EmbeddingPtr embedding_;
  MetricOptions options_;
};

/// `σ(a, b) = −(a − b) M (a − b)ᵀ` with `M = L Lᵀ`.
class Mahalanobis : public Metric {
 public:
  /// Starts from the first `rank` columns of the identity; 0 means all.
  explicit Mahalanobis(int64_t features, int64_t rank = 0);

  /// Starts from a copy of `L`, of `[features, rank]`.
  explicit Mahalanobis(const torch::Tensor& factor);
};

/// `similarity` as a `Metric`, or null if it is not a `Metric` or is a custom subclass.
const Metric* as_built_in(const Similarity& similarity);

/// Whether `similarity` is a `Metric` with the cosine distance.
bool uses_cosine(const Similarity& similarity);

/// A metric on `embedding`. It is a `Mahalanobis`, on a copy of `L`, if the arguments describe one.
std::shared_ptr<Metric> make_metric(EmbeddingPtr embedding, const MetricOptions& options = {});

/// `make_metric` on a `LinearEmbedding` of `factor`.
std::shared_ptr<Metric> make_linear_metric(const torch::Tensor& factor,
                                           const MetricOptions& options = {});

/// An `L` with `L Lᵀ = M`, in descending order of eigenvalue. `M` must be symmetric and positive
/// semi-definite, up to rounding.
torch::Tensor factor_of(const torch::Tensor& matrix);

}  // namespace ccosil
