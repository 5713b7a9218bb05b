#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/core/query_options.h>
#include <ccosil/similarity.h>

// Every case as a neighbour, with a weight. Both functions are differentiable, as the energies are.
namespace ccosil {

/// Each class's probability under a softmax over the query's similarities, or over their logarithms
/// where it is exponential: what neighbourhood components analysis maximises. It needs no sorting.
torch::Tensor neighbour_shares(Similarity& similarity, const torch::Tensor& queries,
                               const CaseBase& cases, const QueryOptions& options = {});

/// The mean of the cases' regression targets under the same softmax, as float64 `[m]`.
torch::Tensor neighbour_means(Similarity& similarity, const torch::Tensor& queries,
                              const CaseBase& cases, const QueryOptions& options = {});

}  // namespace ccosil
