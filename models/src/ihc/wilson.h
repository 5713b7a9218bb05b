#pragma once

#include <cmath>

namespace ccosil::detail {

struct Interval {
  double low;
  double high;
};

/// Wilson's confidence interval for a proportion `p` seen in `n` trials.
inline Interval compute_wilson_interval(double p, double n, double z) {
  const double centre = p + (z * z / (2 * n));
  const double half_width = z * std::sqrt((p * (1 - p) / n) + (z * z / (4 * n * n)));
  const double scale = 1 + (z * z / n);
  return {(centre - half_width) / scale, (centre + half_width) / scale};
}

}  // namespace ccosil::detail
