#include <ccosil/detail/checks.h>
#include <ccosil/similarity/metric.h>

namespace ccosil {
namespace {

torch::Tensor make_identity_columns(int64_t features, int64_t rank) {
  require(features > 0, "features must be at least 1, got {}", features);
  require(rank >= 0 && rank <= features,
          "rank must be between 1 and the {} features, or 0 for all, got {}", features, rank);
  return torch::eye(features, rank == 0 ? features : rank);
}

}  // namespace

Metric::Metric(EmbeddingPtr embedding, const MetricOptions& options) : options_(options) {
  require(embedding != nullptr, "a Metric needs an embedding, such as IdentityEmbedding");
  require(options.scale > 0 && std::isfinite(options.scale),
          "a metric's scale must be above 0 and finite, not {}", options.scale);
  embedding_ = register_module("embedding", std::move(embedding));
}

torch::Tensor Metric::embed(const torch::Tensor& x) {
  auto rows = embedding_->forward(x);
  return options_.distance == Distance::cosine ? normalize_rows(rows) : rows;
}

torch::Tensor Metric::embed_partially(const torch::Tensor& x, const torch::Tensor& background,
                                      const torch::Tensor& fractions) {
  // A subclass may override `embed`.
  if (as_built_in(*this) == nullptr) return Similarity::embed_partially(x, background, fractions);
  auto rows = embedding_->embed_partially(x, background, fractions);
  return options_.distance == Distance::cosine ? normalize_rows(rows) : rows;
}

torch::Tensor Metric::compare(const torch::Tensor& a, const torch::Tensor& b) {
  return is_exponential() ? compute_exponents(a, b).exp() : compute_exponents(a, b);
}

torch::Tensor Metric::log_compare(const torch::Tensor& a, const torch::Tensor& b) {
  return is_exponential() ? compute_exponents(a, b) : Similarity::log_compare(a, b);
}

torch::Tensor Metric::distance(const torch::Tensor& a, const torch::Tensor& b) {
  return compute_distances(a, b);
}

torch::Tensor Metric::compute_distances(const torch::Tensor& a, const torch::Tensor& b) const {
  if (options_.distance == Distance::cosine) return minus_squared_distance(a, b).abs() / 2;
  return distance_matrix(a, b, options_.distance, options_.p);
}

torch::Tensor Metric::compute_exponents(const torch::Tensor& a, const torch::Tensor& b) const {
  const double scale = options_.scale;
  if (!options_.squares_distance())
    return options_.distance == Distance::cosine ? minus_squared_distance(a, b) * (scale / 2)
                                                 : compute_distances(a, b) * -scale;
  if (options_.distance != Distance::euclidean)
    return compute_distances(a, b).square() * -(scale * scale);
  return scale == 1 ? minus_squared_distance(a, b) : minus_squared_distance(a, b) * (scale * scale);
}

torch::Tensor Metric::factor() const {
  const auto factor = embedding_->factor();
  if (!factor) fail("this embedding is not linear, so it has no matrix L or M");
  return factor->detach().clone();
}

torch::Tensor Metric::matrix() const {
  const auto l = factor();
  require(options_.distance == Distance::euclidean || options_.distance == Distance::cosine,
          "no matrix M describes the {} distance; L is available", name_of(options_.distance));
  return project(l, l.t());
}

Mahalanobis::Mahalanobis(int64_t features, int64_t rank)
    : Mahalanobis(make_identity_columns(features, rank)) {}

Mahalanobis::Mahalanobis(const torch::Tensor& factor)
    : Metric(std::make_shared<LinearEmbedding>(factor)) {}

const Metric* as_built_in(const Similarity& similarity) {
  const bool exact =
      typeid(similarity) == typeid(Metric) || typeid(similarity) == typeid(Mahalanobis);
  return exact ? static_cast<const Metric*>(&similarity) : nullptr;
}

bool uses_cosine(const Similarity& similarity) {
  const auto* metric = dynamic_cast<const Metric*>(&similarity);
  return metric != nullptr && metric->options().distance == Distance::cosine;
}

std::shared_ptr<Metric> make_metric(EmbeddingPtr embedding, const MetricOptions& options) {
  auto metric = std::make_shared<Metric>(std::move(embedding), options);
  const Embedding& map = *metric->embedding();
  const bool is_mahalanobis = typeid(map) == typeid(LinearEmbedding) && options.p == 0 &&
                              options.scale == 1 && options.distance == Distance::euclidean &&
                              options.profile == Profile::squared;
  return is_mahalanobis ? std::make_shared<Mahalanobis>(metric->factor()) : metric;
}

std::shared_ptr<Metric> make_linear_metric(const torch::Tensor& factor,
                                           const MetricOptions& options) {
  return make_metric(std::make_shared<LinearEmbedding>(factor), options);
}

torch::Tensor factor_of(const torch::Tensor& matrix) {
  detail::check_float_matrix(matrix, "M");
  require(matrix.size(0) == matrix.size(1), "M must be square, got {}", matrix.sizes());
  detail::check_finite(matrix, "M");
  const auto m = matrix.detach().to(torch::kCPU, torch::kDouble);
  // Float32 tolerance even for float64 input: an M often passes through float32 or through text.
  const double tolerance = std::numeric_limits<float>::epsilon() * static_cast<double>(m.size(0)) *
                           m.abs().max().item<double>();
  require((m - m.t()).abs().max().item<double>() <= tolerance, "M must be symmetric");
  const auto [values, vectors] = torch::linalg_eigh(m);
  const auto min_eigenvalue = values[0].item<double>();
  require(min_eigenvalue >= -tolerance,
          "M must be positive semi-definite, but has the eigenvalue {}", min_eigenvalue);
  return (vectors * values.clamp_min(0).sqrt()).flip(1).to(matrix.options());
}

}  // namespace ccosil
