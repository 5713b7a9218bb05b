#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/core/query_options.h>
#include <ccosil/similarity.h>

// An energy measures the incompatibility of a query with the cases as a member of each class. Each
// function maps `[m, d]` queries to `[m, classes]`. They are exact, sort instead of enumerating
// triplets, and work in tiles, so nothing is `n × n`. docs/methods.md has the formulas.
//
// The float64 ones have first derivatives in the queries, the cases and the similarity's
// registered parameters. The backward pass may call the similarity again. On a graded case base,
// `all_energy` has no derivative, and it and `coat_energy` do their counting on the CPU.
namespace ccosil {

/// CoAT: the number of violated triplets that contain the query once, as int64. `O(n² log m)`.
torch::Tensor coat_energy(Similarity& similarity, const torch::Tensor& queries,
                          const CaseBase& cases, const QueryOptions& options = {});

/// `E^A`: the total extent of those violations. `O(n² log m)`.
torch::Tensor all_energy(Similarity& similarity, const torch::Tensor& queries,
                         const CaseBase& cases, const QueryOptions& options = {});

/// `E^R`: the mean extent over the triplets anchored at the query. `O(n log n)` a query.
/// A class with no case gets infinity.
torch::Tensor reduced_energy(Similarity& similarity, const torch::Tensor& queries,
                             const CaseBase& cases, const QueryOptions& options = {});

/// `E^R` that cannot underflow. Where the similarity is exponential, each query's similarities are
/// divided by their maximum, which preserves the argmin, and those below the cutoff count as 0. For
/// any other similarity this is `reduced_energy`.
torch::Tensor relative_energy(Similarity& similarity, const torch::Tensor& queries,
                              const CaseBase& cases, const QueryOptions& options = {});

/// `E^R` on a scale that suits a softmax: larger for a likelier class, and minus infinity for one
/// with no case. Where the similarity is exponential it is `−log((n − n_r) E + 1e−4)`, with `E` the
/// relative energy; otherwise it is `−E^R`.
torch::Tensor compute_class_logits(Similarity& similarity, const torch::Tensor& queries,
                                   const CaseBase& cases, const QueryOptions& options = {});

/// The code of the minimum energy in each row of `[m, classes]`. Equal energies go to the class
/// that sorts first. Floats are equal when within 1e−12 of the row's largest finite magnitude.
torch::Tensor argmin_energy(const torch::Tensor& energies);

}  // namespace ccosil
