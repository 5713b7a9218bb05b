#include "probe_lists.h"

namespace ccosil::kernels {
namespace {

/// `ClusterKernels::search` for one block of queries. Every value is a negated squared distance.
template <class T>
class ClusterSearch {
 public:
  ClusterSearch(const PackedClusters& clusters, Matrix<const T> queries, int64_t k,
                int64_t* comparison_counts)
      : layout_(&clusters.layout),
        quantized_(std::any_cast<QuantizedClusters<T>>(&clusters.search_data)),
        k_(k),
        probes_(clusters, queries, comparison_counts),
        best_(static_cast<size_t>(queries.rows), cpu::TopKHeap<T>(k)),
        centroid_values_(cpu::allocate_tile(queries.rows, layout_->cluster_count(),
                                            clusters.centroids.scalar_type())) {
    cpu::Pairs<T>::compare(queries, view_matrix<const T>(clusters.centroids),
                           {PairOp::minus_squared},
                           {get_data<T>(centroid_values_), layout_->cluster_count()});
  }

  void run(T margin) {
    std::vector<T> peaks;
    peaks.reserve(best_.size());
    for (int64_t query = 0; query < std::ssize(best_); ++query)
      peaks.push_back(probe_nearest_clusters(query));
    scan_probes();
    for (const auto [query, peak] : std::views::enumerate(peaks)) {
      // It is NaN only if every cluster at a finite distance has been scanned.
      const T radius = std::sqrt(-best_[query].threshold());
      const T reach = std::sqrt(-peak) + (radius == 0 ? 0 : margin * radius);
      const T threshold = -reach * reach;
      if (std::isnan(threshold)) continue;
      cpu::for_each_above<T>(cpu::Rows<T>(centroid_values_)[query], threshold,
                             [&](size_t cluster) { probes_.add(cluster, query); });
    }
    scan_probes();
  }

  /// Equally near rows are written in ascending order.
  void take_result(int64_t query, std::span<T> values, std::span<int64_t> indices) {
    best_[query].map_columns(get_data<const int64_t>(layout_->order));
    best_[query].take(values, indices);
  }

 private:
  /// Probes enough rows to bound the `k`-th distance, and returns the nearest centroid's value.
  T probe_nearest_clusters(int64_t query) {
    constexpr int64_t kRowsPerNeighbour = 4;
    constexpr T kProbed = -std::numeric_limits<T>::infinity();
    const auto row = cpu::Rows<T>(centroid_values_)[query];
    for (const int64_t cluster : layout_->unclustered) probes_.add(cluster, query);
    T peak = kProbed;
    for (int64_t row_count = 0; row_count < kRowsPerNeighbour * k_;) {
      const T value = cpu::Scans<T>::find_min_max(row).maximum;
      if (!std::isfinite(value)) break;
      const size_t cluster = cpu::Scans<T>::find_next_above(row, 0, std::nextafter(value, kProbed));
      probes_.add(cluster, query);
      row[cluster] = kProbed;
      row_count += layout_->get_size(cluster);
      peak = std::max(peak, value);
    }
    return peak;
  }

  void scan_probes() {
    std::vector<cpu::TopKHeap<T>> heaps;
    probes_.drain([&](std::span<const cpu::Probe> group, auto queries, auto rows) {
      heaps.clear();
      for (const auto& probe : group) heaps.push_back(std::move(best_[probe.query]));
      constexpr PairOp kOp{PairOp::minus_squared};
      const int64_t cluster = group.front().cluster;
      const int64_t first = layout_->starts[cluster];
      quantized_ != nullptr && (*quantized_)[cluster] && 8 * k_ <= rows.rows
          ? (*quantized_)[cluster]->search(queries, rows, 0, kOp, heaps.data(), first)
          : cpu::Pairs<T>::compare(queries, rows, kOp,
                                   {.best = heaps.data(), .first_column = first});
      for (auto [probe, heap] : std::views::zip(group, heaps)) best_[probe.query] = std::move(heap);
    });
  }

  const ClusterLayout* layout_;
  /// Null in an index for estimation.
  const QuantizedClusters<T>* quantized_;
  int64_t k_;
  cpu::ProbeLists<T> probes_;
  std::vector<cpu::TopKHeap<T>> best_;
  torch::Tensor centroid_values_;
};

}  // namespace

ClusterKernels::Result CpuClusterKernels::search(const torch::Tensor& queries,
                                                 const PackedClusters& clusters, int64_t k,
                                                 double margin) const {
  constexpr int64_t kMaxCentroidValues = int64_t{1} << 23;
  const auto values = queries.new_empty({queries.size(0), k});
  const auto indices = torch::empty(values.sizes(), torch::kLong);
  const auto counts = torch::empty({queries.size(0)}, torch::kLong);
  with_float(queries.scalar_type(), [&]<class T>(T) {
    cpu::for_each_query_block<T>(queries, kMaxCentroidValues / clusters.layout.cluster_count(),
                                 [&](Matrix<const T> block, int64_t first) {
                                   ClusterSearch<T> search(clusters, block, k,
                                                           get_data<int64_t>(counts) + first);
                                   search.run(static_cast<T>(margin));
                                   for (int64_t query = 0; query < block.rows; ++query)
                                     search.take_result(query, cpu::Rows<T>(values)[first + query],
                                                        cpu::Rows<int64_t>(indices)[first + query]);
                                 });
  });
  return {values, indices, counts};
}

}  // namespace ccosil::kernels
