#pragma once

#include <ccosil/core/case_base.h>

#include <optional>

// Initializations for `L`. Each result has the dtype and the device of the cases.
namespace ccosil {

/// A symmetric `[d, d]` matrix that makes the covariance within classes the identity. The
/// covariance is first shrunk towards a multiple of the identity by `shrinkage`, from 0 to 1; the
/// default is the Ledoit-Wolf estimate.
torch::Tensor compute_within_class_whitening(const CaseBase& cases,
                                             std::optional<double> shrinkage = {});

/// The `rank` orthonormal directions in which the class means vary most after `whitening`, as `[d,
/// rank]`. After full whitening, these are the discriminants of LDA.
torch::Tensor compute_leading_directions(const CaseBase& cases, const torch::Tensor& whitening,
                                         int64_t rank);

/// The leading principal axes of the rows `x`, as `[d, count]`; fewer if there are fewer rows. They
/// are approximate, and cost `O(n × d × count)`.
torch::Tensor compute_principal_axes(const torch::Tensor& x, int64_t count);

}  // namespace ccosil
