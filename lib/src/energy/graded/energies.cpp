#include "energies.h"

#include "anchor_sweep.h"
#include "query_sweep.h"

namespace ccosil::detail {

torch::Tensor compute_graded_energy(Similarity& similarity, const Operands& operands,
                                    const CaseBase& cases, ViolationPenalty penalty) {
  const Grades grades(cases);
  const auto levels = grades.class_levels();
  const int64_t queries = operands.queries.size(0);
  auto sums = torch::zeros({get_worker_count(), queries, cases.class_count()}, torch::kDouble);
  const auto get_sums = [&, all = sums.data_ptr<double>()](int64_t worker, int64_t query) {
    return all + (((worker * queries) + query) * cases.class_count());
  };
  std::vector sweeps(static_cast<size_t>(get_worker_count()), QuerySweep(grades, penalty));
  for_each_sorted_row(similarity, operands, {penalty}, [&](const SortedRow& row) {
    for (size_t code = 0; code < levels.size(); ++code) {
      sweeps[row.worker].set_reference_level(levels[code]);
      get_sums(row.worker, row.index)[code] = sweeps[row.worker].sum_violations(row.entries);
    }
  });
  for_each_anchor_contribution(
      similarity, operands, grades, penalty, [&](const AnchorContributions& contributions) {
        double* const out = get_sums(contributions.worker, contributions.query);
        for (size_t code = 0; code < levels.size(); ++code)
          out[code] += contributions.get_for_class(code);
      });
  return sums.sum(0).to(operands.queries.device(),
                        penalty == ViolationPenalty::count ? torch::kLong : torch::kDouble);
}

}  // namespace ccosil::detail
