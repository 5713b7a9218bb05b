#pragma once

#include <ccosil/core/names.h>

#include <string>
#include <vector>

namespace ccosil {

/// The kind of a `Warning`. Codes are stable, and messages are not.
enum class WarningCode {
  skipped_lines,
  skipped_rows,
  excluded_column,
  grouped_rows,
  indicator_column,
  ignored_values,
  missing_values,
  unknown_categories,
  similar_categories,
  out_of_range_values,
  masked_outliers,
  duplicate_rows,
  merged_labels,
  similar_labels,
  numeric_classes,
  unknown_classes,
  forgotten_classes,
  constant_columns,
  novel_rows,
};

constexpr Names<WarningCode, 19> names(WarningCode /*tag*/) {
  using enum WarningCode;
  return {{{"skipped_lines", skipped_lines},
           {"skipped_rows", skipped_rows},
           {"excluded_column", excluded_column},
           {"grouped_rows", grouped_rows},
           {"indicator_column", indicator_column},
           {"ignored_values", ignored_values},
           {"missing_values", missing_values},
           {"unknown_categories", unknown_categories},
           {"similar_categories", similar_categories},
           {"out_of_range_values", out_of_range_values},
           {"masked_outliers", masked_outliers},
           {"duplicate_rows", duplicate_rows},
           {"merged_labels", merged_labels},
           {"similar_labels", similar_labels},
           {"numeric_classes", numeric_classes},
           {"unknown_classes", unknown_classes},
           {"forgotten_classes", forgotten_classes},
           {"constant_columns", constant_columns},
           {"novel_rows", novel_rows}}};
}

/// A decision that the library made about the input. The library returns warnings and never prints.
struct Warning {
  WarningCode code;
  std::string message;
  /// The name of the option that changes the decision, or empty.
  std::string option{};

  bool operator==(const Warning&) const = default;
};

using Warnings = std::vector<Warning>;

}  // namespace ccosil
