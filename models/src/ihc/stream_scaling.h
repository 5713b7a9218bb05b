#pragma once

#include <ccosil/encoders/preprocessor.h>
#include <ccosil/ihc/ihc.h>

// How a stream without an initial model keeps its scaling up to date.
namespace ccosil::detail {

/// The first arrival count above `arrival_count` at which the scaling is fitted again.
int64_t get_next_refit(int64_t arrival_count);

/// A scaling for the stored `rows`, oldest first, that resists outliers. A column that only rises
/// or falls with time gets the weight 0, unless the `labels` depend on time too.
Preprocessor fit_stream_scaling(const Table& rows, const torch::Tensor& labels);

/// Whether `rows` hold a category that `preprocessor` lacks, or a column whose standard deviation
/// is off by a factor of 3 in their `features`.
bool is_scaling_stale(const Preprocessor& preprocessor, const Table& rows,
                      const torch::Tensor& features);

/// Half the distance from each stored sample to the nearest one of another class.
torch::Tensor compute_radii(Similarity& similarity, const IhcState& state);

}  // namespace ccosil::detail
