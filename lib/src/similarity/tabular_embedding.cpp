#include <ccosil/detail/checks.h>
#include <ccosil/detail/parallel_parts.h>
#include <ccosil/similarity/tabular.h>

namespace ccosil {
namespace {

std::string get_network_name(int64_t index) { return std::format("network_{}", index); }

}  // namespace

EmbeddingPtr TabularEmbedding::create(const EmbeddingOptions& options) {
  return std::make_shared<TabularEmbedding>(
      options.factor,
      std::vector{
          std::make_shared<TabularNetwork>(options.sample, TabularOptions{.seed = options.seed})},
      options.factor.new_ones({2}));
}

EmbeddingPtr TabularEmbedding::load_state(const State& state, int64_t feature_count) {
  const auto& scales = state.get<torch::Tensor>("scales");
  std::vector<std::shared_ptr<TabularNetwork>> networks;
  for (int64_t index = 0; index + 1 < scales.numel(); ++index)
    networks.push_back(
        std::make_shared<TabularNetwork>(state.get_child(get_network_name(index)), feature_count));
  return std::make_shared<TabularEmbedding>(state.get<torch::Tensor>("linear.L"),
                                            std::move(networks), scales);
}

TabularEmbedding::TabularEmbedding(const torch::Tensor& factor,
                                   std::vector<std::shared_ptr<TabularNetwork>> networks,
                                   const torch::Tensor& scales)
    : linear_(register_module("linear", std::make_shared<LinearEmbedding>(factor))),
      networks_(std::move(networks)) {
  detail::check_finite_vector(scales, std::ssize(networks_) + 1, "scales");
  scales_ = register_buffer("scales", scales.detach().to(factor.options(), false, /*copy=*/true));
  for (const auto& [index, network] : std::views::enumerate(networks_)) {
    require(network != nullptr, "network {} is a null pointer", index);
    register_module(get_network_name(index), network);
  }
}

torch::Tensor TabularEmbedding::join_parts(
    const std::function<torch::Tensor(Embedding&)>& embed) const {
  const auto scales = scales_.unbind(0);
  std::vector parts{embed(*linear_) * scales.front()};
  for (const auto& network : networks_) parts.push_back(embed(*network) * scales[parts.size()]);
  return torch::cat(parts, 1);
}

torch::Tensor TabularEmbedding::embed_block(const torch::Tensor& x) const {
  std::vector<torch::Tensor> parts(networks_.size() + 1);
  detail::for_each_part(std::ssize(parts), x, [&](int64_t index) {
    parts[index] =
        (index == 0 ? linear_->forward(x) : networks_[index - 1]->forward(x)) * scales_[index];
  });
  return torch::cat(parts, 1);
}

torch::Tensor TabularEmbedding::forward(const torch::Tensor& x) {
  if (at::GradMode::is_enabled())
    return join_parts([&](Embedding& part) { return part.forward(x); });
  // Blocks bound the memory of the parts.
  constexpr int64_t kBlockRows = 65'536;
  detail::check_float_matrix(x, "the rows");
  if (x.size(0) <= kBlockRows) return embed_block(x);
  torch::Tensor embedded;
  for (int64_t first = 0; first < x.size(0); first += kBlockRows) {
    const auto block = embed_block(x.slice(0, first, first + kBlockRows));
    if (first == 0) embedded = block.new_empty({x.size(0), block.size(1)});
    embedded.slice(0, first, first + kBlockRows).copy_(block);
  }
  return embedded;
}

torch::Tensor TabularEmbedding::embed_partially(const torch::Tensor& x,
                                                const torch::Tensor& background,
                                                const torch::Tensor& fractions) {
  return join_parts(
      [&](Embedding& part) { return part.embed_partially(x, background, fractions); });
}

torch::Tensor TabularEmbedding::compute_penalty() const {
  torch::Tensor total;
  for (const auto& network : networks_) {
    if (const auto penalty = network->compute_penalty(); penalty.defined())
      total = total.defined() ? total + penalty : penalty;
  }
  return total;
}

}  // namespace ccosil
