#include "kernels/cpu/softmin_total.h"
#include "probe_lists.h"

namespace ccosil::kernels {
namespace {

/// `ClusterKernels::estimate_softmin_sums` for one block of queries.
template <class T>
class ClusterSoftmin {
 public:
  ClusterSoftmin(const PackedClusters& clusters, const ClusterWeights& weights,
                 Matrix<const T> queries, torch::Tensor left_out, int64_t* comparison_counts)
      : clusters_(&clusters),
        weights_(&weights),
        queries_(queries),
        left_out_(std::move(left_out)),
        probes_(clusters, queries, comparison_counts),
        totals_(static_cast<size_t>(queries.rows * layout().segment_count())),
        estimates_(totals_.size()),
        references_(static_cast<size_t>(queries.rows)) {}

  /// Decides which clusters each query scans or samples, and estimates the sums of the others.
  void select_clusters(double threshold) {
    constexpr int64_t kTileRows = 16;
    const int64_t width = layout().cluster_count();
    const auto tile = cpu::allocate_buffer<T>(std::min(kTileRows, queries_.rows) * width);
    for (int64_t first = 0; first < queries_.rows; first += kTileRows) {
      const auto queries = queries_.slice_rows(first, kTileRows);
      cpu::Pairs<T>::compare(queries, view_matrix<const T>(clusters_->centroids),
                             {PairOp::minus_squared}, {tile.get(), width});
      for (int64_t i = 0; i < queries.rows; ++i)
        select_for_query({&tile[i * width], static_cast<size_t>(width)}, first + i, threshold);
    }
  }

  void scan_clusters() {
    constexpr int64_t kChunkSize = 512;
    const cpu::Rows<const int64_t> excluded(left_out_);
    const auto tile = cpu::allocate_buffer<T>(
        std::min(cpu::ProbeLists<T>::kGroupSize, queries_.rows) * kChunkSize);
    probes_.drain([&](std::span<const cpu::Probe> group, auto queries, auto rows) {
      const int64_t cluster = group.front().cluster;
      const int64_t segment = layout().find_segment(cluster);
      const double factor =
          static_cast<double>(layout().get_size(cluster)) / static_cast<double>(rows.rows);
      for (int64_t offset = 0; offset < rows.rows; offset += kChunkSize) {
        const auto chunk = rows.slice_rows(offset, kChunkSize);
        const int64_t position = layout().starts[cluster] + offset;
        cpu::Pairs<T>::compare(queries, chunk, {PairOp::minus_squared}, {tile.get(), kChunkSize});
        for (const auto& [index, probe] : std::views::enumerate(group)) {
          const std::span row(&tile[index * kChunkSize], static_cast<size_t>(chunk.rows));
          cpu::mask_left_out(row, position, excluded[probe.query]);
          add_rows(row, position, probe, segment, factor);
        }
      }
    });
  }

  /// Adds the estimates, scaled by their error on the scanned clusters next to the threshold.
  void store_sums(double* log_weights, double* means) {
    constexpr double kMaxRatio = 16;
    const auto segment_count = static_cast<size_t>(layout().segment_count());
    for (size_t index = 0; index < totals_.size(); ++index) {
      const auto [log_unit, estimated, scanned] = references_[index / segment_count];
      const double ratio =
          estimated > 0 ? std::clamp(scanned / estimated, 1 / kMaxRatio, kMaxRatio) : 1;
      totals_[index].add(log_unit, ratio * estimates_[index].weight_sum,
                         ratio * estimates_[index].value_sum);
    }
    cpu::store_totals(totals_, log_weights, means);
  }

 private:
  /// A query's unit of weight, and the sums of its marked clusters in that unit.
  struct Reference {
    double log_unit = 0;
    double estimated = 0;
    double scanned = 0;
  };

  [[nodiscard]] const ClusterLayout& layout() const { return clusters_->layout; }

  /// The dot product of a segment's part of `row` with a tensor by cluster.
  T multiply_segment(std::span<const T> row, int64_t segment, const torch::Tensor& factors) {
    const int64_t first = layout().segment_starts[segment];
    return cpu::Scans<T>::multiply(row.subspan(first, layout().segment_starts[segment + 1] - first),
                                   get_data<const T>(factors) + first, &products_[first]);
  }

  /// The clusters whose moments may be dominated by the query's left-out rows. They need a scan.
  [[nodiscard]] std::vector<int64_t> list_biased_clusters(int64_t query) const {
    constexpr int64_t kMinRowsPerLeftOut = 16;
    const auto positions = cpu::Rows<const int64_t>(left_out_)[query];
    std::vector<int64_t> clusters;
    cpu::for_each_left_out(positions, layout().starts.back(), [&](int64_t position) {
      const int64_t cluster = layout().find_cluster(position);
      if (layout().get_size(cluster) < kMinRowsPerLeftOut * std::ssize(positions))
        clusters.push_back(cluster);
    });
    return clusters;
  }

  /// `row` holds the query's negated squared distances to the centroids.
  void select_for_query(std::span<T> row, int64_t query, double threshold) {
    // A segment with a smaller share of the weight gets no more precision than one with this share.
    constexpr double kMinShare = 1e-4;
    // A cluster is marked if its estimate is within this factor above the threshold.
    constexpr double kMarkedRange = 8;
    const auto biased = list_biased_clusters(query);
    for (const int64_t cluster : biased) row[cluster] = INFINITY;
    Reference& reference = references_[query];
    reference.log_unit = cpu::Softmin<T>::weigh_centroids(
        row,
        {static_cast<T>(weights_->scale), get_data<const T>(clusters_->variances),
         get_data<const T>(weights_->log_corrections), get_data<const T>(weights_->log_boosts)},
        priorities_.get());
    if (!std::isfinite(reference.log_unit)) {
      for (size_t cluster = 0; cluster < row.size(); ++cluster) probes_.add(cluster, query);
      return;
    }
    // NaN is above every limit.
    for (const int64_t cluster : biased) priorities_[cluster] = NAN;
    const auto estimates =
        std::span(estimates_).subspan(query * layout().segment_count(), layout().segment_count());
    const T* const cluster_weights = get_data<const T>(weights_->totals);
    double total = 0;
    for (auto [segment, estimate] : std::views::enumerate(estimates)) {
      estimate.weight_sum = multiply_segment(row, segment, weights_->totals);
      total += estimate.weight_sum;
    }
    for (auto [segment, estimate] : std::views::enumerate(estimates)) {
      // Between the segment's own weight and the total, so that a minor class is precise too.
      const double limit =
          threshold * std::sqrt((estimate.weight_sum + (kMinShare * total)) * total);
      const int64_t first = layout().segment_starts[segment];
      const auto log_limit = static_cast<T>(std::log(limit));
      cpu::for_each_above<T>(
          {&priorities_[first], &priorities_[layout().segment_starts[segment + 1]]}, log_limit,
          [&](size_t index) {
            const int64_t cluster = first + static_cast<int64_t>(index);
            const double sum = std::exchange(row[cluster], 0) * cluster_weights[cluster];
            const double minimum = limit * kMinSampledRows;
            const bool is_marked = sum > minimum && sum < kMarkedRange * minimum;
            reference.estimated += is_marked ? sum : 0;
            const double row_count = kMinSampledRows * std::exp(priorities_[cluster] - log_limit);
            probes_.add(cluster, query, is_marked,
                        cpu::choose_level(row_count, layout().get_size(cluster)));
          });
      estimate = {
          multiply_segment(row, segment, weights_->totals),
          weights_->values.defined() ? multiply_segment(row, segment, weights_->value_totals) : 0};
    }
  }

  /// `row` holds a query's squared distances to the rows from `position` on, each of which stands
  /// for `factor` rows.
  void add_rows(std::span<T> row, int64_t position, const cpu::Probe& probe, int64_t segment,
                double factor) {
    const auto [log_unit, sums] = cpu::Softmin<T>::sum_weights(
        row, static_cast<T>(weights_->scale), get_optional_data<T>(weights_->weights, position),
        get_optional_data<T>(weights_->values, position));
    totals_[(probe.query * layout().segment_count()) + segment].add(
        log_unit, factor * sums.weight_sum, factor * sums.value_sum);
    if (Reference& reference = references_[probe.query]; probe.is_marked && sums.weight_sum > 0)
      reference.scanned += factor * sums.weight_sum * std::exp(log_unit - reference.log_unit);
  }

  const PackedClusters* clusters_;
  const ClusterWeights* weights_;
  Matrix<const T> queries_;
  /// Positions, with a row for each query of the block.
  torch::Tensor left_out_;
  cpu::ProbeLists<T> probes_;
  /// By query and segment: the sums of the scanned clusters, and the estimates of the others.
  std::vector<cpu::SoftminTotal> totals_;
  std::vector<cpu::WeightedSums<T>> estimates_;
  std::vector<Reference> references_;
  cpu::Buffer<T> priorities_ = cpu::allocate_buffer<T>(layout().cluster_count());
  cpu::Buffer<T> products_ = cpu::allocate_buffer<T>(layout().cluster_count());
};

}  // namespace

ClusterKernels::Result CpuClusterKernels::estimate_softmin_sums(
    const torch::Tensor& queries, const PackedClusters& clusters, const ClusterWeights& weights,
    double threshold, const torch::Tensor& left_out) const {
  // It bounds the probes of a block, and its sums.
  constexpr int64_t kMaxBlockPairs = int64_t{1} << 24;
  const int64_t segment_count = clusters.layout.segment_count();
  const auto logs = torch::empty({queries.size(0), 1, segment_count}, torch::kDouble);
  const auto means = torch::empty_like(logs);
  const auto counts = torch::empty({queries.size(0)}, torch::kLong);
  with_float(queries.scalar_type(), [&]<class T>(T) {
    cpu::for_each_query_block<T>(
        queries, kMaxBlockPairs / (clusters.layout.cluster_count() + (4 * segment_count)),
        [&](Matrix<const T> block, int64_t first) {
          ClusterSoftmin<T> sums(clusters, weights, block, left_out.narrow(0, first, block.rows),
                                 get_data<int64_t>(counts) + first);
          sums.select_clusters(threshold);
          sums.scan_clusters();
          sums.store_sums(get_data<double>(logs) + (first * segment_count),
                          get_data<double>(means) + (first * segment_count));
        });
  });
  return {logs, means, counts};
}

}  // namespace ccosil::kernels
