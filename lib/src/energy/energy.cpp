#include <ccosil/detail/checks.h>
#include <ccosil/energy/energy.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "anchor_terms.h"
#include "core/ops.h"
#include "energy/graded/energies.h"
#include "row_terms.h"

namespace ccosil {
namespace {

using detail::compute_query_hinge_sums;
using detail::Operands;
using kernels::Columns;

constexpr double kInfiniteEnergy = std::numeric_limits<double>::infinity();

detail::RowTerm make_relative_term(const QueryOptions& options) {
  return [log_cutoff = options.log_similarity_cutoff](Similarity& s, const auto& a, const auto& b,
                                                      const Columns& columns) {
    return s.is_exponential()
               ? detail::row_extents(detail::compute_ranking_scores(s, a, b), columns, log_cutoff)
               : compute_query_hinge_sums(s, a, b, columns);
  };
}

/// A term for each query and class, and the number of cases of each class that the query does not
/// exclude.
struct ClassTerms {
  torch::Tensor sums;
  torch::Tensor sizes;

  ClassTerms(Similarity& similarity, const torch::Tensor& queries, const CaseBase& cases,
             const QueryOptions& options, const detail::RowTerm& term) {
    const Operands operands =
        detail::prepare_operands(similarity, queries, cases.features(), options);
    sums = detail::compute_row_terms(similarity, operands, cases, term);
    if (options.check) detail::check_finite_similarities(sums);
    sizes = detail::count_included_by_class(cases, operands.left_out);
  }

  [[nodiscard]] torch::Tensor mean_over_pairs() const {
    const auto pairs = (sizes.sum(1, /*keepdim=*/true) - sizes).mul_(sizes).clamp_min_(1);
    return (sums / pairs).masked_fill(sizes == 0, kInfiniteEnergy);
  }
};

}  // namespace

torch::Tensor coat_energy(Similarity& similarity, const torch::Tensor& queries,
                          const CaseBase& cases, const QueryOptions& options) {
  const torch::NoGradGuard no_grad;
  const Operands operands =
      detail::prepare_operands(similarity, queries, cases.features(), options);
  if (cases.is_graded())
    return detail::compute_graded_energy(similarity, operands, cases, ViolationPenalty::count);
  return detail::compute_row_terms(similarity, operands, cases,
                                   detail::make_violation_count_term(options.check)) +
         detail::compute_anchor_counts(similarity, operands, cases, options.check);
}

torch::Tensor all_energy(Similarity& similarity, const torch::Tensor& queries,
                         const CaseBase& cases, const QueryOptions& options) {
  const Operands operands =
      detail::prepare_operands(similarity, queries, cases.features(), options);
  if (cases.is_graded())
    return detail::compute_graded_energy(similarity, operands, cases, ViolationPenalty::extent);
  auto energies = detail::compute_row_terms(similarity, operands, cases, compute_query_hinge_sums) +
                  detail::anchor_extents(similarity, operands, cases);
  if (options.check) detail::check_finite_similarities(energies);
  return energies;
}

torch::Tensor reduced_energy(Similarity& similarity, const torch::Tensor& queries,
                             const CaseBase& cases, const QueryOptions& options) {
  return ClassTerms(similarity, queries, cases, options, compute_query_hinge_sums)
      .mean_over_pairs();
}

torch::Tensor relative_energy(Similarity& similarity, const torch::Tensor& queries,
                              const CaseBase& cases, const QueryOptions& options) {
  return ClassTerms(similarity, queries, cases, options, make_relative_term(options))
      .mean_over_pairs();
}

torch::Tensor compute_class_logits(Similarity& similarity, const torch::Tensor& queries,
                                   const CaseBase& cases, const QueryOptions& options) {
  const ClassTerms t1(similarity, queries, cases, options, make_relative_term(options));
  if (!similarity.is_exponential()) return -t1.mean_over_pairs();
  return -(t1.sums / t1.sizes.clamp_min(1) + detail::kLogitEpsilon)
              .log()
              .masked_fill(t1.sizes == 0, kInfiniteEnergy);
}

torch::Tensor argmin_energy(const torch::Tensor& energies) {
  require(energies.dim() == 2 && energies.size(1) > 0,
          "the energies must have shape [queries, classes], got {}", energies.sizes());
  if (!energies.is_floating_point()) return energies.argmin(1);
  // Backends round their sums differently, and must still detect the same ties.
  constexpr double kRelativeTolerance = 1e-12;
  if (!energies.is_cpu()) {
    const auto exact = energies.to(torch::kDouble);
    const auto tolerances =
        exact.abs().nan_to_num_(0, 0).amax(1, /*keepdim=*/true) * kRelativeTolerance;
    // argmax gives the first of equal values.
    return (exact <= exact.amin(1, /*keepdim=*/true) + tolerances).to(torch::kByte).argmax(1);
  }
  const auto values = energies.to(torch::kCPU, torch::kDouble).contiguous();
  const auto classes = static_cast<size_t>(values.size(1));
  auto codes = torch::empty({values.size(0)}, torch::kLong);
  for (int64_t i = 0; i < values.size(0); ++i) {
    const std::span row(values.const_data_ptr<double>() + (i * classes), classes);
    double max_magnitude = 0;
    for (const double energy : row)
      max_magnitude =
          std::isfinite(energy) ? std::max(max_magnitude, std::abs(energy)) : max_magnitude;
    const double threshold = std::ranges::min(row) + (max_magnitude * kRelativeTolerance);
    const auto first =
        std::ranges::find_if(row, [&](double energy) { return energy <= threshold; });
    codes.data_ptr<int64_t>()[i] = first == row.end() ? 0 : first - row.begin();
  }
  return codes.to(energies.device());
}

}  // namespace ccosil
