#pragma once

#include <ccosil/io/table_reader.h>

#include "io/columns/column_mapping.h"
#include "io/columns/totals.h"

namespace ccosil::io {

/// What a `BlockConverter` does with the label column.
enum class LabelUse : std::uint8_t { ignore, classes, targets };

/// Converts the blocks of one source to rows of a known schema.
class BlockConverter {
 public:
  /// `model` is the one that `schema` comes from, or null. It tells `source` which columns it
  /// needs.
  BlockConverter(Source& source, Schema schema, const Model* model, const ReadOptions& options,
                 LabelUse label_use);

  /// Adds the cells that do not fit the schema to the row errors of `block`.
  RowBlock convert(Block& block);

  /// Makes "NA" and the like classes.
  void declare_label_as_text() {
    if (mapping_.label) metadata_.columns[*mapping_.label].type = DeclaredType::text;
  }

  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] bool has_ids() const { return mapping_.id.has_value(); }

 private:
  /// Returns the row errors of one feature.
  std::map<size_t, std::string> convert_feature(const Block& block, size_t feature, Field& field,
                                                std::span<double> values);
  /// Lets the first dates of a file decide the order of the day and the month, if the schema's
  /// fails.
  void resolve_date_format(size_t feature, const ColumnBuilder& cells);
  void check_percentages(size_t feature, std::span<const double> values) const;
  void convert_labels(Block& block, RowBlock& rows);
  /// Throws if a file without a header has its columns in another order than the training file.
  void check_positions(const Block& block, std::span<const double> first_feature) const;

  SourceMetadata metadata_;
  Schema schema_;
  std::optional<Preprocessor> preprocessor_;
  std::vector<std::string> class_names_;
  LabelUse label_use_;
  ColumnMapping mapping_;
  LabelMatcher label_matcher_;
  std::vector<RunningSum> sums_;
  /// For each feature: its date format in this file, and whether a date has been read.
  std::vector<std::pair<std::string, bool>> date_formats_;
  bool is_first_block_ = true;
  bool has_numeric_classes_ = false;
};

}  // namespace ccosil::io
