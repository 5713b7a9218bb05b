#pragma once

#include <ccosil/core/query_options.h>
#include <ccosil/energy/violation_penalty.h>
#include <ccosil/similarity.h>

// Validation of a similarity's inputs and outputs.
namespace ccosil::detail {

struct Operands {
  torch::Tensor queries;
  torch::Tensor cases;
  /// Contiguous `[m, g]`, where `g` may be 0.
  torch::Tensor left_out;
};

/// `QueryOptions::left_out` as contiguous `[m, g]`, for a number of `cases`.
torch::Tensor validate_left_out(const QueryOptions& options, const torch::Tensor& queries,
                                int64_t cases);

/// Checks the arguments of an energy or a search, and embeds the rows.
Operands prepare_operands(Similarity& similarity, const torch::Tensor& queries,
                          const torch::Tensor& cases, const QueryOptions& options);

/// `compare`, with the result's shape and dtype checked.
torch::Tensor compute_similarities(Similarity& similarity, const torch::Tensor& a,
                                   const torch::Tensor& b);

/// Values in the same order as the similarities, which do not underflow.
torch::Tensor compute_ranking_scores(Similarity& similarity, const torch::Tensor& a,
                                     const torch::Tensor& b);

/// Ranking scores for counts, and `compute_similarities` for extents; contiguous, and checked to be
/// finite.
torch::Tensor compute_finite_tile(Similarity& similarity, const torch::Tensor& a,
                                  const torch::Tensor& b, ViolationPenalty penalty);

/// Throws unless `values`, which came from a similarity, are finite.
void check_finite_similarities(const torch::Tensor& values);

}  // namespace ccosil::detail
