#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/core/query_options.h>
#include <ccosil/similarity.h>

namespace ccosil {

/// The competence of a case base is minus its mean loss on some labelled reference rows. A row's
/// loss is `max(0, margin + the best incorrect class's score − the true class's)`, and a class's
/// score is `scale × compute_class_logits + bias`.
struct Competence {
  double margin = 1;
  double scale = 1;
  /// One per class; by default 0.
  torch::Tensor bias{};
};

/// The competence that is lost when each case is removed: float64 `[n]` on the CPU, and infinite
/// for the last case of a class. `references` has the classes of `cases`.
///
/// One sort of a reference's row gives every case's effect on it. The best incorrect class after a
/// removal is selected from two candidates: the best before it, and the remaining class with the
/// highest logit. That is exact for up to three classes.
torch::Tensor influence(Similarity& similarity, const CaseBase& references, const CaseBase& cases,
                        const Competence& competence = {}, const QueryOptions& options = {});

}  // namespace ccosil
