#pragma once

#include <vector>

namespace ccosil::reproduce {

/// The p-value of Wilcoxon's signed-rank test, against the alternative that `differences` lie above
/// 0. As in SciPy, zeros are dropped, and the value is exact for up to 50 differences with no zero
/// and no tie; otherwise it is the normal approximation.
double compute_wilcoxon_p_value(std::vector<double> differences);

}  // namespace ccosil::reproduce
