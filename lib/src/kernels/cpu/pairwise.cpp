#include "cpu_kernels.h"
#include "quantized_rows.h"
#include "thread_partitions.h"

namespace ccosil::kernels {
namespace {

using cpu::for_each_partition;
using cpu::get_partition_count;
using cpu::sum_partitions;

/// The estimated time of one row against `others` rows.
double estimate_row_nanoseconds(const torch::Tensor& others) {
  return static_cast<double>(others.size(0)) *
         (0.05 + (0.01 * static_cast<double>(others.size(1))));
}

/// How the pairs of `a` and `b` are partitioned. One of the two counts is 1.
struct Split {
  int64_t row_partitions = 1;
  int64_t column_partitions = 1;

  // Later kernels partition by row, so doing the same here preserves cache locality. With few rows,
  // each thread's pass over all of `b` would cost more than that saves.
  Split(const torch::Tensor& a, const torch::Tensor& b, int64_t rows_per_thread = 16) {
    const int64_t partition_count =
        get_partition_count(estimate_row_nanoseconds(b) * static_cast<double>(a.size(0)));
    (a.size(0) >= rows_per_thread * partition_count ? row_partitions : column_partitions) =
        partition_count;
  }

  /// Calls `run(x, y, i, j, partition)` for parts that start at row `i` and column `j`.
  template <class T, class Run>
  void for_each_part(const torch::Tensor& a, const torch::Tensor& b, const Run& run) const {
    const auto x = view_matrix<const T>(a);
    const auto y = view_matrix<const T>(b);
    for_each_partition(row_partitions * column_partitions, row_partitions > 1 ? x.rows : y.rows,
                       [&](int64_t partition, int64_t first, int64_t count) {
                         row_partitions > 1
                             ? run(x.slice_rows(first, count), y, first, 0, partition)
                             : run(x, y.slice_rows(first, count), 0, first, partition);
                       });
  }
};

/// Null unless it makes this search, and the earlier ones of `cache`, faster in total.
template <class T>
std::shared_ptr<const cpu::QuantizedRows<T>> acquire_quantized_rows(Matrix<const T> rows,
                                                                    int64_t query_count, PairOp op,
                                                                    int64_t k,
                                                                    detail::SearchCache& cache) {
  // In the time of one query of a batch: reading the rows from memory, and quantizing them.
  constexpr int64_t kPassCost = 8;
  constexpr int64_t kQuantizationCost = 64;
  // Otherwise the candidates take longer than the scan.
  const bool has_many_rows = rows.rows >= 256 * k && rows.rows * rows.columns >= 4096 * (k + 8);
  if ((op.kind != PairOp::minus_squared && op.kind != PairOp::euclidean) || !has_many_rows ||
      !cpu::QuantizedRows<T>::supports(rows.columns))
    return nullptr;
  return cache.acquire<cpu::QuantizedRows<T>>(kPassCost + query_count, kQuantizationCost, [&] {
    return std::make_shared<cpu::QuantizedRows<T>>(rows);
  });
}

}  // namespace

torch::Tensor CpuKernels::pairwise(const torch::Tensor& a, const torch::Tensor& b,
                                   PairOp op) const {
  auto out = cpu::allocate_tile(a.size(0), b.size(0), a.scalar_type());
  if (out.numel() == 0) return out;
  with_float(a.scalar_type(), [&]<class T>(T) {
    Split(a, b).for_each_part<T>(a, b, [&](auto x, auto y, int64_t i, int64_t j, int64_t) {
      cpu::Pairs<T>::compare(x, y, op, {get_data<T>(out) + (i * b.size(0)) + j, b.size(0)});
    });
  });
  return out;
}

std::optional<TensorPair> CpuKernels::find_nearest(const torch::Tensor& a, const torch::Tensor& b,
                                                   PairOp op, int64_t k,
                                                   detail::SearchCache& cache) const {
  // No later kernel reads these rows, and only a large row count amortizes a pass over `b` on each
  // thread.
  const Split split(a, b, 64);
  const auto values = a.new_empty({a.size(0), split.column_partitions * k});
  const auto columns = torch::empty(values.sizes(), torch::kLong);
  with_float(a.scalar_type(), [&]<class T>(T) {
    const auto quantized = acquire_quantized_rows(view_matrix<const T>(b), a.size(0), op, k, cache);
    split.for_each_part<T>(a, b, [&](auto x, auto y, int64_t i, int64_t j, int64_t partition) {
      std::vector best(static_cast<size_t>(x.rows), cpu::TopKHeap<T>(k));
      quantized ? quantized->search(x, y, j, op, best.data())
                : cpu::Pairs<T>::compare(x, y, op, {.best = best.data()});
      for (auto& found : best) {
        const int64_t first = partition % split.column_partitions * k;
        const auto rows = cpu::Rows<int64_t>(columns)[i].subspan(first, k);
        found.take(cpu::Rows<T>(values)[i++].subspan(first, k), rows);
        for (int64_t& row : rows) row += j;
      }
    });
  });
  if (split.column_partitions == 1) return TensorPair{values, columns};
  const auto [best, indices] = find_top_k(values, k);
  return TensorPair{best, columns.gather(1, indices)};
}

torch::Tensor CpuKernels::multiply_matrices(const torch::Tensor& a, const torch::Tensor& b) const {
  // Chunks of the inner dimension that fit in the cache. Each partition has a separate sum.
  constexpr int64_t kChunkSize = 256;
  if (a.size(1) <= kChunkSize)
    return a.size(1) == 0 ? a.new_zeros({a.size(0), b.size(1)}) : pairwise(a, b.t(), {PairOp::dot});
  const int64_t size = a.size(0) * b.size(1);
  const int64_t partition_count = get_partition_count(0.01 * static_cast<double>(size * a.size(1)));
  auto sums = a.new_zeros({partition_count, a.size(0), b.size(1)});
  with_float(a.scalar_type(), [&]<class T>(T) {
    for_each_partition(
        partition_count, a.size(1), [&](int64_t partition, int64_t first, int64_t count) {
          const auto x = view_matrix<const T>(a).slice_columns(first, count);
          const auto y = view_matrix<const T>(b).slice_rows(first, count).transposed();
          const auto part = cpu::allocate_buffer<T>(size);
          T* const sum = get_data<T>(sums) + (partition * size);
          for (int64_t f = 0; f < count; f += kChunkSize) {
            cpu::Pairs<T>::compare(x.slice_columns(f, kChunkSize), y.slice_columns(f, kChunkSize),
                                   {PairOp::dot}, {part.get(), y.rows});
#pragma omp simd
            for (int64_t i = 0; i < size; ++i) sum[i] += part[i];
          }
        });
  });
  return sum_partitions(sums);
}

TensorPair CpuKernels::pairwise_backward(const torch::Tensor& grad_output, const torch::Tensor& a,
                                         const torch::Tensor& b, const torch::Tensor& value,
                                         PairOp op) const {
  // The unpartitioned operand gets one gradient per partition, so the sum has a fixed order.
  // Partitioning by row keeps `grad_output` on the core that wrote it, which is faster while it is
  // the larger tensor.
  const Split split(a, b, 2 * a.size(1));
  const auto rows = a.contiguous();
  auto da = a.new_zeros({split.column_partitions, a.size(0), a.size(1)});
  auto db = cpu::allocate_tile(split.row_partitions * b.size(0), b.size(1), b.scalar_type());
  with_float(a.scalar_type(), [&]<class T>(T) {
    split.for_each_part<T>(rows, b, [&](auto x, auto y, int64_t i, int64_t j, int64_t partition) {
      const auto weights =
          view_matrix<const T>(grad_output).slice_rows(i, x.rows).slice_columns(j, y.rows);
      cpu::Gradients<T>::compute_pairwise(
          x, y, op, weights,
          get_data<const T>(value.defined() ? value : grad_output) + (i * b.size(0)) + j,
          get_data<T>(da) + (((partition % split.column_partitions) * a.size(0)) + i) * a.size(1),
          get_data<T>(db) + (((partition % split.row_partitions) * b.size(0)) + j) * b.size(1));
    });
  });
  return {sum_partitions(da),
          sum_partitions(db.view({split.row_partitions, b.size(0), b.size(1)}))};
}

}  // namespace ccosil::kernels
