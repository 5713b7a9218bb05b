#pragma once

#include <ccosil/data/schema.h>

#include <optional>
#include <string>
#include <vector>

namespace ccosil::io {

/// The character that encloses a cell of delimited text.
enum class Quote { double_quote, single_quote, none };

constexpr Names<Quote, 3> names(Quote /*tag*/) {
  return {
      {{"double", Quote::double_quote}, {"single", Quote::single_quote}, {"none", Quote::none}}};
}

/// How a file is written. What is unset is detected, except the encoding.
struct FormatOptions {
  std::optional<bool> header{};
  /// '.' or ','.
  std::optional<char> decimal{};
  std::optional<Quote> quote{};
  /// A name that iconv knows, such as "windows-1252". The default is UTF-8.
  std::optional<std::string> encoding{};
  /// A separate file of labels: a `.npy` vector, or text with one label per line.
  std::optional<std::string> label_file{};
};

/// Whether a table has a label column, if the options name none.
enum class LabelPresence {
  required,  ///< it is inferred
  optional,  ///< only a column with a conventional name, such as `class`, is one
  absent,    ///< every column may be a feature
};

/// How to read a table. A column is given by its name, or by its number from 1. A declared type or
/// role always overrides inference.
struct ReadOptions {
  std::optional<std::string> label{};
  /// The default is classification, if the labels look like classes.
  std::optional<Task> task{};
  /// A column whose rows belong together, as in `Labels::with_groups`.
  std::optional<std::string> group{};
  /// A column of row weights, as in `Labels::with_weights`.
  std::optional<std::string> weight{};
  /// A column of distinct IDs, as in `Labels::with_ids`.
  std::optional<std::string> id{};
  std::vector<std::string> ignore{};
  /// Columns to keep although they look like identifiers.
  std::vector<std::string> include{};
  std::vector<std::string> numeric{};
  std::vector<std::string> categorical{};
  std::vector<std::string> datetime{};
  /// Each is `FORMAT` or `COLUMN=FORMAT`, with a format of `parse_datetime`.
  std::vector<std::string> date_format{};
  /// Further missing markers, as in `Schema::missing_markers`.
  std::vector<std::string> missing{};
  /// The default is `reject`, or what a model was trained with.
  std::optional<SimilarLabels> similar_labels{};
  FormatOptions format{};
  LabelPresence label_presence = LabelPresence::required;
};

/// Thrown by a `TableReader` whose stop descriptor became readable.
struct Interrupted : std::exception {};

}  // namespace ccosil::io
