#pragma once

#include <ccosil/data/labels.h>
#include <ccosil/encoders/preprocessor.h>

namespace ccosil::detail {

/// The rows of the few regression targets that are isolated by a gap: each is over 20 times as far
/// from the median as any of the others. A heavy tail has no such gap.
torch::Tensor find_isolated_targets(const Labels& labels);

/// Names the numeric columns of the aligned `rows` that have a cell far beyond even their clipping
/// bounds, as a typing error or a sentinel would be.
Warnings report_far_outliers(const Preprocessor& preprocessor, const Table& rows);

}  // namespace ccosil::detail
