#include "built_in_encoders.h"

#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>

namespace ccosil::detail {

void NumericEncoder::fit(const Field& field, const torch::Tensor& /*cells*/) {
  require(!field.is_categorical(), "the numeric encoder cannot take the categorical column '{}'",
          field.name);
}

void OneHotEncoder::fit(const Field& field, const torch::Tensor& /*cells*/) {
  require(field.is_categorical(), "the one-hot encoder needs a categorical column, and '{}' is {}",
          field.name, name_of(field.type));
}

torch::Tensor OneHotEncoder::encode(const Field& field, const torch::Tensor& cells) const {
  // The product propagates NaN.
  return (cells == torch::arange(std::ssize(field.categories), cells.options())) + cells * 0;
}

std::vector<std::string> OneHotEncoder::get_feature_names(const Field& field) const {
  return field.categories |
         std::views::transform([&](const auto& category) { return field.name + "=" + category; }) |
         std::ranges::to<std::vector>();
}

void PooledOneHotEncoder::fit(const Field& field, const torch::Tensor& cells) {
  constexpr int64_t kMinRowsPerCategory = 5;
  constexpr int64_t kMaxFrequentCategories = 1000;
  OneHotEncoder::fit(field, cells);
  const auto counts = cells.masked_select(~cells.isnan())
                          .to(torch::kCPU, torch::kLong)
                          .bincount({}, std::ssize(field.categories));
  const auto most_frequent = stable_argsort(-counts).slice(0, 0, kMaxFrequentCategories);
  frequent_codes_ = std::get<0>(
      most_frequent.masked_select(counts.take(most_frequent) >= kMinRowsPerCategory).sort());
}

void PooledOneHotEncoder::load_state(const State& state) {
  frequent_codes_ = state.get<torch::Tensor>("frequent_codes");
  check_integer_vector(frequent_codes_, frequent_codes_.numel(), "frequent_codes");
}

torch::Tensor PooledOneHotEncoder::encode(const Field& /*field*/,
                                          const torch::Tensor& cells) const {
  const auto is_frequent = cells == frequent_codes_.to(cells.device());
  return torch::cat({is_frequent, ~is_frequent.any(1, /*keepdim=*/true)}, 1) + cells * 0;
}

std::vector<std::string> PooledOneHotEncoder::get_feature_names(const Field& field) const {
  std::vector<std::string> names;
  for (const int64_t code : to_vector<int64_t>(frequent_codes_)) {
    require(code >= 0 && code < std::ssize(field.categories), "the column '{}' has no category {}",
            field.name, code);
    names.push_back(field.name + "=" + field.categories[code]);
  }
  names.push_back(field.name + "=(rare)");
  return names;
}

torch::Tensor IndicatorEncoder::encode(const Field& field, const torch::Tensor& cells) const {
  return (field.is_categorical() ? OneHotEncoder().encode(field, cells) : cells).nan_to_num(0);
}

std::vector<std::string> IndicatorEncoder::get_feature_names(const Field& field) const {
  return field.is_categorical() ? OneHotEncoder().get_feature_names(field)
                                : std::vector{field.name};
}

}  // namespace ccosil::detail
