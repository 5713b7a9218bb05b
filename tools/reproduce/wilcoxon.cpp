#include "wilcoxon.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ccosil::reproduce {
namespace {

/// The probability that a uniformly random subset of ranks 1 to `count` sums to at least `min_sum`.
double compute_exact_tail(size_t count, double min_sum) {
  std::vector<double> probability((count * (count + 1) / 2) + 1);
  probability[0] = 1;
  for (size_t rank = 1; rank <= count; ++rank) {
    for (size_t sum = probability.size(); sum-- > 0;)
      probability[sum] = (probability[sum] + (sum >= rank ? probability[sum - rank] : 0)) / 2;
  }
  return std::accumulate(probability.begin() + std::lround(min_sum), probability.end(), 0.0);
}

}  // namespace

double compute_wilcoxon_p_value(std::vector<double> differences) {
  const bool had_zeros = std::erase(differences, 0.0) > 0;
  if (differences.empty()) return 1;
  const auto get_magnitude = [](double x) { return std::abs(x); };
  std::ranges::sort(differences, {}, get_magnitude);
  double positive_ranks = 0;
  double ties = 0;
  for (const double difference : differences) {
    const auto equal =
        std::ranges::equal_range(differences, std::abs(difference), {}, get_magnitude);
    const auto tie_count = static_cast<double>(equal.size());
    if (difference > 0)
      positive_ranks +=
          static_cast<double>(equal.begin() - differences.begin()) + ((tie_count + 1) / 2);
    ties += (tie_count * tie_count) - 1;
  }
  if (!had_zeros && ties == 0 && differences.size() <= 50)
    return compute_exact_tail(differences.size(), positive_ranks);
  const auto n = static_cast<double>(differences.size());
  const double variance = (n * (n + 1) * ((2 * n) + 1) / 24) - (ties / 48);
  return std::erfc((positive_ranks - (n * (n + 1) / 4)) / std::sqrt(2 * variance)) / 2;
}

}  // namespace ccosil::reproduce
