#pragma once

#include <ccosil/data/table.h>

#include <limits>

namespace ccosil::detail {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// `field` with its categories replaced by digests, under a new salt.
Field hash_categories(Field field);

/// Maps cells that index the categories of `from` to the values of `to`: indices into its
/// categories, or datetimes. A category that `to` lacks maps to the only one that has the same
/// `make_category_key`, or else to NaN.
torch::Tensor recode(const torch::Tensor& cells, const Field& from, const Field& to);

}  // namespace ccosil::detail
