#pragma once

#include <numeric>
#include <ranges>

#include "cpu_cluster_kernels.h"

namespace ccosil::kernels::cpu {

/// A probe of level `l` scans a cluster's first `16 × 2^l` rows, and one of this level all of them.
constexpr std::uint8_t kFullLevel = 7;

/// One query's request to scan one cluster.
struct Probe {
  std::int32_t cluster;
  std::uint16_t query;
  /// For the caller's use.
  bool is_marked = false;
  std::uint8_t level = kFullLevel;

  [[nodiscard]] size_t get_sort_key() const { return (cluster * size_t{kFullLevel + 1}) + level; }
  [[nodiscard]] int64_t get_row_count(const ClusterLayout& layout) const {
    return level == kFullLevel ? layout.get_size(cluster) : int64_t{16} << level;
  }
};

/// The lowest level that scans at least `row_count` of a cluster's `size` rows. NaN means all.
inline std::uint8_t choose_level(double row_count, int64_t size) {
  std::uint8_t level = 0;
  while (level < kFullLevel && !(row_count <= 16 << level)) ++level;
  // A sample of nearly all the rows saves too little.
  return int64_t{20} << level < size ? level : kFullLevel;
}

/// The probes of a block of queries. They are served cluster by cluster, so that a cluster's rows
/// are read from memory once for all the queries.
template <class T>
class ProbeLists {
 public:
  static constexpr int64_t kMaxBlockRows = 8192;
  /// The most queries that `drain` passes at a time.
  static constexpr int64_t kGroupSize = 64;

  ProbeLists(const PackedClusters& clusters, Matrix<const T> queries, int64_t* comparison_counts)
      : clusters_(&clusters), queries_(queries), comparison_counts_(comparison_counts) {
    std::fill_n(comparison_counts, queries.rows, clusters.layout.cluster_count());
  }

  void add(int64_t cluster, int64_t query, bool is_marked = false,
           std::uint8_t level = kFullLevel) {
    probes_.push_back(
        {static_cast<std::int32_t>(cluster), static_cast<std::uint16_t>(query), is_marked, level});
    comparison_counts_[query] += probes_.back().get_row_count(clusters_->layout);
  }

  /// Calls `scan(probes, their queries, their rows)` in ascending order of cluster, and
  /// removes the probes.
  template <class Scan>
  void drain(const Scan& scan) {
    const auto sorted = take_sorted_probes();
    for (auto first = sorted.begin(); first != sorted.end();) {
      const auto last = std::find_if(
          first, first + std::min<int64_t>(kGroupSize, sorted.end() - first),
          [&](const Probe& probe) { return probe.get_sort_key() != first->get_sort_key(); });
      const std::span group(first, last);
      scan(group, gather_queries(group),
           view_cluster<const T>(*clusters_, first->cluster)
               .slice_rows(0, first->get_row_count(clusters_->layout)));
      first = last;
    }
  }

 private:
  std::vector<Probe> take_sorted_probes() {
    if (probes_.size() < clusters_->layout.starts.size()) {
      std::ranges::sort(probes_, {}, &Probe::get_sort_key);
      return std::exchange(probes_, {});
    }
    std::vector<size_t> offsets(clusters_->layout.starts.size() * (kFullLevel + 1));
    for (const Probe& probe : probes_) ++offsets[probe.get_sort_key() + 1];
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::vector<Probe> sorted(probes_.size());
    for (const Probe& probe : probes_) sorted[offsets[probe.get_sort_key()]++] = probe;
    probes_.clear();
    return sorted;
  }

  Matrix<const T> gather_queries(std::span<const Probe> group) {
    const int64_t width = queries_.columns;
    for (const auto& [index, probe] : std::views::enumerate(group))
      std::copy_n(queries_.slice_rows(probe.query, 1).data, width, &gathered_[index * width]);
    return {gathered_.get(), std::ssize(group), width, width, 1};
  }

  const PackedClusters* clusters_;
  Matrix<const T> queries_;
  int64_t* comparison_counts_;
  std::vector<Probe> probes_;
  Buffer<T> gathered_ = allocate_buffer<T>(kGroupSize * queries_.columns);
};

/// Calls `run(queries, first_query)` on blocks of at most `max_rows` queries, in parallel. Their
/// columns are adjacent.
template <class T, class Run>
void for_each_query_block(const torch::Tensor& queries, int64_t max_rows, const Run& run) {
  const auto dense = queries.contiguous();
  const int64_t limit = std::clamp<int64_t>(max_rows, 1, ProbeLists<T>::kMaxBlockRows);
  at::parallel_for(0, dense.size(0), 1, [&](int64_t begin, int64_t end) {
    const int64_t size = at::divup(end - begin, at::divup(end - begin, limit));
    for (int64_t first = begin; first < end; first += size)
      run(view_matrix<const T>(dense).slice_rows(first, std::min(size, end - first)), first);
  });
}

}  // namespace ccosil::kernels::cpu
