#include <ccosil/core/error.h>
#include <ccosil/core/tensors.h>
#include <ccosil/energy/violations.h>

#include "core/tiling.h"
#include "energy/graded/query_sweep.h"
#include "row_terms.h"

namespace ccosil {
namespace {

/// For each case as the anchor: the violated pairs of partners, and those that could be.
using ViolationCounts = std::pair<torch::Tensor, torch::Tensor>;

ViolationCounts count_class_violations(Similarity& similarity, const CaseBase& cases,
                                       const CaseBase& partners) {
  const kernels::Columns columns{partners.codes(), partners.class_sizes(), {}};
  const auto stored = to_column_major(partners.features());
  const auto t1 = detail::make_violation_count_term(/*check=*/true);
  auto counts = torch::empty_like(cases.codes());
  for (const auto& tile : detail::make_row_tiles(cases.size(), partners.size(), stored.device())) {
    const auto all = t1(similarity, tile.select_rows(cases.features()), stored,
                        columns.with_left_out(counts.new_empty({tile.size, 0})));
    tile.select_rows(counts).copy_(
        all.gather(1, tile.select_rows(cases.codes()).unsqueeze(1)).squeeze(1));
  }
  const auto class_size = partners.class_sizes().take(cases.codes());
  return {counts, class_size * (partners.size() - class_size)};
}

ViolationCounts count_graded_violations(Similarity& similarity, const CaseBase& cases,
                                        const torch::Tensor& partners) {
  const detail::Grades grades(cases);
  const auto* const case_indices = partners.const_data_ptr<int64_t>();
  auto counts = torch::empty({cases.size()}, torch::kLong);
  auto pairs = torch::empty({cases.size()}, torch::kDouble);
  std::vector sweeps(static_cast<size_t>(detail::get_worker_count()),
                     detail::QuerySweep(grades, ViolationPenalty::count));
  const detail::Operands operands{cases.features(), cases.select(partners).features(),
                                  cases.codes().new_empty({cases.size(), 0})};
  detail::for_each_sorted_row(
      similarity, operands, {ViolationPenalty::count}, [&](const detail::SortedRow& row) {
        std::vector entries(row.entries.begin(), row.entries.end());
        for (auto& entry : entries)
          entry.column = static_cast<std::int32_t>(case_indices[entry.column]);
        auto& sweep = sweeps[row.worker];
        sweep.set_reference_level(grades.case_levels()[row.index]);
        counts.data_ptr<int64_t>()[row.index] = static_cast<int64_t>(sweep.sum_violations(entries));
        pairs.data_ptr<double>()[row.index] = sweep.count_pairs(entries);
      });
  return {counts.to(cases.features().device()), pairs};
}

ViolationCounts count_violations(Similarity& similarity, const CaseBase& cases,
                                 int64_t max_partner_count) {
  const torch::NoGradGuard no_grad;
  const auto embedded = cases.with_features(similarity.embed(cases.features()));
  const auto partners = cases.sample_stratified_indices(max_partner_count);
  return cases.is_graded()
             ? count_graded_violations(similarity, embedded, partners)
             : count_class_violations(similarity, embedded, embedded.select(partners));
}

}  // namespace

torch::Tensor violations(Similarity& similarity, const CaseBase& cases) {
  return count_violations(similarity, cases, cases.size()).first;
}

int64_t gamma(Similarity& similarity, const CaseBase& cases) {
  // Up to this size n³/2, the maximum of Γ, fits in int64.
  constexpr int64_t kMaxCases = 2'500'000;
  require(cases.size() <= kMaxCases, "gamma takes at most {} cases, got {}", kMaxCases,
          cases.size());
  return violations(similarity, cases).sum().item<int64_t>();
}

ViolatedShare violated_share(Similarity& similarity, const CaseBase& cases,
                             int64_t max_partner_count) {
  require(max_partner_count >= 2, "`max_partner_count` must be at least 2, got {}",
          max_partner_count);
  const auto [counts, pairs] = count_violations(similarity, cases, max_partner_count);
  const auto violated = counts.to(torch::kCPU, torch::kDouble);
  return {violated.sum().item<double>() / std::max(1.0, pairs.sum().item<double>()),
          violated / pairs.cpu().clamp_min(1)};
}

}  // namespace ccosil
