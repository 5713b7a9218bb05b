#include <cmath>

#include "common.h"
#include "cpu_kernels.h"
#include "softmin_total.h"

namespace ccosil::kernels {
namespace {

/// Computes `softmin_sums` for a block of queries, on one chunk of the cases at a time, so that the
/// distances stay in the cache.
template <class T>
class SoftminScan {
 public:
  static constexpr int64_t kBlockRows = 32;
  static constexpr int64_t kChunkSize = 1024;

  SoftminScan(const SoftminCases& cases, std::span<const int64_t> segment_ends,
              std::span<const double> scales, const TensorPair& result)
      : cases_(&cases), segment_ends_(segment_ends), scales_(scales), result_(&result) {}

  void run(Matrix<const T> queries, Matrix<const T> rows, int64_t first_query) const {
    const cpu::Rows<const int64_t> left_out(cases_->left_out);
    const size_t total_count = scales_.size() * segment_ends_.size();
    std::vector<cpu::SoftminTotal> totals(static_cast<size_t>(queries.rows) * total_count);
    const auto tile = cpu::allocate_buffer<T>(queries.rows * kChunkSize);
    for (int64_t first = 0; first < rows.rows; first += kChunkSize) {
      const auto chunk = rows.slice_rows(first, kChunkSize);
      cpu::Pairs<T>::compare(queries, chunk, {PairOp::minus_squared}, {tile.get(), chunk.rows});
      for (int64_t i = 0; i < queries.rows; ++i) {
        const std::span row(tile.get() + (i * chunk.rows), static_cast<size_t>(chunk.rows));
        cpu::mask_left_out(row, first, left_out[first_query + i]);
        add_row(row, first, std::span(totals).subspan(i * total_count));
      }
    }
    cpu::store_totals(totals, get_data<double>(result_->first) + (first_query * total_count),
                      get_data<double>(result_->second) + (first_query * total_count));
  }

 private:
  /// `totals` is by scale and segment.
  void add_row(std::span<T> row, int64_t first, std::span<cpu::SoftminTotal> totals) const {
    const int64_t last = first + std::ssize(row);
    auto segment = std::ranges::upper_bound(segment_ends_, first);
    for (int64_t begin = first; begin < last; begin = *segment++) {
      const auto part = row.subspan(begin - first, std::min(*segment, last) - begin);
      int64_t index = segment - segment_ends_.begin();
      for (const double scale : scales_) {
        const auto [log_unit, sums] = cpu::Softmin<T>::sum_weights(
            part, static_cast<T>(scale), get_optional_data<T>(cases_->weights, begin),
            get_optional_data<T>(cases_->values, begin));
        totals[index].add(log_unit, sums.weight_sum, sums.value_sum);
        index += std::ssize(segment_ends_);
      }
    }
  }

  const SoftminCases* cases_;
  std::span<const int64_t> segment_ends_;
  std::span<const double> scales_;
  const TensorPair* result_;
};

}  // namespace

SoftminMeans CpuKernels::softmin_means(const torch::Tensor& minus_squared,
                                       const SoftminCases& cases, const torch::Tensor& keys) const {
  const int64_t query_count = minus_squared.size(0);
  const int64_t case_count = minus_squared.size(1);
  SoftminMeans result{minus_squared.new_empty({query_count}),
                      cpu::allocate_tile(query_count, case_count, minus_squared.scalar_type()),
                      minus_squared};
  const cpu::Rows<const int64_t> left_out(cases.left_out);
  with_float(minus_squared.scalar_type(), [&]<class T>(T) {
    cpu::run_in_parallel(
        query_count, static_cast<double>(case_count), [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            const auto row = cpu::Rows<T>(minus_squared)[i];
            cpu::for_each_left_out(left_out[i], row.size(),
                                   [&](size_t column) { row[column] = INFINITY; });
            get_data<T>(result.means)[i] = cpu::Softmin<T>::compute_mean(
                row, get_optional_data<T>(cases.weights), get_data<const T>(cases.values),
                get_optional_data<T>(keys, i), cpu::Rows<T>(result.weights)[i].data());
          }
        });
  });
  return result;
}

TensorPair CpuKernels::softmin_sums(const torch::Tensor& a, const torch::Tensor& b,
                                    const SoftminCases& cases,
                                    std::span<const int64_t> segment_ends,
                                    std::span<const double> scales) const {
  const auto logs =
      torch::empty({a.size(0), std::ssize(scales), std::ssize(segment_ends)}, torch::kDouble);
  const TensorPair result{logs, torch::empty_like(logs)};
  with_float(a.scalar_type(), [&]<class T>(T) {
    cpu::run_in_parallel(
        a.size(0), static_cast<double>(b.size(0)), [&](int64_t begin, int64_t end) {
          const SoftminScan<T> scan(cases, segment_ends, scales, result);
          for (int64_t first = begin; first < end; first += scan.kBlockRows)
            scan.run(
                view_matrix<const T>(a).slice_rows(first, std::min(scan.kBlockRows, end - first)),
                view_matrix<const T>(b), first);
        });
  });
  return result;
}

}  // namespace ccosil::kernels
