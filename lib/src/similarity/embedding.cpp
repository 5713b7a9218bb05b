#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/similarity/distance.h>
#include <ccosil/similarity/embedding.h>

namespace ccosil {
namespace {

/// A checked copy of the matrix `initial_values`, to register as a parameter.
torch::Tensor copy_parameter(const torch::Tensor& initial_values, std::string_view name) {
  detail::check_float_matrix(initial_values, name);
  require(initial_values.size(0) > 0, "{} must have a row for each feature, but has none", name);
  detail::check_finite(initial_values, name);
  return initial_values.detach().clone(torch::MemoryFormat::Contiguous);
}

}  // namespace

EmbeddingPtr IdentityEmbedding::create(const EmbeddingOptions& options) {
  return std::make_shared<IdentityEmbedding>(options.factor.size(0));
}

EmbeddingPtr IdentityEmbedding::load_state(const State& /*state*/, int64_t feature_count) {
  return std::make_shared<IdentityEmbedding>(feature_count);
}

IdentityEmbedding::IdentityEmbedding(int64_t feature_count) : feature_count_(feature_count) {
  require(feature_count > 0, "feature_count must be at least 1, got {}", feature_count);
}

torch::Tensor IdentityEmbedding::forward(const torch::Tensor& x) {
  detail::check_float_matrix(x, feature_count_, "the rows");
  return x;
}

std::optional<torch::Tensor> IdentityEmbedding::factor() const {
  return torch::eye(feature_count_);
}

EmbeddingPtr DiagonalEmbedding::create(const EmbeddingOptions& options) {
  return std::make_shared<DiagonalEmbedding>(options.factor.diagonal());
}

EmbeddingPtr DiagonalEmbedding::load_state(const State& state, int64_t /*feature_count*/) {
  return std::make_shared<DiagonalEmbedding>(state.get<torch::Tensor>("weights"));
}

DiagonalEmbedding::DiagonalEmbedding(const torch::Tensor& weights) {
  require(weights.defined() && weights.dim() == 1, "weights must have shape [features]");
  weights_ =
      register_parameter("weights", copy_parameter(weights.unsqueeze(0), "weights")[0].clone());
}

torch::Tensor DiagonalEmbedding::forward(const torch::Tensor& x) {
  detail::check_float_matrix(x, weights_.size(0), "the rows");
  return x * weights_.to(x.scalar_type());
}

std::optional<torch::Tensor> DiagonalEmbedding::factor() const { return weights_.diag(); }

EmbeddingPtr LinearEmbedding::create(const EmbeddingOptions& options) {
  return std::make_shared<LinearEmbedding>(options.factor);
}

EmbeddingPtr LinearEmbedding::load_state(const State& state, int64_t /*feature_count*/) {
  return std::make_shared<LinearEmbedding>(state.get<torch::Tensor>("L"));
}

LinearEmbedding::LinearEmbedding(const torch::Tensor& factor)
    : factor_(register_parameter("L", copy_parameter(factor, "L"))) {}

torch::Tensor LinearEmbedding::forward(const torch::Tensor& x) { return project(x, factor_); }

std::optional<torch::Tensor> LinearEmbedding::factor() const { return factor_; }

EmbeddingPtr MlpEmbedding::create(const EmbeddingOptions& options) {
  constexpr int64_t kHiddenSize = 128;
  const auto& factor = options.factor;
  const auto weights =
      torch::randn({factor.size(0) + 1, kHiddenSize}, create_generator(options.seed))
          .to(factor.options());
  return std::make_shared<MlpEmbedding>(factor, weights.slice(0, 1) / std::sqrt(factor.size(0)),
                                        weights[0] / 2,
                                        factor.new_zeros({kHiddenSize, factor.size(1)}));
}

EmbeddingPtr MlpEmbedding::load_state(const State& state, int64_t /*feature_count*/) {
  using torch::Tensor;
  return std::make_shared<MlpEmbedding>(state.get<Tensor>("L"), state.get<Tensor>("U"),
                                        state.get<Tensor>("b"), state.get<Tensor>("V"));
}

MlpEmbedding::MlpEmbedding(const torch::Tensor& factor, const torch::Tensor& input,
                           const torch::Tensor& bias, const torch::Tensor& output)
    : factor_(register_parameter("L", copy_parameter(factor, "L"))),
      input_(register_parameter("U", copy_parameter(input, "U"))),
      bias_(register_parameter("b", copy_parameter(bias.unsqueeze(0), "b")[0].clone())),
      output_(register_parameter("V", copy_parameter(output, "V"))) {
  const auto check_shape = [](const torch::Tensor& x, at::IntArrayRef expected, const char* name) {
    require(x.sizes() == expected, "{} must have shape {}, got {}", name, expected, x.sizes());
  };
  check_shape(input, {factor.size(0), bias.size(0)}, "U");
  check_shape(output, {bias.size(0), factor.size(1)}, "V");
}

torch::Tensor MlpEmbedding::forward(const torch::Tensor& x) {
  // Blocks bound the memory of the hidden layer on a large case base.
  constexpr int64_t kBlockRows = 16'384;
  std::vector<torch::Tensor> parts;
  for (const auto& rows : x.split(kBlockRows)) {
    parts.push_back(project(rows, factor_) +
                    project(project(rows, input_).add_(bias_).relu_(), output_));
  }
  return parts.size() == 1 ? parts[0] : torch::cat(parts);
}

}  // namespace ccosil
