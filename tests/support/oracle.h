#pragma once

#include "common.h"

// Naive reference implementations of the definitions. `compute_sigma` is the `[n + m, n + m]` table
// of similarities among the cases followed by the queries, and `left_out` is `[m, g]`.
namespace ccosil::testing {

struct Energies {
  Tensor coat;
  Tensor all;
  Tensor reduced;
};

/// By triple loops over each case base with the query added.
Energies compute_reference_energies(const Tensor& sigma, const CaseBase& cases,
                                    const Tensor& left_out);

/// `Γ`, by a triple loop over the `[n, n]` table.
int64_t compute_reference_gamma(const Tensor& sigma, const Tensor& codes);

/// Each case's contribution to the counts, and to the extents, under any target similarity: float64
/// `[m, classes, n]`.
std::pair<Tensor, Tensor> compute_reference_contributions(const Tensor& sigma,
                                                          const CaseBase& cases,
                                                          const Tensor& left_out);

/// For each case as the anchor, the violated triplets and those that could be, as float64.
std::pair<Tensor, Tensor> count_reference_violations(const Tensor& sigma, const CaseBase& cases);

/// `E^A` and `E^R` as `relu` of broadcast differences, for autograd.
Energies compute_relu_energies(const Tensor& sigma, const CaseBase& cases, const Tensor& left_out);

/// A random problem for the energies.
struct Problem {
  CaseBase cases;
  Tensor queries;
  Tensor left_out;

  /// With `ties`, features are small integers, and many rows are equal.
  static Problem make_random(int64_t cases, int64_t queries, int64_t classes, bool ties,
                             int64_t left_out, torch::ScalarType dtype);

  [[nodiscard]] Problem to(torch::Device device) const {
    return {cases.to(device), queries.to(device), left_out.to(device)};
  }

  /// Float64, on the CPU.
  [[nodiscard]] Tensor compute_sigma(Similarity& similarity) const;
};

}  // namespace ccosil::testing
