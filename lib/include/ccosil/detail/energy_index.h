#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/energy/violation_penalty.h>
#include <ccosil/similarity.h>

namespace ccosil::kernels {
class AnchorIndex;
}

namespace ccosil::detail {

/// Gives `coat_energy` or `all_energy` for a few queries without a pass over all pairs of cases.
/// Rows are embedded, and the similarity must not change.
class EnergyIndex {
 public:
  /// Returns `nullopt` if the index would exceed 256 MB, the cases are graded, or their backend has
  /// no index.
  static std::optional<EnergyIndex> build(Similarity& similarity, const CaseBase& cases,
                                          ViolationPenalty penalty);

  [[nodiscard]] torch::Tensor energies(Similarity& similarity, const torch::Tensor& queries) const;

 private:
  EnergyIndex(CaseBase cases, ViolationPenalty penalty,
              std::shared_ptr<const kernels::AnchorIndex> anchors)
      : cases_(std::move(cases)), penalty_(penalty), anchors_(std::move(anchors)) {}

  CaseBase cases_;
  ViolationPenalty penalty_;
  std::shared_ptr<const kernels::AnchorIndex> anchors_;
};

}  // namespace ccosil::detail
