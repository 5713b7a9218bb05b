#include <ATen/CPUGeneratorImpl.h>
#include <ccosil/core/tensors.h>

#include <algorithm>

namespace ccosil {

torch::Tensor stable_argsort(const torch::Tensor& x) {
  return x.argsort(/*stable=*/true, 0, /*descending=*/false);
}

torch::Tensor sorted_unique(const torch::Tensor& x) { return std::get<0>(at::_unique(x)); }

std::pair<torch::Tensor, torch::Tensor> unique_with_inverse(const torch::Tensor& x) {
  auto [values, codes] = at::_unique(x, /*sorted=*/true, /*return_inverse=*/true);
  return {std::move(values), std::move(codes)};
}

torch::Tensor to_column_major(const torch::Tensor& rows) { return rows.t().contiguous().t(); }

torch::Tensor select_rows_reproducibly(const torch::Tensor& x, const torch::Tensor& indices) {
  return x.is_cpu() ? x.index_select(0, indices) : torch::embedding(x, indices);
}

at::Generator create_generator(uint64_t seed) {
  return at::make_generator<at::CPUGeneratorImpl>(seed);
}

torch::Tensor random_permutation(int64_t count, const at::Generator& generator) {
  return torch::randperm(count, generator, torch::kLong);
}

std::vector<torch::Tensor> get_state_tensors(const torch::nn::Module& module) {
  // LibTorch's own recursion builds a path for each tensor, which a prediction would wait for.
  std::vector<torch::Tensor> state;
  const auto collect = [&](this const auto& self, const torch::nn::Module& parent) -> void {
    for (auto& item : parent.named_parameters(/*recurse=*/false))
      state.push_back(std::move(item.value()));
    for (auto& item : parent.named_buffers(/*recurse=*/false))
      state.push_back(std::move(item.value()));
    for (const auto& child : parent.children()) self(*child);
  };
  collect(module);
  return state;
}

}  // namespace ccosil
