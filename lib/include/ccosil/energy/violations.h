#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/similarity.h>

// How well a similarity agrees with the targets inside a case base. Each takes `O(n² log n)`.
namespace ccosil {

/// For each case, the number of violated triplets that it anchors, as int64 `[n]`.
torch::Tensor violations(Similarity& similarity, const CaseBase& cases);

/// `Γ`: the number of violated triplets inside the case base.
int64_t gamma(Similarity& similarity, const CaseBase& cases);

/// `Γ` over the number of triplets that could be violated: 0 at best, and about a half by chance.
struct ViolatedShare {
  double overall;
  /// Over the triplets that each case anchors: float64 `[n]` on the CPU.
  torch::Tensor by_case;
};

/// With more than `max_partner_count` cases, each anchor's pairs come from a stratified sample of
/// that size.
ViolatedShare violated_share(Similarity& similarity, const CaseBase& cases,
                             int64_t max_partner_count = 8192);

}  // namespace ccosil
