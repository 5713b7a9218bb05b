#pragma once

#include <torch/nn/module.h>
#include <torch/types.h>

#include <utility>
#include <vector>

// Tensor utilities that every layer uses.
namespace ccosil {

/// All the values, in row-major order, from any device and dtype.
template <class T>
std::vector<T> to_vector(const torch::Tensor& x) {
  const auto dense =
      x.detach().to(torch::kCPU, c10::CppTypeToScalarType<T>::value).resolve_neg().contiguous();
  return {dense.template const_data_ptr<T>(), dense.template const_data_ptr<T>() + dense.numel()};
}

/// The indices that sort a vector in ascending order. Equal values keep their order.
torch::Tensor stable_argsort(const torch::Tensor& x);

/// The distinct values, ascending.
torch::Tensor sorted_unique(const torch::Tensor& x);

/// The distinct values, and the index of each element of `x` among them.
std::pair<torch::Tensor, torch::Tensor> unique_with_inverse(const torch::Tensor& x);

/// The same `[n, d]` values in column-major order, which the distance kernels read fastest. The
/// copy pays off for rows that are compared many times.
torch::Tensor to_column_major(const torch::Tensor& rows);

/// The rows of the matrix `x` at the int64 `indices`. Unlike that of `index_select`, its gradient
/// adds in a fixed order on CUDA too.
torch::Tensor select_rows_reproducibly(const torch::Tensor& x, const torch::Tensor& indices);

/// A generator on the CPU, independent of the global generator.
at::Generator create_generator(uint64_t seed);

/// 0 to `count` − 1 in a random order, on the CPU.
torch::Tensor random_permutation(int64_t count, const at::Generator& generator);

/// The parameters, then the buffers.
std::vector<torch::Tensor> get_state_tensors(const torch::nn::Module& module);

}  // namespace ccosil
