#include <ccosil/analysis/input_validation.h>
#include <ccosil/core/tensors.h>
#include <ccosil/data/datetime.h>
#include <ccosil/data/text.h>

#include <ccosil/similarity/metric.h>

#include <algorithm>
#include <format>
#include <unordered_map>

#include "data/categories.h"
#include "encoders/built_in_encoders.h"
#include "encoders/calendar_encoder.h"

namespace ccosil {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// How far from its centre each feature may lie: twice as far as any case, and at least 10
/// standard deviations.
std::vector<double> compute_max_offsets(const Model& model) {
  const auto& weight = model.preprocessor().weight();
  if (!model.has_cases() || uses_cosine(*model.similarity()))
    return to_vector<double>(torch::full_like(weight, kUnbounded));
  const auto& cases = model.cases().features();
  const auto farthest = torch::maximum(cases.amax(0), -cases.amin(0)).cpu();
  return to_vector<double>((2 * farthest).clamp_min(10) / weight);
}

/// Twice the length of the longest case, and at least 6 standard deviations.
double compute_max_row_length(const Model& model) {
  if (!model.has_cases() || uses_cosine(*model.similarity())) return kUnbounded;
  return std::max(6.0, 2 * model.cases().features().norm(2, 1).max().item<double>());
}

void add_missing_warning(size_t cell_count, Warnings& warnings) {
  if (cell_count > 0)
    warnings.emplace_back(
        WarningCode::missing_values,
        "imputed " + format_count(cell_count, "missing cell") + " with the column's mean");
}

/// Categories are often codes in which case matters, so a similar pair is not merged.
void add_similar_category_warning(const Field& field, Warnings& warnings) {
  std::unordered_map<std::string, std::string> category_by_key;
  for (const auto& category : field.categories) {
    const auto [other, is_new] =
        category_by_key.try_emplace(make_similarity_key(category), category);
    if (is_new) continue;
    warnings.emplace_back(WarningCode::similar_categories,
                          std::format("{} and {} are two categories of the column {}",
                                      quote_for_message(other->second), quote_for_message(category),
                                      quote_for_message(field.name)));
    return;
  }
}

}  // namespace

Warnings validate_training_data(const Table& table, const Labels& labels) {
  constexpr size_t kMaxNumericClasses = 30;
  Warnings warnings = labels.warnings();
  const auto classes = labels.classes();
  if (!labels.column().empty() && classes.size() > kMaxNumericClasses &&
      std::ranges::all_of(classes, [](const auto& name) { return parse_double(name).has_value(); }))
    warnings.emplace_back(
        WarningCode::numeric_classes,
        std::format("treated the {} numbers of the label {} as classes, not as regression targets",
                    classes.size(), quote_for_message(labels.column())),
        "task = regression");
  size_t missing_count = 0;
  // A column's sum is NaN if any cell is missing.
  const auto sums = to_vector<double>(table.values().sum(0));
  for (const auto& [index, field] : std::views::enumerate(table.fields())) {
    add_similar_category_warning(field, warnings);
    if (!std::isnan(sums[index])) continue;
    if (is_indicator_column(table, index)) {
      warnings.emplace_back(WarningCode::indicator_column,
                            "took the column " + quote_for_message(field.name) +
                                " as an indicator, where a missing cell means no or 0");
    } else {
      missing_count += table.values().select(1, index).isnan().sum().item<int64_t>();
    }
  }
  add_missing_warning(missing_count, warnings);
  return warnings;
}

InputValidator::InputValidator(const Model& model)
    : preprocessor_(model.preprocessor()),
      columns_(preprocessor_.fields().size(), {-kUnbounded, kUnbounded}),
      max_row_length_(compute_max_row_length(model)) {
  size_t previous_column = columns_.size();
  for (const auto& [column, centre, weight, offset] :
       std::views::zip(preprocessor_.feature_columns(), to_vector<double>(preprocessor_.centre()),
                       to_vector<double>(preprocessor_.weight()), compute_max_offsets(model))) {
    // A column's first feature is its number.
    const Field& field = preprocessor_.fields()[column];
    const ColumnEncoder& encoder = preprocessor_.encoder(column);
    const bool is_number = encoder.is_identity() ||
                           dynamic_cast<const detail::NumericEncoder*>(&encoder) != nullptr ||
                           dynamic_cast<const detail::CalendarEncoder*>(&encoder) != nullptr;
    // Later dates are ordinary, so a datetime does not make a row novel.
    if (std::exchange(previous_column, column) != column && is_number)
      columns_[column] = {centre - offset, centre + offset, centre,
                          field.type == ColumnType::datetime ? 0 : weight};
  }
}

void InputValidator::add(const Table& rows) {
  const Table marked = rows.with_missing_markers(preprocessor_.schema().missing_markers);
  const auto given_columns = preprocessor_.match_columns(marked);
  const auto given_values = marked.values().to(torch::kCPU, torch::kDouble);
  const auto aligned_values = preprocessor_.align(marked).values().to(torch::kCPU, torch::kDouble);
  const auto given = given_values.accessor<double, 2>();
  const auto aligned = aligned_values.accessor<double, 2>();
  std::vector<double> squared_lengths(static_cast<size_t>(rows.row_count()));
  for (auto [index, counts] : std::views::enumerate(columns_)) {
    const int64_t given_column = given_columns[index];
    size_t missing_count = 0;
    for (int64_t row = 0; row < rows.row_count(); ++row) {
      const double cell = given[row][given_column];
      missing_count += std::isnan(cell) ? 1 : 0;
      const double value = aligned[row][index];
      const bool is_out_of_range = value < counts.lower_bound || value > counts.upper_bound;
      const double scaled = (value - counts.centre) * counts.weight;
      // A cell that is out of range has its own warning.
      squared_lengths[row] += is_out_of_range || std::isnan(scaled) ? 0 : scaled * scaled;
      if (is_out_of_range && counts.out_of_range_count++ == 0)
        std::tie(counts.first_out_of_range_value, counts.first_out_of_range_row) =
            std::pair(value, row_count_ + row + 1);
      if (std::isnan(value) && !std::isnan(cell) && counts.unknown_category_count++ == 0)
        counts.first_unknown_category =
            marked.fields()[given_column].categories.at(static_cast<size_t>(cell));
    }
    if (!preprocessor_.encoder(index).encodes_missing()) missing_count_ += missing_count;
  }
  for (const auto [row, squared_length] : std::views::enumerate(squared_lengths)) {
    if (squared_length > max_row_length_ * max_row_length_ && novel_count_++ == 0)
      first_novel_row_ = row_count_ + row + 1;
  }
  row_count_ += rows.row_count();
}

Warnings InputValidator::get_warnings() const {
  Warnings warnings;
  add_missing_warning(missing_count_, warnings);
  if (novel_count_ > 0)
    warnings.emplace_back(WarningCode::novel_rows,
                          std::format("found {} far from every case, such as row {}; the "
                                      "model is unreliable on such a novel row",
                                      format_count(novel_count_, "row"), first_novel_row_),
                          "reject");
  for (const auto& [index, counts] : std::views::enumerate(columns_)) {
    const auto name = quote_for_message(preprocessor_.get_column_name(index));
    if (counts.unknown_category_count > 0)
      warnings.emplace_back(WarningCode::unknown_categories,
                            std::format("took {} of the column {} as missing, for a category that "
                                        "training never saw, such as {}",
                                        format_count(counts.unknown_category_count, "cell"), name,
                                        quote_for_message(counts.first_unknown_category)));
    if (counts.out_of_range_count > 0)
      warnings.emplace_back(
          WarningCode::out_of_range_values,
          std::format("the column {} has {} far outside the training range, such as {} in row {}; "
                      "check for another unit or a missing-value marker",
                      name, format_count(counts.out_of_range_count, "number"),
                      preprocessor_.fields()[index].type == ColumnType::datetime
                          ? format_datetime(counts.first_out_of_range_value)
                          : std::format("{}", counts.first_out_of_range_value),
                      counts.first_out_of_range_row),
          "missing");
  }
  return warnings;
}

}  // namespace ccosil
