#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/core/query_options.h>
#include <ccosil/similarity.h>

// Each case's exact contribution to a query's energy. A violated triplet that a case anchors
// belongs to that case, and one that the query anchors belongs to the impostor: the case of another
// class that is too close to the query.
//
// Each function takes int64 `[m, g]` class codes, and gives float64 `[m, g, n]` on the CPU, which
// add up along the cases to the energy of each of those classes.
namespace ccosil {

/// The case contributions to `coat_energy`.
torch::Tensor coat_shares(Similarity& similarity, const torch::Tensor& queries,
                          const CaseBase& cases, const torch::Tensor& codes,
                          const QueryOptions& options = {});

/// The case contributions to `all_energy`.
torch::Tensor all_shares(Similarity& similarity, const torch::Tensor& queries,
                         const CaseBase& cases, const torch::Tensor& codes,
                         const QueryOptions& options = {});

/// The case contributions to `relative_energy`. For a class with no case they are all 0.
torch::Tensor relative_shares(Similarity& similarity, const torch::Tensor& queries,
                              const CaseBase& cases, const torch::Tensor& codes,
                              const QueryOptions& options = {});

}  // namespace ccosil
