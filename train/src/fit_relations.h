#pragma once

#include "fit_result.h"

namespace ccosil::detail {

/// A similarity from `relations` among the encoded `rows`. Without relations, it is the distance
/// between their features.
FittedSimilarity fit_relations(const CaseBase& rows, const std::optional<Relations>& relations,
                               const Preprocessor& preprocessor, FitOptions options,
                               Deadline deadline);

}  // namespace ccosil::detail
