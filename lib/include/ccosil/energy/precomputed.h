#pragma once

#include <ccosil/core/case_base.h>

// Energies and a loss on a matrix of similarities, with first derivatives in that matrix.
// `left_out` is as in `QueryOptions`.
namespace ccosil {

/// `reduced_energy` from `[m, n]` similarities to the cases with the `n` integer `labels`.
torch::Tensor reduced_energy_from_similarities(const torch::Tensor& similarities,
                                               const torch::Tensor& labels,
                                               const torch::Tensor& left_out = {});

/// `all_energy` from the `[n + m, n + m]` similarities among the `n` labelled cases, followed by
/// the queries. If `m` is 0, each case is a query against the others.
torch::Tensor all_energy_from_similarities(const torch::Tensor& similarities,
                                           const torch::Tensor& labels);

/// The mean of `margin + σ(query, negative) − σ(query, positive)` over all the triplets for which
/// it is not negative. `similarities` is `[m, n]`, and `codes` has each query's class among
/// `cases`.
torch::Tensor all_triplets_loss(const torch::Tensor& similarities, const torch::Tensor& codes,
                                const CaseBase& cases, double margin,
                                const torch::Tensor& left_out = {});

}  // namespace ccosil
