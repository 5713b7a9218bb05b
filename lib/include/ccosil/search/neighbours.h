#pragma once

#include <ccosil/core/query_options.h>
#include <ccosil/similarity.h>

#include <functional>

namespace ccosil {

/// The rows of the `k` cases most similar to each query, as `[m, k]`, most similar first. The
/// search is exact, and equally similar cases keep their order.
torch::Tensor search_nearest_neighbours(Similarity& similarity, const torch::Tensor& queries,
                                        const torch::Tensor& cases, int64_t k,
                                        const QueryOptions& options = {});

/// The `k` largest values in each row of a float matrix, descending, and their columns. Equal
/// values keep their order.
std::pair<torch::Tensor, torch::Tensor> select_top_k(const torch::Tensor& values, int64_t k);

/// Maps `[m, e]` and `[n, e]` to `[m, n]`, as `Similarity::compare` and `Similarity::distance` do.
using Pairwise = std::function<torch::Tensor(const torch::Tensor&, const torch::Tensor&)>;

/// `pairwise_function` from each query to the cases that the `[m, k]` indices `rows` select, as
/// `[m, k]`.
torch::Tensor compute_paired_values(const torch::Tensor& queries, const torch::Tensor& cases,
                                    const torch::Tensor& rows, const Pairwise& pairwise_function);

}  // namespace ccosil
