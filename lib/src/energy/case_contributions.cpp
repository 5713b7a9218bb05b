#include <ccosil/core/error.h>
#include <ccosil/energy/case_contributions.h>

#include "energy/graded/anchor_sweep.h"
#include "energy/graded/query_sweep.h"
#include "row_terms.h"

namespace ccosil {
namespace {

using detail::Operands;

/// Accumulates the `[m, g, n]` contributions.
class ContributionTable {
 public:
  ContributionTable(const CaseBase& cases, const Operands& operands, const torch::Tensor& codes)
      : cases_(cases.to(torch::kCPU)), grades_(cases_), codes_(codes.cpu()) {
    const int64_t queries = operands.queries.size(0);
    require(codes.dim() == 2 && codes.size(0) == queries && codes.scalar_type() == torch::kLong &&
                ((codes >= 0) & (codes < cases.class_count())).all().item<bool>(),
            "the codes must be int64 from 0 to {}, with a row for each of the {} queries",
            cases.class_count() - 1, queries);
    contributions_ = torch::zeros({queries, codes.size(1), cases.size()}, torch::kDouble);
  }

  void add_rows(Similarity& similarity, const Operands& operands, const detail::Sorting& sorting) {
    std::vector sweeps(static_cast<size_t>(detail::get_worker_count()),
                       detail::QuerySweep(grades_, sorting.penalty));
    const auto codes = codes_.accessor<int64_t, 2>();
    detail::for_each_sorted_row(similarity, operands, sorting, [&](const detail::SortedRow& row) {
      std::vector<double> violation_sums;
      for (int64_t i = 0; i < codes.size(1); ++i) {
        const int64_t code = codes[row.index][i];
        sweeps[row.worker].set_reference_level(grades_.class_levels()[code]);
        sweeps[row.worker].compute_impostor_violations(
            row.entries,
            sorting.log_cutoff ? detail::count_included_members(cases_, code, row.left_out) : 0,
            violation_sums);
        double* const out = contributions_.accessor<double, 3>()[row.index][i].data();
        for (size_t position = 0; position < row.entries.size(); ++position)
          out[row.entries[position].column] = violation_sums[position];
      }
    });
  }

  void add_anchors(Similarity& similarity, const Operands& operands, ViolationPenalty penalty) {
    const auto codes = codes_.accessor<int64_t, 2>();
    auto out = contributions_.accessor<double, 3>();
    detail::for_each_anchor_contribution(
        similarity, operands, grades_, penalty, [&](const detail::AnchorContributions& terms) {
          for (int64_t i = 0; i < codes.size(1); ++i)
            out[terms.query][i][terms.anchor] += terms.get_for_class(codes[terms.query][i]);
        });
  }

  [[nodiscard]] const torch::Tensor& contributions() const { return contributions_; }

 private:
  CaseBase cases_;
  detail::Grades grades_;
  torch::Tensor codes_;
  torch::Tensor contributions_;
};

torch::Tensor compute_triplet_contributions(Similarity& similarity, const torch::Tensor& queries,
                                            const CaseBase& cases, const torch::Tensor& codes,
                                            const QueryOptions& options, ViolationPenalty penalty) {
  const torch::NoGradGuard no_grad;
  const Operands operands =
      detail::prepare_operands(similarity, queries, cases.features(), options);
  ContributionTable table(cases, operands, codes);
  table.add_rows(similarity, operands, {penalty});
  table.add_anchors(similarity, operands, penalty);
  return table.contributions();
}

}  // namespace

torch::Tensor coat_shares(Similarity& similarity, const torch::Tensor& queries,
                          const CaseBase& cases, const torch::Tensor& codes,
                          const QueryOptions& options) {
  return compute_triplet_contributions(similarity, queries, cases, codes, options,
                                       ViolationPenalty::count);
}

torch::Tensor all_shares(Similarity& similarity, const torch::Tensor& queries,
                         const CaseBase& cases, const torch::Tensor& codes,
                         const QueryOptions& options) {
  return compute_triplet_contributions(similarity, queries, cases, codes, options,
                                       ViolationPenalty::extent);
}

torch::Tensor relative_shares(Similarity& similarity, const torch::Tensor& queries,
                              const CaseBase& cases, const torch::Tensor& codes,
                              const QueryOptions& options) {
  const torch::NoGradGuard no_grad;
  const Operands operands =
      detail::prepare_operands(similarity, queries, cases.features(), options);
  // E^R ignores graded target similarity.
  ContributionTable table(CaseBase(cases.features(), cases.codes(), cases.classes()), operands,
                          codes);
  table.add_rows(similarity, operands, detail::make_relative_sorting(similarity, options));
  const auto sizes =
      detail::count_included_by_class(cases, operands.left_out).cpu().expand({queries.size(0), -1});
  const auto class_size = sizes.gather(1, codes.cpu());
  return table.contributions().div_(
      (class_size * (sizes.sum(1, /*keepdim=*/true) - class_size)).clamp_min(1).unsqueeze(2));
}

}  // namespace ccosil
