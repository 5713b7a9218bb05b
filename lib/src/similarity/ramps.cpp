#include "ramps.h"

#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace ccosil::detail {
namespace {

/// To a multiple of a power of two, which is at most an eighth of `span`.
double round_within(double value, double span) {
  const double step = std::exp2(std::floor(std::log2(span / 8)));
  return std::round(value / step) * step;
}

/// The ascending `values`, with at most `max_repeats` copies of each. The quantiles of a feature
/// that is mostly 0 then still resolve its other values.
std::vector<double> limit_repeats(std::span<const double> values, size_t max_repeats) {
  std::vector<double> result;
  for (size_t i = 0; i < values.size(); ++i) {
    if (i < max_repeats || values[i - max_repeats] != values[i]) result.push_back(values[i]);
  }
  return result;
}

double get_quantile(std::span<const double> sorted, double fraction) {
  return sorted[std::lround(fraction * static_cast<double>(sorted.size() - 1))];
}

/// About one unit for each standard deviation, up to three of them from the median.
Ramp fit_score(int64_t feature, std::span<const double> sorted) {
  constexpr double kMaxScore = 3;
  const double median = get_quantile(sorted, 0.5);
  double deviation = (get_quantile(sorted, 0.93) - get_quantile(sorted, 0.07)) / 3;
  if (deviation == 0) deviation = sorted.back() - sorted.front();
  const double origin = round_within(median, deviation);
  const double unit = round_within(deviation, deviation);
  return {feature, origin - (kMaxScore * unit), origin + (kMaxScore * unit), origin, 1 / unit,
          true};
}

void append_ramps(int64_t feature, std::span<double> values, int64_t max_count,
                  std::vector<Ramp>& ramps) {
  const auto [minimum, maximum] = std::ranges::minmax(values);
  // Among scaled features, a smaller range is rounding noise.
  const bool is_constant = maximum - minimum < 1e-4;
  if (is_constant ||
      std::ranges::all_of(values, [&](double x) { return x == minimum || x == maximum; })) {
    const double span = is_constant ? 1 : maximum - minimum;
    const bool is_mostly_maximum = 2 * std::ranges::count(values, maximum) > std::ssize(values);
    ramps.push_back({feature, round_within(minimum, span), round_within(maximum, span),
                     round_within(is_mostly_maximum ? maximum : minimum, span),
                     1 / round_within(span, span), true});
    return;
  }
  std::ranges::sort(values);
  ramps.push_back(fit_score(feature, values));
  const double median = ramps.back().origin;
  const auto limited =
      limit_repeats(values, 1 + (values.size() / static_cast<size_t>(max_count + 1)));
  double lower = minimum;
  for (int64_t index = 1; index <= max_count; ++index) {
    const double upper =
        get_quantile(limited, static_cast<double>(index) / static_cast<double>(max_count));
    // Closer values are one value in float32.
    if (upper - lower <= 1e-5 * std::max(std::abs(lower), 1e-5)) continue;
    const double begin = round_within(lower, upper - lower);
    const double end = round_within(upper, upper - lower);
    ramps.push_back(
        {feature, begin, end, std::clamp(median, begin, end), 1 / (end - begin), false});
    lower = upper;
  }
}

}  // namespace

std::vector<Ramp> fit_ramps(const torch::Tensor& sample, int64_t max_count,
                            const torch::Tensor& is_linear) {
  constexpr double kLinearBound = 16;
  const auto linear_flags = is_linear.defined()
                                ? to_vector<uint8_t>(is_linear)
                                : std::vector<uint8_t>(static_cast<size_t>(sample.size(1)));
  require(std::ssize(linear_flags) == sample.size(1),
          "`is_linear` must have one entry for each of the {} features", sample.size(1));
  const auto columns = sample.detach().t().to(torch::kCPU, torch::kDouble, false, /*copy=*/true,
                                              torch::MemoryFormat::Contiguous);
  std::vector<Ramp> ramps;
  for (int64_t feature = 0; feature < sample.size(1); ++feature) {
    if (linear_flags[feature] != 0) {
      ramps.push_back({feature, -kLinearBound, kLinearBound, 0, 1, true});
      continue;
    }
    append_ramps(feature,
                 {columns.data_ptr<double>() + (feature * sample.size(0)),
                  static_cast<size_t>(sample.size(0))},
                 max_count, ramps);
  }
  return ramps;
}

void append_given_ramps(const torch::Tensor& given, std::vector<Ramp>& ramps) {
  check_float_matrix(given, 3, "ramps");
  const auto values = to_vector<double>(given);
  for (const auto& row : values | std::views::chunk(3)) {
    const auto score = std::ranges::find_if(
        ramps, [&](const Ramp& ramp) { return static_cast<double>(ramp.feature) == row[0]; });
    require(score != ramps.end() && row[1] < row[2] && std::isfinite(row[2] - row[1]),
            "each of `ramps` needs a feature's index and two ascending bounds, got {}, {} and {}",
            row[0], row[1], row[2]);
    if (std::ranges::count(ramps, score->feature, &Ramp::feature) == 1) continue;
    ramps.push_back({score->feature, row[1], row[2], std::clamp(score->origin, row[1], row[2]),
                     1 / (row[2] - row[1]), false});
  }
}

}  // namespace ccosil::detail
