#include <ccosil/core/tensors.h>
#include <ccosil/encoders/column_encoder.h>

#include "built_in_encoders.h"
#include "calendar_encoder.h"

namespace ccosil {
namespace {

std::vector<int64_t> count_missing_cells(const Table& table) {
  auto counts = table.values().new_zeros({table.values().size(1)}, torch::kLong);
  for (const auto& block : table.values().split(16'384)) counts += block.isnan().sum(0);
  return to_vector<int64_t>(counts);
}

}  // namespace

Registry<EncoderEntry>& get_encoder_registry() {
  static Registry<EncoderEntry> registry(
      "column encoder",
      {
          EncoderEntry::make<detail::NumericEncoder>("numeric"),
          EncoderEntry::make<detail::OneHotEncoder>("one-hot"),
          EncoderEntry::make<detail::PooledOneHotEncoder>("pooled-one-hot"),
          EncoderEntry::make<detail::IndicatorEncoder>("indicator"),
          EncoderEntry::make<detail::CalendarEncoder>("calendar"),
          EncoderEntry::make<detail::WithMissingIndicator<detail::NumericEncoder>>(
              "numeric+missing"),
          EncoderEntry::make<detail::WithMissingIndicator<detail::OneHotEncoder>>(
              "one-hot+missing"),
          EncoderEntry::make<detail::WithMissingIndicator<detail::PooledOneHotEncoder>>(
              "pooled-one-hot+missing"),
          EncoderEntry::make<detail::WithMissingIndicator<detail::CalendarEncoder>>(
              "calendar+missing"),
      });
  return registry;
}

bool is_indicator_column(const Table& table, size_t column) {
  const bool is_categorical = table.fields().at(column).is_categorical();
  const auto cells = table.values().select(1, static_cast<int64_t>(column));
  const auto present = cells.masked_select(~cells.isnan());
  // A single number may be the first of many different ones.
  return present.numel() >= (is_categorical ? 1 : 2) && present.numel() < table.row_count() &&
         (is_categorical || present[0].item<double>() != 0) &&
         (present == present[0]).all().item<bool>();
}

std::vector<std::string> select_default_encoders(const Table& table, Encoding encoding) {
  require(table.row_count() > 0, "the table is empty; training needs at least two rows");
  // The first rows show that most columns are not indicators.
  const auto first_rows = table.values().slice(0, 0, 256);
  const auto varies = to_vector<uint8_t>(first_rows.nan_to_num(INFINITY).amin(0) <
                                         first_rows.nan_to_num(-INFINITY).amax(0));
  // Fewer missing cells say nothing about the label.
  constexpr int64_t kMinMissingCount = 5;
  const bool is_extended = encoding == Encoding::extended;
  const auto missing_counts =
      is_extended ? count_missing_cells(table) : std::vector<int64_t>(varies.size());
  std::vector<std::string> encoders;
  for (const auto& [index, field] : std::views::enumerate(table.fields())) {
    if (varies[index] == 0 && is_indicator_column(table, index)) {
      encoders.emplace_back("indicator");
      continue;
    }
    const bool is_pooled =
        field.categories.size() > detail::PooledOneHotEncoder::kMaxUnpooledCategories;
    encoders.emplace_back(is_pooled                                           ? "pooled-one-hot"
                          : field.is_categorical()                            ? "one-hot"
                          : is_extended && field.type == ColumnType::datetime ? "calendar"
                                                                              : "numeric");
    if (missing_counts[index] >= kMinMissingCount && missing_counts[index] < table.row_count() &&
        field.type != ColumnType::vector)
      encoders.back() += "+missing";
  }
  return encoders;
}

}  // namespace ccosil
