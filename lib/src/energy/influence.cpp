#include <ccosil/core/error.h>
#include <ccosil/energy/energy.h>
#include <ccosil/energy/influence.h>

#include <limits>

#include "core/tiling.h"
#include "energy/graded/query_sweep.h"
#include "leave_one_out_loss.h"

namespace ccosil {
namespace {

using detail::kCandidateCount;
using detail::LeaveOneOutLoss;

/// Adds up, on one thread, how each removal changes the references' losses.
class alignas(64) LossChangeAccumulator {
 public:
  LossChangeAccumulator(const CaseBase& cases, const detail::Grades& grades,
                        const Competence& competence, bool relative)
      : cases_(&cases),
        codes_(grades.case_levels()),
        relative_(relative),
        loss_(competence, relative),
        sweep_(grades, ViolationPenalty::extent),
        by_case_(codes_.size()),
        by_class_(static_cast<size_t>(cases.class_count())),
        unlisted_(by_class_.size()) {}

  void add(const detail::SortedRow& row, std::span<const int64_t> candidates) {
    set_candidates(row, candidates);
    const double before = loss_.compute_full_loss();
    // The cases that the row does not list differ only in their class, so they are added by class.
    for (size_t i = 0; relative_ && i < candidates.size(); ++i) {
      const int64_t code = candidates[i];
      unlisted_[code] = loss_.compute_loss_without(code, [&](size_t k) {
        return k == i ? case_violations_[k].unlisted : 0;
      }) - before;
      by_class_[code] += unlisted_[code];
    }
    for (const int64_t column : row.left_out) {
      if (column >= 0 && column < cases_->size()) by_case_[column] -= unlisted_[codes_[column]];
    }
    // Without the nearest case, the values are relative to the second nearest, clamped so that
    // rounding error does not dominate.
    const double next =
        relative_ ? std::max(row.entries.size() > 1 ? row.entries[1].value : 0, 1e-8) : 1;
    for (size_t position = 0; position < row.entries.size(); ++position) {
      const auto column = row.entries[position].column;
      const double after = loss_.compute_loss_without(
          codes_[column], [&](size_t k) { return case_violations_[k].listed[position]; },
          position == 0 ? next : 1);
      by_case_[column] += after - before - unlisted_[codes_[column]];
    }
    for (const int64_t code : candidates) unlisted_[code] = 0;
  }

  [[nodiscard]] double get_loss_change(size_t column) const {
    return by_case_[column] + by_class_[codes_[column]];
  }

 private:
  void set_candidates(const detail::SortedRow& row, std::span<const int64_t> candidates) {
    const auto included_count = static_cast<double>(
        cases_->size() -
        std::ranges::count_if(row.left_out, [](int64_t column) { return column >= 0; }));
    for (size_t i = 0; i < kCandidateCount; ++i) {
      if (i >= candidates.size()) {
        case_violations_[i].listed.resize(row.entries.size());
        loss_.set_candidate(i, 0, 0, included_count, 0);
        continue;
      }
      const double members = detail::count_included_members(*cases_, candidates[i], row.left_out);
      sweep_.set_reference_level(static_cast<std::int32_t>(candidates[i]));
      sweep_.compute_case_violations(row.entries, relative_ ? members : 0, case_violations_[i]);
      loss_.set_candidate(i, candidates[i], members, included_count, case_violations_[i].total);
    }
  }

  const CaseBase* cases_;
  std::span<const std::int32_t> codes_;
  bool relative_;
  LeaveOneOutLoss loss_;
  detail::QuerySweep sweep_;
  std::array<detail::QuerySweep::CaseViolations, kCandidateCount> case_violations_;
  std::vector<double> by_case_;
  std::vector<double> by_class_;
  /// For the current row, the change for a case of each class that it does not list.
  std::vector<double> unlisted_;
};

/// `[m, up to 3]` class codes on the CPU.
torch::Tensor select_candidate_classes(Similarity& similarity, const detail::Operands& operands,
                                       const torch::Tensor& codes, const CaseBase& cases,
                                       const Competence& competence, QueryOptions options) {
  std::vector<torch::Tensor> parts;
  options.embedded = true;
  for (const auto& range : detail::split_ranges(
           codes.size(0), std::max<int64_t>(256, (1 << 21) / cases.class_count()))) {
    options.left_out = range.select_rows(operands.left_out);
    const auto logits = compute_class_logits(similarity, range.select_rows(operands.queries),
                                             cases.with_features(operands.cases), options)
                            .cpu();
    auto selected = range.select_rows(codes).cpu().unsqueeze(1);
    for (const auto& scores : {competence.scale * logits + competence.bias, logits}) {
      if (selected.size(1) == cases.class_count()) break;
      const auto others =
          scores.clamp_min(std::numeric_limits<double>::lowest()).scatter_(1, selected, -INFINITY);
      selected = torch::cat({selected, others.argmax(1, /*keepdim=*/true)}, 1);
    }
    parts.push_back(selected);
  }
  return torch::cat(parts);
}

}  // namespace

torch::Tensor influence(Similarity& similarity, const CaseBase& references, const CaseBase& cases,
                        const Competence& competence, const QueryOptions& options) {
  const torch::NoGradGuard no_grad;
  require(references.classes().cpu().equal(cases.classes().cpu()),
          "the references must have the classes of the cases");
  require(
      competence.scale > 0 &&
          (!competence.bias.defined() || competence.bias.sizes() == cases.classes().sizes()),
      "`competence.scale` must be above 0, and `competence.bias` must have one value per class");
  Competence resolved = competence;
  resolved.bias = competence.bias.defined()
                      ? competence.bias.to(torch::kCPU, torch::kDouble).contiguous()
                      : torch::zeros({cases.class_count()}, torch::kDouble);
  const auto operands =
      detail::prepare_operands(similarity, references.features(), cases.features(), options);
  const auto candidates =
      select_candidate_classes(similarity, operands, references.codes(), cases, resolved, options);
  const auto ungraded = CaseBase(cases.features(), cases.codes(), cases.classes()).to(torch::kCPU);
  const detail::Grades grades(ungraded);
  std::vector accumulators(
      static_cast<size_t>(detail::get_worker_count()),
      LossChangeAccumulator(ungraded, grades, resolved, similarity.is_exponential()));
  detail::for_each_sorted_row(
      similarity, operands, detail::make_relative_sorting(similarity, options),
      [&](const detail::SortedRow& row) {
        const auto count = static_cast<size_t>(candidates.size(1));
        accumulators[row.worker].add(
            row, {candidates.const_data_ptr<int64_t>() + (row.index * count), count});
      });
  auto loss_changes = torch::zeros({cases.size()}, torch::kDouble);
  for (const LossChangeAccumulator& part : accumulators) {
    for (int64_t j = 0; j < cases.size(); ++j)
      loss_changes.data_ptr<double>()[j] += part.get_loss_change(j);
  }
  return (loss_changes / references.size())
      .masked_fill_(ungraded.class_sizes().take(ungraded.codes()) == 1, INFINITY);
}

}  // namespace ccosil
