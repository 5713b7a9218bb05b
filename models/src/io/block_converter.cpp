#include "block_converter.h"

#include <ccosil/data/datetime.h>

#include <algorithm>
#include <format>

#include "io/columns/identifier_detection.h"
#include "io/columns/inference.h"
#include "io/columns/label_column.h"
#include "io/input/cell_syntax.h"
#include "io/input/parallel.h"
#include "value_grid.h"

namespace ccosil::io {
namespace {

ColumnBuilder read_text_column(const Block& block, size_t column, CellRules rules,
                               std::vector<double>& numbers) {
  rules.mode = StorageMode::text;
  ColumnBuilder cells(std::move(rules));
  numbers.resize(block.lines.size());
  cells.add_cells(block, column, numbers.data());
  return cells;
}

bool has_declared_text(const SourceColumn& column) {
  return column.type == DeclaredType::text || column.type == DeclaredType::enumeration;
}

}  // namespace

BlockConverter::BlockConverter(Source& source, Schema schema, const Model* model,
                               const ReadOptions& options, LabelUse label_use)
    : metadata_(source.metadata()),
      schema_(std::move(schema)),
      class_names_(model != nullptr ? model->class_names() : std::vector<std::string>()),
      label_use_(label_use),
      mapping_(map_columns(metadata_, options, schema_)),
      label_matcher_(schema_.similar_labels, class_names_),
      sums_(mapping_.features.size()) {
  if (model != nullptr) preprocessor_ = model->preprocessor();
  std::vector uses(metadata_.columns.size(), ColumnUse::skip);
  for (const auto& [field, index] : std::views::zip(schema_.features, mapping_.features)) {
    const SourceColumn& column = metadata_.columns[index];
    const bool is_typed_datetime = column.type == DeclaredType::datetime;
    require(
        column.type != DeclaredType::unsupported &&
            (!is_typed_datetime || field.type == ColumnType::datetime || field.is_categorical()),
        "the type of the column {} is not {}, as it was in training",
        quote_for_message(column.name), name_of(field.type));
    uses[index] = field.is_categorical() && is_typed_datetime ? ColumnUse::text : ColumnUse::native;
    const auto declared = select_column_values(options.date_format, field.name);
    const auto format =
        std::ranges::find_last_if(declared, [](const auto& text) { return !text.contains('='); });
    date_formats_.emplace_back(!format.empty()              ? format.front()
                               : column.date_format.empty() ? field.date_format
                                                            : column.date_format,
                               !format.empty());
  }
  if (mapping_.label && (label_use != LabelUse::ignore || mapping_.is_by_position))
    uses[*mapping_.label] = metadata_.columns[*mapping_.label].type == DeclaredType::numeric
                                ? ColumnUse::native
                                : ColumnUse::text;
  if (mapping_.id) uses[*mapping_.id] = ColumnUse::text;
  for (size_t i = 0; i < uses.size(); ++i) source.set_column_use(i, uses[i]);
}

void BlockConverter::resolve_date_format(size_t feature, const ColumnBuilder& cells) {
  auto& [format, is_resolved] = date_formats_[feature];
  const ColumnStatistics statistics = cells.compute_statistics();
  if (is_resolved || statistics.present_count() == 0) return;
  is_resolved = true;
  if (std::ranges::any_of(cells.entries(),
                          [&](const CellEntry& entry) {
                            return entry.is_present() && !parse_datetime(entry.text, format);
                          }) &&
      statistics.date_count > 0)
    format = infer_date_format(schema_.features[feature].name, statistics);
}

void BlockConverter::check_percentages(size_t feature, std::span<const double> values) const {
  constexpr double kMaxDeviations = 10;
  if (!preprocessor_ || !preprocessor_->encoder(feature).is_identity()) return;
  const auto index = std::ranges::lower_bound(preprocessor_->feature_columns(), feature) -
                     preprocessor_->feature_columns().begin();
  const auto centre = preprocessor_->centre()[index].item<double>();
  const auto weight = preprocessor_->weight()[index].item<double>();
  const auto count_plausible = [&](double scale) {
    return std::ranges::count_if(values, [&](double value) {
      return std::abs(((value * scale) - centre) * weight) <= kMaxDeviations;
    });
  };
  require(count_plausible(0.01) <= 2 * count_plausible(1),
          "the column {} holds percentages, but held fractions in training; save it without the % "
          "format",
          quote_for_message(schema_.features[feature].name));
}

std::map<size_t, std::string> BlockConverter::convert_feature(const Block& block, size_t feature,
                                                              Field& field,
                                                              std::span<double> values) {
  const size_t index = mapping_.features[feature];
  const SourceColumn& column = metadata_.columns[index];
  const auto* const texts = std::get_if<Block::Texts>(&block.columns[index]);
  const bool needs_text =
      field.is_categorical() || (field.type == ColumnType::datetime &&
                                 (texts != nullptr || column.type != DeclaredType::datetime));
  ColumnBuilder cells({needs_text ? StorageMode::text : StorageMode::numbers,
                       select_column_values(schema_.missing_markers, field.name),
                       !field.is_categorical() || !has_declared_text(column),
                       schema_.features[feature].categories});
  std::map<size_t, std::string> errors;
  for (const size_t row : cells.add_cells(block, index, values.data()))
    errors[row] =
        format_not_a_number(field.name, texts != nullptr ? (*texts)[row] : "inf") +
        (field.is_provisional ? ", or start the stream with the column in `categorical`" : "");
  sums_[feature].add(values);
  if (cells.symbol() == "%") check_percentages(feature, values);
  for (size_t row = 0; field.is_provisional && texts != nullptr && row < texts->size(); ++row) {
    // A word gives NaN, which compares false.
    const bool is_refuted = field.is_categorical()
                                ? std::abs(values[row] - std::trunc(values[row])) > 0
                                : has_leading_zero((*texts)[row]);
    if (is_refuted)
      errors[row] = std::format(
          "{} in the column {} looks like a {}, unlike its first cell; correct that, or start the "
          "stream with the column in `categorical` or `numeric`",
          quote_for_message((*texts)[row]), quote_for_message(field.name),
          field.is_categorical() ? "measurement" : "code");
  }
  Field as_read{field.name, field.type};
  if (needs_text && !field.is_categorical()) resolve_date_format(feature, cells);
  as_read.date_format = date_formats_[feature].first;
  for (auto& error : convert_text_cells(cells, as_read, values))
    errors[error.row] = std::move(error.message);
  field.categories = std::move(as_read.categories);
  return errors;
}

void BlockConverter::convert_labels(Block& block, RowBlock& rows) {
  rows.labels.resize(block.lines.size());
  if (!mapping_.label) return;
  const auto markers = select_column_values(schema_.missing_markers, schema_.label);
  std::vector<std::string> own_markers;
  std::ranges::copy_if(markers, std::back_inserter(own_markers), [&](const auto& marker) {
    return std::ranges::count(markers, marker) >
           std::ranges::count(schema_.missing_markers, marker);
  });
  const ColumnBuilder cells = read_text_column(
      block, *mapping_.label,
      {.missing_markers = markers,
       .has_built_in_markers = !has_declared_text(metadata_.columns[*mapping_.label]),
       .known_values = class_names_},
      rows.targets);
  std::vector<std::expected<std::string, std::string>> results;
  for (const CellEntry& entry : cells.entries()) {
    // A model's classes show what is a class, so only a user's marker can be ambiguous.
    const auto ambiguity_error = find_ambiguous_label_error(schema_.label, entry, own_markers,
                                                            preprocessor_ || has_numeric_classes_);
    if (label_use_ == LabelUse::targets && entry.kind == CellKind::word) {
      results.emplace_back(std::unexpect, format_not_a_number(schema_.label, entry.text));
    } else if (label_use_ == LabelUse::targets) {
      results.emplace_back(entry.is_present() ? entry.text : "");
    } else if (ambiguity_error &&
               (!preprocessor_ || std::ranges::contains(class_names_, entry.text))) {
      results.emplace_back(std::unexpect, *ambiguity_error);
    } else {
      has_numeric_classes_ = has_numeric_classes_ || entry.kind == CellKind::number;
      results.push_back(label_matcher_.match(entry.is_present() ? entry.text : ""));
    }
  }
  for (const auto& [row, code] : std::views::enumerate(cells.codes())) {
    if (results[code]) rows.labels[row] = *results[code];
    if (!results[code]) block.row_errors.try_emplace(row, results[code].error());
  }
}

void BlockConverter::check_positions(const Block& block,
                                     std::span<const double> first_feature) const {
  // With an index in front, the features alone are as many as the training file's columns.
  require(!mapping_.may_be_shifted || !is_serial(first_feature),
          "column 1 numbers the rows, and by its position would be {}; remove it, or add a header",
          quote_for_message(schema_.features.front().name));
  if (!mapping_.label || class_names_.empty() || metadata_.has_attached_label) return;
  LabelMatcher matcher(SimilarLabels::merge, class_names_);
  const auto count_classes = [&](size_t column) {
    std::vector<double> numbers;
    const auto texts = read_text_column(block, column, {}, numbers).get_texts();
    return std::ranges::count_if(texts, [&](const auto& text) {
      return std::ranges::contains(class_names_, matcher.match(text).value_or(""));
    });
  };
  std::vector<double> numbers;
  const auto label_count = static_cast<int64_t>(
      read_text_column(block, *mapping_.label, {}, numbers).compute_statistics().present_count());
  if (2 * count_classes(*mapping_.label) >= label_count) return;
  for (const size_t column : {mapping_.features.front(), mapping_.features.back()})
    require(count_classes(column) < std::ssize(block.lines),
            "column {} holds the classes, but the training file had them in column {}; add a "
            "header, or reorder the columns",
            metadata_.columns[column].number, metadata_.columns[*mapping_.label].number);
}

RowBlock BlockConverter::convert(Block& block) {
  const size_t row_count = block.lines.size();
  const size_t feature_count = mapping_.features.size();
  ValueGrid grid(feature_count);
  grid.add_rows(row_count, row_count);
  Schema block_schema = schema_;
  std::vector<std::map<size_t, std::string>> errors(feature_count);
  run_in_parallel(feature_count, feature_count * row_count, [&](size_t i) {
    errors[i] = convert_feature(block, i, block_schema.features[i], grid.get_column(i));
    block_schema.features[i].salt.clear();
  });
  if (std::exchange(is_first_block_, false) && mapping_.is_by_position)
    check_positions(block, grid.get_column(0));
  if (std::ranges::any_of(sums_, &RunningSum::ends_in_sum) && has_total_caption(block))
    block.row_errors.try_emplace(row_count - 1, kTotalsError);
  for (auto& column_errors : errors) block.row_errors.merge(column_errors);
  RowBlock rows{grid.take_table(std::move(block_schema), std::views::iota(0UZ, feature_count) |
                                                             std::ranges::to<std::vector>())};
  if (label_use_ != LabelUse::ignore) convert_labels(block, rows);
  std::vector<double> numbers;
  if (mapping_.id)
    rows.ids =
        read_text_column(block, *mapping_.id, {.has_built_in_markers = false}, numbers).get_texts();
  return rows;
}

}  // namespace ccosil::io
