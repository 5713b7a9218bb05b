// The kernels that look for a row's largest values.
#include <cmath>

#include "cpu_kernels.h"
#include "row_sorter.h"

namespace ccosil::kernels {
namespace {

using cpu::Rows;
using cpu::Scans;

/// Writes one row of `relative_exp`, and returns the column of its peak.
template <class T>
size_t compute_relative_row(std::span<const T> logs, std::span<const int64_t> left_out,
                            T log_cutoff, std::span<T> out) {
  constexpr T kLowest = std::numeric_limits<T>::lowest();
  const T maximum = cpu::copy_masked(logs, left_out, out.data());
  if (std::isnan(maximum) || maximum == kLowest) {
    std::ranges::fill(out, 0 * maximum);
    return 0;
  }
  const size_t peak = Scans<T>::find_next_above(out, 0, std::nextafter(maximum, kLowest));
  Scans<T>::exp_below(out, maximum, log_cutoff);
  return peak;
}

template <class T>
void find_row_top_k(std::span<const T> row, std::span<T> values, std::span<int64_t> columns) {
  cpu::TopKHeap<T> best(values.size());
  for (size_t j = 0; (j = Scans<T>::find_next_above(row, j, best.threshold())) < row.size(); ++j)
    best.push(row[j], static_cast<int64_t>(j));
  best.take(values, columns);
}

double estimate_scan_nanoseconds(const torch::Tensor& tile) {
  return 0.2 * static_cast<double>(tile.size(1));
}

}  // namespace

TensorPair CpuKernels::relative_exp(const torch::Tensor& logs, const torch::Tensor& left_out,
                                    double log_cutoff) const {
  auto value = cpu::allocate_tile(logs.size(0), logs.size(1), logs.scalar_type());
  auto peak = left_out.new_empty({logs.size(0), 1});
  with_float(logs.scalar_type(), [&]<class T>(T) {
    cpu::run_in_parallel(
        logs.size(0), estimate_scan_nanoseconds(logs), [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            get_data<size_t>(peak)[i] =
                compute_relative_row(Rows<const T>(logs)[i], Rows<const int64_t>(left_out)[i],
                                     static_cast<T>(log_cutoff), Rows<T>(value)[i]);
          }
        });
  });
  return {value, peak};
}

torch::Tensor CpuKernels::relative_exp_backward(const torch::Tensor& grad_output,
                                                const torch::Tensor& value,
                                                const torch::Tensor& peak) const {
  auto gradient = cpu::allocate_tile(value.size(0), value.size(1), value.scalar_type());
  with_float(value.scalar_type(), [&]<class T>(T) {
    cpu::run_in_parallel(
        value.size(0), estimate_scan_nanoseconds(value), [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            const auto out = Rows<T>(gradient)[i];
            const T total = Scans<T>::multiply(Rows<const T>(grad_output)[i],
                                               Rows<const T>(value)[i].data(), out.data());
            out[get_data<const size_t>(peak)[i]] -= total;
          }
        });
  });
  return gradient;
}

TensorPair CpuKernels::find_top_k(const torch::Tensor& values, int64_t k) const {
  auto best = values.new_empty({values.size(0), k});
  auto columns = torch::empty({values.size(0), k}, torch::kLong);
  with_float(values.scalar_type(), [&]<class T>(T) {
    cpu::run_in_parallel(
        values.size(0), estimate_scan_nanoseconds(values), [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            find_row_top_k(Rows<const T>(values)[i], Rows<T>(best)[i], Rows<int64_t>(columns)[i]);
          }
        });
  });
  return {best, columns};
}

}  // namespace ccosil::kernels
