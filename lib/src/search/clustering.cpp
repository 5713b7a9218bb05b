#include <ccosil/core/interrupt.h>
#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/search/clustering.h>
#include <ccosil/search/neighbours.h>
#include <ccosil/similarity/metric.h>

#include <cmath>

namespace ccosil {
namespace {

torch::Tensor find_nearest_centroids(const torch::Tensor& rows, const torch::Tensor& centroids) {
  // Each thread's part of a block stays in its cache while the centroids pass.
  const int64_t block_rows = std::max<int64_t>(256, (int64_t{1} << 17) / rows.size(1));
  Metric euclidean(std::make_shared<IdentityEmbedding>(rows.size(1)));
  const auto stored = to_column_major(centroids);
  std::vector<torch::Tensor> blocks;
  for (const auto& block : rows.split(block_rows)) {
    check_interrupt();
    blocks.push_back(search_nearest_neighbours(euclidean, block.contiguous(), stored, 1,
                                               {.embedded = true, .check = false}));
  }
  return torch::cat(blocks).squeeze(1);
}

/// The mean of each cluster that has rows.
torch::Tensor compute_centroids(const torch::Tensor& rows, const torch::Tensor& assignment) {
  const auto sizes = assignment.bincount();
  const auto sums = rows.new_zeros({sizes.size(0), rows.size(1)}).index_add_(0, assignment, rows);
  return (sums / sizes.unsqueeze(1)).index_select(0, sizes.nonzero().squeeze(1));
}

/// Lloyd's algorithm on a sample of the rows.
torch::Tensor fit_centroids(const torch::Tensor& rows, int64_t count,
                            const at::Generator& generator) {
  constexpr int64_t kSampleRowsPerCentroid = 32;
  constexpr int kIterationCount = 4;
  const auto sample = rows.index_select(
      0, random_permutation(rows.size(0), generator).slice(0, 0, kSampleRowsPerCentroid * count));
  auto centroids = sample.slice(0, 0, count);
  for (int iteration = 0; iteration < kIterationCount; ++iteration)
    centroids = compute_centroids(sample, find_nearest_centroids(sample, centroids));
  return centroids;
}

/// The indices of the rows in each part of one k-means split. There is one part if the rows are
/// too few or all equal.
std::vector<torch::Tensor> split_rows(const torch::Tensor& rows, int64_t part_count,
                                      const at::Generator& generator) {
  if (part_count < 2) return {torch::arange(rows.size(0))};
  return list_cluster_members(
      find_nearest_centroids(rows, fit_centroids(rows, part_count, generator)));
}

/// Splits the contiguous `rows` at `indices` recursively, into clusters of about `cluster_size`.
std::vector<torch::Tensor> split_recursively(const torch::Tensor& rows,
                                             const torch::Tensor& indices, int64_t cluster_size,
                                             const at::Generator& generator) {
  // More clusters take two splits, each into the root of their count.
  constexpr int64_t kMaxDirectCount = 96;
  std::vector<torch::Tensor> clusters;
  std::vector pending{indices};
  while (!pending.empty()) {
    const auto group = std::move(pending.back());
    pending.pop_back();
    const int64_t count = (group.size(0) + (cluster_size / 2)) / cluster_size;
    const auto parts =
        split_rows(group.size(0) == rows.size(0) ? rows : rows.index_select(0, group),
                   count > kMaxDirectCount ? std::lround(std::sqrt(count)) : count, generator);
    for (const auto& part : parts) {
      const bool needs_split =
          parts.size() > 1 && (count > kMaxDirectCount || part.size(0) > 4 * cluster_size);
      (needs_split ? pending : clusters).push_back(group.take(part));
    }
  }
  return clusters;
}

/// Whether each row is much farther from the mean than is typical. A cluster's moments would not
/// reveal it to a query.
torch::Tensor find_outlying_rows(const torch::Tensor& rows) {
  constexpr double kMaxSquaredRatio = 6;
  const auto squares = (rows - rows.mean(0)).square_().sum(1);
  return squares > kMaxSquaredRatio * squares.mean();
}

void check_cpu_rows(const torch::Tensor& rows) {
  detail::check_float_matrix(rows, "the rows");
  require(rows.is_cpu() && rows.size(0) > 0, "clustering needs at least one row, on the CPU");
}

}  // namespace

torch::Tensor cluster_rows(const torch::Tensor& rows, int64_t cluster_size,
                           const std::vector<int64_t>& segment_ends) {
  constexpr int64_t kOutlierClusterSize = 16;
  const torch::NoGradGuard no_grad;
  check_cpu_rows(rows);
  require(cluster_size >= 1, "`cluster_size` must be at least 1, not {}", cluster_size);
  if (!segment_ends.empty()) detail::check_segment_ends(segment_ends, rows.size(0));
  const auto dense = rows.contiguous();
  const auto generator = create_generator(0);
  auto assignment = torch::empty({rows.size(0)}, torch::kLong);
  int64_t next_cluster = 0;
  for (const auto& segment : torch::arange(rows.size(0)).tensor_split(segment_ends)) {
    if (segment.numel() == 0) continue;
    std::vector<torch::Tensor> outliers;
    for (const auto& cluster : split_recursively(dense, segment, cluster_size, generator)) {
      assignment.index_fill_(0, cluster, next_cluster++);
      outliers.push_back(cluster.masked_select(find_outlying_rows(dense.index_select(0, cluster))));
    }
    const auto indices = torch::cat(outliers);
    if (indices.numel() == 0) continue;
    for (const auto& cluster : split_recursively(dense, indices, kOutlierClusterSize, generator))
      assignment.index_fill_(0, cluster, next_cluster++);
  }
  return assignment;
}

torch::Tensor reassign_rows(const torch::Tensor& rows, const torch::Tensor& assignment) {
  const torch::NoGradGuard no_grad;
  check_cpu_rows(rows);
  detail::check_integer_vector(assignment, rows.size(0), "`assignment`");
  return find_nearest_centroids(rows, compute_centroids(rows, assignment));
}

std::vector<torch::Tensor> list_cluster_members(const torch::Tensor& assignment) {
  const auto sizes = assignment.bincount();
  return stable_argsort(assignment)
      .split_with_sizes(to_vector<int64_t>(sizes.masked_select(sizes > 0)));
}

}  // namespace ccosil
