// The part of a Preprocessor that keeps training cells out of its statistics and its schema.
#include <ccosil/core/tensors.h>
#include <ccosil/encoders/preprocessor.h>

namespace ccosil {

Preprocessor Preprocessor::hide_rows(const Table& table) const {
  // With the other rows known, a rounding error of `step` leaves one row uncertain by `n × step`.
  constexpr double kUncertaintyInDeviations = 8;
  const double relative_step = std::exp2(std::ceil(std::log2(
      std::min(kUncertaintyInDeviations / static_cast<double>(table.row_count()), 0.125))));
  const auto is_scaled = weight_ != 0;
  const auto round_to = [](const torch::Tensor& values, const auto& step) {
    return (values / step).round() * step;
  };
  Preprocessor result = *this;
  auto weight = round_to(weight_.log2(), 2 * relative_step).exp2();
  result.weight_ = torch::where(is_scaled & ~get_vector_mask(), weight, weight_);
  const auto centre_step = relative_step / result.weight_.log2().round().exp2();
  result.centre_ = torch::where(is_scaled, round_to(centre_, centre_step), centre_);
  result.hides_rows_ = true;
  return result;
}

Preprocessor Preprocessor::forget_rare_categories(const Table& before, const Table& after) const {
  constexpr int64_t kMinSharedCount = 5;
  auto renamed = fields();
  for (auto [index, field] : std::views::enumerate(renamed)) {
    if (!field.is_categorical()) continue;
    const auto count_rows = [&](const Table& table) {
      const auto cells = table.values().select(1, index);
      return cells.masked_select(~cells.isnan())
          .to(torch::kLong)
          .bincount({}, std::ssize(field.categories));
    };
    const auto counts = count_rows(before);
    const auto is_forgotten = (counts > 0) & (counts < kMinSharedCount) & (count_rows(after) == 0);
    // A placeholder sorts right after the last category that is kept, so the codes stay the same.
    constexpr std::string_view kMarker = "\x01removed ";
    std::string previous;
    for (auto [code, category, forgets] :
         std::views::zip(std::views::iota(0), field.categories, to_vector<uint8_t>(is_forgotten))) {
      if (forgets != 0 || category.contains(kMarker)) {
        category = std::format("{}{}{:010}", previous, kMarker, code);
      } else {
        previous = category;
      }
    }
  }
  Preprocessor result = *this;
  result.prototype_ = Table(schema().with_features(std::move(renamed)), prototype_.values());
  return result;
}

}  // namespace ccosil
