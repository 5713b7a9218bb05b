#include <ccosil/core/tensors.h>
#include <ccosil/search/neighbours.h>
#include <ccosil/similarity/metric.h>
#include <torch/cuda.h>

#include <print>

#include "gpu_parts.h"
#include "measure.h"

namespace ccosil::bench {
namespace {

constexpr int64_t kNeighbourCount = 10;

/// The usual search in PyTorch, in full precision. Its ranking is not exact.
torch::Tensor search_by_topk(const torch::Tensor& queries, const torch::Tensor& cases,
                             int64_t tile_rows) {
  const auto offsets = -cases.square().sum(1);
  std::vector<torch::Tensor> parts;
  for (const auto& tile : queries.split(tile_rows))
    parts.push_back(
        std::get<1>(torch::addmm(offsets, tile, cases.t(), 1, 2).topk(kNeighbourCount, 1)));
  return torch::cat(parts);
}

}  // namespace

void benchmark_search() {
  std::print("\nThe exact top 10 for 10,000 queries among 1,000,000 cases\n\n");
  std::print(
      "| features | ccosil, ms | addmm and topk, ms | ratio | equal neighbours "
      "|\n|---|---|---|---|---|\n");
  for (const int64_t features : {32, 384}) {
    const auto rows = torch::randn({1'000'000, features}, torch::kCUDA);
    const auto cases = to_column_major(rows);
    const auto queries = torch::randn({10'000, features}, torch::kCUDA);
    Metric metric(std::make_shared<IdentityEmbedding>(features));
    std::array<torch::Tensor, 2> found;
    const auto run_baseline = [&](int64_t tile_rows) {
      found[1] = search_by_topk(queries, rows, tile_rows);
      torch::cuda::synchronize();
    };
    const auto times =
        measure_median_seconds({[&] {
                                  found[0] = search_nearest_neighbours(
                                      metric, queries, cases, kNeighbourCount, {.embedded = true});
                                  torch::cuda::synchronize();
                                },
                                [&] { run_baseline(256); }, [&] { run_baseline(2048); }},
                               2);
    const double baseline = std::min(times[1], times[2]);
    std::print("| {} | {:.0f} | {:.0f} | {:.1f} | {:.3f}% |\n", features, 1e3 * times[0],
               1e3 * baseline, baseline / times[0],
               100 * (found[0] == found[1]).to(torch::kDouble).mean().item<double>());
  }
}

}  // namespace ccosil::bench
