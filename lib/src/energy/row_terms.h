#pragma once

#include <ccosil/core/case_base.h>

#include "core/operands.h"
#include "kernels/kernels.h"

// Terms that need only the query's own row of similarities, such as T1.
namespace ccosil::detail {

/// Maps a tile of embedded queries, and all the embedded cases, to a row per query.
using RowTerm = std::function<torch::Tensor(Similarity&, const torch::Tensor& queries,
                                            const torch::Tensor& cases, const kernels::Columns&)>;

/// T1 as extents.
torch::Tensor compute_query_hinge_sums(Similarity& similarity, const torch::Tensor& queries,
                                       const torch::Tensor& cases, const kernels::Columns& columns);

/// T1 as counts. `check` is as in `QueryOptions`.
RowTerm make_violation_count_term(bool check);

/// The constant that `compute_class_logits` adds before taking the logarithm.
constexpr double kLogitEpsilon = 1e-4;

/// `term` for every query, tile by tile.
torch::Tensor compute_row_terms(Similarity& similarity, const Operands& operands,
                                const CaseBase& cases, const RowTerm& term);

/// The number of cases of each class that each query does not exclude: float64 `[m, classes]`, or
/// `[1, classes]` when none is left out.
torch::Tensor count_included_by_class(const CaseBase& cases, const torch::Tensor& left_out);

}  // namespace ccosil::detail
