#pragma once

#include <ccosil/data/labels.h>
#include <ccosil/data/table.h>

#include <optional>

namespace ccosil {

/// A group for each row and its duplicates, or undefined if there are none. Rows that agree only
/// because the columns have few values are not duplicates.
torch::Tensor group_duplicates(const Table& table, const Labels& labels);

/// `labels` with those groups, if many rows, or nearly all of a class, were repeated, as by a join
/// or by oversampling. Empty if they were not, or if `labels` has groups.
///
/// `fit` does this automatically under the automatic preset. Do it before making folds, or
/// duplicates of most test rows leak into the training rows.
std::optional<Labels> with_copies_grouped(const Table& table, const Labels& labels);

}  // namespace ccosil
