#include "common.h"
#include "cpu_kernels.h"

namespace ccosil::kernels {

torch::Tensor CpuKernels::apply_ramps(const torch::Tensor& x, const torch::Tensor& features,
                                      const torch::Tensor& bounds) const {
  const int64_t width = features.size(0);
  auto out = cpu::allocate_tile(x.size(0), width, x.scalar_type());
  with_float(x.scalar_type(), [&]<class T>(T) {
    cpu::run_in_parallel(
        x.size(0), static_cast<double>(width) / 4, [&](int64_t begin, int64_t end) {
          cpu::Layers<T>::apply_ramps(view_matrix<const T>(x).slice_rows(begin, end - begin),
                                      cpu::Rows<const int64_t>(features)[0],
                                      get_data<const T>(bounds),
                                      get_data<T>(out) + (begin * width));
        });
  });
  return out;
}

TensorPair CpuKernels::apply_silu(const torch::Tensor& x, const torch::Tensor& bias,
                                  const torch::Tensor& mask, bool with_derivatives) const {
  const int64_t width = x.size(1);
  const auto allocate = [&] { return cpu::allocate_tile(x.size(0), width, x.scalar_type()); };
  TensorPair result{allocate(), with_derivatives ? allocate() : torch::Tensor()};
  with_float(x.scalar_type(), [&]<class T>(T) {
    cpu::run_in_parallel(
        x.size(0), static_cast<double>(width) / 2, [&](int64_t begin, int64_t end) {
          cpu::Layers<T>::apply_silu(view_matrix<const T>(x).slice_rows(begin, end - begin),
                                     get_data<const T>(bias),
                                     get_optional_data<T>(mask, begin * width),
                                     get_optional_data<T>(result.first, begin * width),
                                     get_optional_data<T>(result.second, begin * width));
        });
  });
  return result;
}

}  // namespace ccosil::kernels
