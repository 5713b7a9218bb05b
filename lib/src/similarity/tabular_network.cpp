#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/similarity/tabular.h>

#include <cmath>

#include "core/differentiable.h"
#include "kernels/kernels.h"
#include "ramps.h"
#include "tabular_layers.h"

namespace ccosil {
namespace {

/// The gates are few, so they get a higher learning rate than the weights.
constexpr double kGateLearningRateScale = 3;
/// The heights of the ramps beside a score's unit. Under Adam they act as learning rates.
constexpr double kQuantileRampHeight = 0.7;
constexpr double kGivenRampHeight = 2;
/// The initial deviation of the output, beside that of the hidden units.
constexpr double kOutputScale = 0.3;

}  // namespace

TabularNetwork::TabularNetwork(const torch::Tensor& sample, const TabularOptions& options,
                               const TabularPrior& prior)
    : feature_count_(sample.defined() ? sample.size(-1) : 0), options_(options) {
  detail::check_float_matrix(sample, "the sample");
  detail::check_finite(sample, "sample");
  require(sample.numel() > 0, "the sample needs at least one row and one feature");
  require(options.rank >= 1 && options.hidden_size >= 1 && options.ramp_count >= 0,
          "`rank` and `hidden_size` must be at least 1, and `ramp_count` at least 0");
  require(options.dropout >= 0 && options.dropout < 1 && options.gate_penalty >= 0,
          "`dropout` must be at least 0 and below 1, and `gate_penalty` at least 0");
  const auto& [feature_columns, gates, extra_ramps, is_linear] = prior;
  const auto columns =
      feature_columns.defined() ? feature_columns.cpu() : torch::arange(feature_count_);
  detail::check_integer_vector(columns, feature_count_, "feature_columns");
  const int64_t column_count = columns.max().item<int64_t>() + 1;
  const auto initial_gates = gates.defined() ? gates.cpu() : torch::ones({column_count});
  detail::check_finite_vector(initial_gates, column_count, "gates");

  auto ramps = detail::fit_ramps(sample, options.ramp_count, is_linear);
  const auto fitted_count = std::ssize(ramps);
  if (extra_ramps.defined()) detail::append_given_ramps(extra_ramps, ramps);
  std::vector<int64_t> features;
  std::vector<double> bounds;
  std::vector<double> deviations;
  // The network starts smooth: only the scores have weights.
  const double score_deviation = 1 / std::max(1.0, initial_gates.norm().item<double>());
  for (const auto& [index, ramp] : std::views::enumerate(ramps)) {
    const double height = index < fitted_count ? kQuantileRampHeight : kGivenRampHeight;
    features.push_back(ramp.feature);
    bounds.append_range(
        std::array{ramp.lower, ramp.upper, ramp.origin, ramp.slope * (ramp.is_score ? 1 : height)});
    deviations.push_back(ramp.is_score ? score_deviation : 0);
  }
  const auto generator = create_generator(options.seed);
  const int64_t width = options.hidden_size;
  const auto draw_weights = [&](int64_t rows, int64_t count) {
    return torch::randn({rows, count}, generator);
  };
  const auto convert = [&](const torch::Tensor& x) { return x.to(sample.options()).contiguous(); };
  const auto ramp_features = torch::tensor(features);
  register_tensors(
      {{"ramp_features", ramp_features.to(sample.device())},
       {"ramp_columns", columns.take(ramp_features).to(sample.device(), torch::kLong)},
       {"ramps", convert(torch::tensor(bounds, torch::kDouble).view({-1, 4}).t())},
       {"gates", convert(initial_gates / kGateLearningRateScale)},
       {"input",
        convert(torch::cat({draw_weights(std::ssize(features), width),
                            kOutputScale * draw_weights(std::ssize(features), options.rank)},
                           1) *
                torch::tensor(deviations).unsqueeze(1))},
       {"input_bias", convert(draw_weights(1, width)[0] / 2)},
       {"hidden", convert(draw_weights(width, width) / std::sqrt(width))},
       {"hidden_bias", convert(torch::zeros({width}))},
       {"output", convert(draw_weights(width, options.rank) * kOutputScale / std::sqrt(width))}});
}

TabularNetwork::TabularNetwork(const State& state, int64_t feature_count)
    : feature_count_(feature_count), options_{.dropout = 0} {
  register_tensors(state);
}

void TabularNetwork::register_tensors(const State& state) {
  detail::check_float_matrix(state.get<torch::Tensor>("output"), "output");
  const auto dtype = state.get<torch::Tensor>("output").scalar_type();
  const auto get_tensor = [&](const char* name, at::IntArrayRef shape) {
    const auto& tensor = state.get<torch::Tensor>(name);
    require(tensor.sizes() == shape && tensor.scalar_type() == dtype && detail::all_finite(tensor),
            "`{}` must be finite {} of shape {}, got {} of shape {}", name, dtype, shape,
            tensor.scalar_type(), tensor.sizes());
    return tensor.contiguous();
  };
  const auto get_indices = [&](const char* name, int64_t count, int64_t limit) {
    const auto& indices = state.get<torch::Tensor>(name);
    detail::check_integer_vector(indices, count, name);
    require(((indices >= 0) & (indices < limit)).all().item<bool>(), "`{}` must be from 0 to {}",
            name, limit - 1);
    return indices.to(torch::kLong).contiguous();
  };
  const int64_t ramp_count = state.get<torch::Tensor>("ramp_features").numel();
  const int64_t column_count = state.get<torch::Tensor>("gates").numel();
  const int64_t width = state.get<torch::Tensor>("hidden_bias").numel();
  const int64_t rank = state.get<torch::Tensor>("output").size(-1);
  ramp_features_ =
      register_buffer("ramp_features", get_indices("ramp_features", ramp_count, feature_count_));
  ramp_columns_ =
      register_buffer("ramp_columns", get_indices("ramp_columns", ramp_count, column_count));
  ramps_ = register_buffer("ramps", get_tensor("ramps", {4, ramp_count}));
  gates_ = register_parameter("gates", get_tensor("gates", {column_count}));
  input_ = register_parameter("input", get_tensor("input", {ramp_count, width + rank}));
  input_bias_ = register_parameter("input_bias", get_tensor("input_bias", {width}));
  hidden_ = register_parameter("hidden", get_tensor("hidden", {width, width}));
  hidden_bias_ = register_parameter("hidden_bias", get_tensor("hidden_bias", {width}));
  output_ = register_parameter("output", get_tensor("output", {width, rank}));
}

torch::Tensor TabularNetwork::compute_penalty() const {
  if (options_.gate_penalty == 0) return {};
  return (options_.gate_penalty * kGateLearningRateScale) * gates_.norm(1);
}

torch::Tensor TabularNetwork::draw_dropout_mask(int64_t row_count) {
  if (!is_training() || options_.dropout == 0) return {};
  // Drawing a new mask would take longer than the layer itself.
  const int64_t width = hidden_.size(0);
  const int64_t size = row_count * width;
  if (!mask_pool_.defined() || mask_pool_.numel() <= 2 * size ||
      mask_pool_.device() != hidden_.device() || mask_pool_.dtype() != hidden_.dtype()) {
    const auto uniform = torch::rand({(2 * size) + 1}, create_generator(options_.seed + 1));
    mask_pool_ = (uniform >= options_.dropout).to(hidden_.device(), hidden_.scalar_type()) /
                 (1 - options_.dropout);
  }
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15U;
  const auto offset = static_cast<int64_t>((++mask_count_ * kGoldenRatio) >> 32U) % (size + 1);
  return mask_pool_.as_strided({row_count, width}, {width, 1}, offset);
}

torch::Tensor TabularNetwork::encode_ramps(const torch::Tensor& x) const {
  detail::check_float_matrix(x, feature_count_, "the rows");
  require(x.device() == input_.device(),
          "the rows are on {} but the similarity is on {}; move one with .to()", x.device(),
          input_.device());
  require(ramp_features_.scalar_type() == torch::kLong,
          "Module::to(dtype) turned the network's indices into floats; create it from a sample of "
          "that dtype");
  const auto rows = x.to(input_.scalar_type()).resolve_neg();
  if (detail::needs_gradient({rows}))
    return rows.index_select(1, ramp_features_).clamp(ramps_[0], ramps_[1]) - ramps_[2];
  return kernels::get_kernels(x.device()).apply_ramps(rows, ramp_features_, ramps_);
}

torch::Tensor TabularNetwork::compute_ramp_gates() const {
  return select_rows_reproducibly(gates_.unsqueeze(1), ramp_columns_) *
         (kGateLearningRateScale * ramps_[3]).unsqueeze(1);
}

torch::Tensor TabularNetwork::forward(const torch::Tensor& x) {
  // Blocks keep the ramps and the hidden layers in the cache.
  constexpr int64_t kBlockRows = 512;
  detail::check_float_matrix(x, feature_count_, "the rows");
  const bool has_dropout = is_training() && options_.dropout > 0;
  const bool suits_fused_kernel = x.is_cpu() && input_.is_cpu() && !x.is_neg() &&
                                  x.scalar_type() == input_.scalar_type() &&
                                  ramp_features_.scalar_type() == torch::kLong;
  if (!at::GradMode::is_enabled() && !has_dropout && suits_fused_kernel) {
    if (auto embedded =
            kernels::get_kernels(x.device())
                .infer_network(x, {ramp_features_, ramp_columns_, ramps_, gates_.contiguous(),
                                   kGateLearningRateScale, input_, input_bias_.contiguous(),
                                   hidden_, hidden_bias_.contiguous(), output_}))
      return *embedded;
  }
  // Gating the weights, and not the ramps, spares the backward pass a product.
  const detail::TabularWeights weights{input_ * compute_ramp_gates(), input_bias_, hidden_,
                                       hidden_bias_, output_};
  std::vector<torch::Tensor> blocks;
  for (const auto& block : x.split(x.is_cpu() ? kBlockRows : 64 * kBlockRows)) {
    const auto first_mask = draw_dropout_mask(block.size(0));
    const auto ramps = encode_ramps(block);
    blocks.push_back(
        detail::apply_tabular_layers(ramps, weights, first_mask, draw_dropout_mask(block.size(0))));
  }
  return (blocks.size() == 1 ? blocks.front() : torch::cat(blocks)).to(x.scalar_type());
}

torch::Tensor TabularNetwork::embed_partially(const torch::Tensor& x,
                                              const torch::Tensor& background,
                                              const torch::Tensor& fractions) {
  const auto start = encode_ramps(background).mean(0);
  // Feature-major, so that the gather and its gradient move whole rows.
  const auto ramp_fractions =
      select_rows_reproducibly(fractions.to(start.scalar_type()).t().contiguous(), ramp_features_)
          .t();
  const detail::TabularWeights weights{(input_ * compute_ramp_gates()).detach(),
                                       input_bias_.detach(), hidden_.detach(),
                                       hidden_bias_.detach(), output_.detach()};
  return detail::apply_tabular_layers(
             torch::addcmul(start, encode_ramps(x) - start, ramp_fractions), weights, {}, {})
      .to(x.scalar_type());
}

}  // namespace ccosil
