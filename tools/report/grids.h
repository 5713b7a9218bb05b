#pragma once

#include "content.h"

// Square heat maps, each as an SVG element.
namespace ccosil::report {

/// Blue for positive cells, and red for negative ones.
std::string draw_heat_map(const Grid& matrix);

/// Whether a confusion matrix needs the full page width.
inline bool is_wide(const Grid& counts) { return counts.names.size() > 12; }

/// Counts, shaded by their fraction of the row total: blue on the diagonal, red off it.
std::string draw_confusion_matrix(const Grid& counts);

}  // namespace ccosil::report
