#include "calendar_encoder.h"

#include <chrono>
#include <numbers>

namespace ccosil::detail {
namespace {

struct Cycle {
  std::string_view name;
  std::chrono::duration<double> period;
};

constexpr auto kCycles = std::to_array<Cycle>({{"day", std::chrono::days(1)},
                                               {"week", std::chrono::weeks(1)},
                                               {"year", std::chrono::years(1)}});

double get_period_seconds(std::string_view name) {
  const auto* cycle = std::ranges::find(kCycles, name, &Cycle::name);
  require(cycle != kCycles.end(), "the calendar cycle '{}' is unknown", name);
  return cycle->period.count();
}

}  // namespace

void CalendarEncoder::fit(const Field& field, const torch::Tensor& cells) {
  require(field.type == ColumnType::datetime,
          "the calendar encoder needs a datetime column, and '{}' is {}", field.name,
          name_of(field.type));
  const auto seconds = cells.masked_select(~cells.isnan());
  if (seconds.numel() == 0) return;
  const auto compute_span = [](const torch::Tensor& x) {
    return (x.max() - x.min()).item<double>();
  };
  for (const auto& [name, period] : kCycles) {
    if (compute_span(seconds) >= period.count() && compute_span(seconds % period.count()) > 0)
      cycles_.emplace_back(name);
  }
}

torch::Tensor CalendarEncoder::encode(const Field& /*field*/, const torch::Tensor& cells) const {
  std::vector features{cells};
  for (const auto& name : cycles_) {
    const double period = get_period_seconds(name);
    const auto angles = (cells % period) * (2 * std::numbers::pi / period);
    features.append_range(std::array{angles.sin(), angles.cos()});
  }
  return torch::cat(features, 1);
}

std::vector<std::string> CalendarEncoder::get_feature_names(const Field& field) const {
  std::vector names{field.name};
  for (const auto& name : cycles_) {
    for (const char* function : {"sin", "cos"})
      names.push_back(std::format("{}:{}({})", field.name, function, name));
  }
  return names;
}

}  // namespace ccosil::detail
