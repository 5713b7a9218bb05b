// A tabular network's inference, with no tensor for any intermediate result.
#include "common.h"
#include "cpu_kernels.h"

namespace ccosil::kernels {
namespace {

template <class T>
class NetworkInference {
 public:
  /// The ramps and the hidden layers of this many rows stay in the cache.
  static constexpr int64_t kBlockRows = 128;

  NetworkInference(const NetworkTensors& network, int64_t max_row_count)
      : network_(&network),
        width_(network.hidden.size(0)),
        gates_(static_cast<size_t>(network.ramp_features.size(0))),
        buffer_(cpu::allocate_buffer<T>(
            max_row_count * (std::ssize(gates_) + (3 * width_) + network.output.size(1)))) {
    const auto slopes = cpu::Rows<const T>(network.ramps)[3];
    for (size_t ramp = 0; ramp < gates_.size(); ++ramp)
      gates_[ramp] =
          get_data<const T>(network.gates)[get_data<const int64_t>(network.ramp_columns)[ramp]] *
          (static_cast<T>(network.gate_scale) * slopes[ramp]);
  }

  void run(Matrix<const T> x, T* out) const {
    const int64_t ramp_count = std::ssize(gates_);
    const int64_t rank = network_->output.size(1);
    T* const ramps = buffer_.get();
    T* const sums = ramps + (x.rows * ramp_count);
    T* const first = sums + (x.rows * width_);
    T* const second = first + (x.rows * width_);
    T* const linear = second + (x.rows * width_);
    const auto multiply = [&](const T* rows, Matrix<const T> weights, T* products) {
      cpu::Pairs<T>::compare({rows, x.rows, weights.rows, weights.rows, 1}, weights.transposed(),
                             {PairOp::dot}, {products, weights.columns});
    };
    const auto activate = [&](const torch::Tensor& bias, T* values) {
      cpu::Layers<T>::apply_silu({sums, x.rows, width_, width_, 1}, get_data<const T>(bias),
                                 nullptr, values, nullptr);
    };
    cpu::Layers<T>::apply_ramps(x, cpu::Rows<const int64_t>(network_->ramp_features)[0],
                                get_data<const T>(network_->ramps), ramps);
    for (T* row = ramps; row < sums; row += ramp_count) cpu::Scans<T>::multiply(gates_, row, row);
    const auto input = view_matrix<const T>(network_->input);
    multiply(ramps, input.slice_columns(0, width_), sums);
    multiply(ramps, input.slice_columns(width_, rank), linear);
    activate(network_->input_bias, first);
    multiply(first, view_matrix<const T>(network_->hidden), sums);
    activate(network_->hidden_bias, second);
    add_values(first, x.rows * width_, second);
    multiply(second, view_matrix<const T>(network_->output), out);
    add_values(linear, x.rows * rank, out);
  }

 private:
  static void add_values(const T* values, int64_t count, T* sums) {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) sums[i] += values[i];
  }

  const NetworkTensors* network_;
  int64_t width_;
  std::vector<T> gates_;
  cpu::Buffer<T> buffer_;
};

}  // namespace

std::optional<torch::Tensor> CpuKernels::infer_network(const torch::Tensor& x,
                                                       const NetworkTensors& network) const {
  auto out = torch::empty({x.size(0), network.output.size(1)}, x.scalar_type());
  const auto row_nanoseconds =
      static_cast<double>(network.input.numel() + network.hidden.numel()) / 50;
  with_float(x.scalar_type(), [&]<class T>(T) {
    cpu::run_in_parallel(x.size(0), row_nanoseconds, [&](int64_t begin, int64_t end) {
      const int64_t size = std::min(NetworkInference<T>::kBlockRows, end - begin);
      const NetworkInference<T> inference(network, size);
      for (int64_t first = begin; first < end; first += size)
        inference.run(view_matrix<const T>(x).slice_rows(first, std::min(size, end - first)),
                      cpu::Rows<T>(out)[first].data());
    });
  });
  return out;
}

}  // namespace ccosil::kernels
