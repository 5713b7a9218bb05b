#include <ccosil/detail/large_pages.h>

#include "cpu_cluster_kernels.h"

namespace ccosil::kernels {
namespace {

/// One column at a time, which stays in the cache if `rows` is column-major.
template <class T>
void copy_cluster_rows(Matrix<const T> rows, const PackedClusters& clusters) {
  const auto* const order = get_data<const int64_t>(clusters.layout.order);
  at::parallel_for(0, clusters.layout.cluster_count(), 1, [&](int64_t begin, int64_t end) {
    for (int64_t column = 0; column < rows.columns; ++column) {
      const T* const source = rows.data + (column * rows.column_stride);
      for (int64_t cluster = begin; cluster < end; ++cluster) {
        const auto target = view_cluster<T>(clusters, cluster).slice_columns(column, 1);
        const auto* const indices = order + clusters.layout.starts[cluster];
        for (int64_t i = 0; i < target.rows; ++i)
          target.data[i] = source[indices[i] * rows.row_stride];
      }
    }
  });
}

/// Sets a cluster's centroid and variances. `buffer` is scratch space.
template <class T>
void compute_moments(const PackedClusters& clusters, int64_t cluster, std::vector<T>& buffer) {
  // `tr(Σ²)` is estimated on this many rows, from the dot products of distinct ones.
  constexpr int64_t kMaxSampleRows = 64;
  const auto rows = view_cluster<const T>(clusters, cluster);
  const int64_t count = std::min(rows.rows, kMaxSampleRows);
  const int64_t step = rows.rows / count;
  buffer.resize(static_cast<size_t>(count * (rows.columns + count)));
  double variance = 0;
  for (int64_t column = 0; column < rows.columns; ++column) {
    const T* const cells = rows.data + (column * rows.rows);
    double sum = 0;
    double square_sum = 0;
#pragma omp simd reduction(+ : sum, square_sum)
    for (int64_t i = 0; i < rows.rows; ++i) {
      const double offset = cells[i] - cells[0];
      sum += offset;
      square_sum += offset * offset;
    }
    const double shift = sum / static_cast<double>(rows.rows);
    const auto mean = static_cast<T>(cells[0] + shift);
    variance += std::max(0.0, (square_sum / static_cast<double>(rows.rows)) - (shift * shift));
    get_data<T>(clusters.centroids)[(column * clusters.centroids.size(0)) + cluster] = mean;
    for (int64_t i = 0; i < count; ++i) buffer[(column * count) + i] = cells[i * step] - mean;
  }
  const Matrix<const T> sample{buffer.data(), count, rows.columns, 1, count};
  T* const products = &buffer[count * rows.columns];
  cpu::Pairs<T>::compare(sample, sample, {PairOp::dot}, {products, count});
  for (int64_t i = 0; i < count; ++i) products[i * (count + 1)] = 0;
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (int64_t i = 0; i < count * count; ++i) total += double{products[i]} * products[i];
  const double axial = total / (static_cast<double>(count * (count - 1)) * variance);
  get_data<T>(clusters.variances)[cluster] = static_cast<T>(variance);
  get_data<T>(clusters.axial_variances)[cluster] = static_cast<T>(std::fmin(axial, variance));
}

/// It needs the cluster's centroid. `buffer` is scratch space.
template <class T>
void compute_radius(const PackedClusters& clusters, int64_t cluster, std::vector<T>& buffer) {
  const auto rows = view_cluster<const T>(clusters, cluster);
  buffer.resize(static_cast<size_t>(rows.rows));
  cpu::Pairs<T>::compare(view_matrix<const T>(clusters.centroids).slice_rows(cluster, 1), rows,
                         {PairOp::minus_squared}, {buffer.data()});
  get_data<T>(clusters.radii)[cluster] = std::sqrt(-cpu::Scans<T>::find_min_max(buffer).minimum);
}

template <class T>
QuantizedClusters<T> quantize_clusters(const PackedClusters& clusters) {
  QuantizedClusters<T> quantized(clusters.layout.cluster_count());
  at::parallel_for(0, std::ssize(quantized), 1, [&](int64_t begin, int64_t end) {
    for (int64_t cluster = begin; cluster < end; ++cluster) {
      const auto rows = view_cluster<const T>(clusters, cluster);
      if (rows.rows >= 2 * cpu::kPanelRows && cpu::QuantizedRows<T>::supports(rows.columns))
        quantized[cluster] = std::make_shared<cpu::QuantizedRows<T>>(rows);
    }
  });
  return quantized;
}

}  // namespace

PackedClusters CpuClusterKernels::pack(const torch::Tensor& rows, ClusterLayout layout) const {
  const int64_t count = layout.cluster_count();
  PackedClusters clusters{std::move(layout),
                          rows.new_empty({rows.numel()}),
                          rows.new_empty({rows.size(1), count}).t(),
                          rows.new_empty({count}),
                          rows.new_empty({count}),
                          rows.new_empty({count})};
  detail::prefer_large_pages(clusters.values.data_ptr(), clusters.values.nbytes());
  with_float(rows.scalar_type(), [&]<class T>(T) {
    copy_cluster_rows(view_matrix<const T>(rows), clusters);
    at::parallel_for(0, count, 1, [&](int64_t begin, int64_t end) {
      std::vector<T> buffer;
      for (int64_t cluster = begin; cluster < end; ++cluster) {
        compute_moments(clusters, cluster, buffer);
        compute_radius(clusters, cluster, buffer);
      }
    });
    if (clusters.layout.use == ClusterUse::search)
      clusters.search_data = quantize_clusters<T>(clusters);
  });
  clusters.centroids.index_fill_(0, torch::tensor(clusters.layout.unclustered, torch::kLong),
                                 INFINITY);
  return clusters;
}

}  // namespace ccosil::kernels
