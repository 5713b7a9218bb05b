#include "identifier_detection.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <vector>

namespace ccosil::io {

bool is_serial(std::span<const double> cells) {
  constexpr size_t kMinCellCount = 50;
  constexpr double kMaxRepeatFraction = 0.05;
  // Repeats must be this many times rarer than among random draws.
  constexpr double kMinRarity = 12;
  auto present = cells | std::views::filter([](double cell) { return !std::isnan(cell); });
  // Nearly every other column shows a fraction or many repeats at once.
  const auto first = present | std::views::take(kMinCellCount) | std::ranges::to<std::vector>();
  const auto is_integer = [](double cell) { return cell == std::trunc(cell); };
  const auto is_unique = [&](double cell) { return std::ranges::count(first, cell) == 1; };
  if (first.size() < kMinCellCount || !std::ranges::all_of(first, is_integer) ||
      std::ranges::count_if(first, is_unique) < 40 || !std::ranges::all_of(present, is_integer))
    return false;
  const auto [minimum, maximum] = std::ranges::minmax(present);
  const auto count = static_cast<double>(std::ranges::distance(present));
  const double range = maximum - minimum + 1;
  // n draws from r values give about n² / 2r repeats.
  const double expected_repeats = count * count / (2 * range);
  if (expected_repeats < kMinRarity || range > 16 * count) return false;
  std::vector<bool> seen(static_cast<size_t>(range));
  double repeat_count = 0;
  for (const double cell : present) {
    auto is_seen = seen[static_cast<size_t>(cell - minimum)];
    repeat_count += is_seen ? 1 : 0;
    is_seen = true;
  }
  return repeat_count <= std::min(kMaxRepeatFraction * count, expected_repeats / kMinRarity);
}

}  // namespace ccosil::io
