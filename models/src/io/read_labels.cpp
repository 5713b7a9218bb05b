#include "read_labels.h"

#include <ccosil/core/error.h>
#include <ccosil/data/text.h>

#include "io/columns/inference.h"
#include "io/columns/label_column.h"

namespace ccosil::io {
namespace {

Labels read_targets(const LabelColumn& column, const ColumnStatistics& statistics) {
  const std::string& name = column.source.name;
  require(statistics.number_count > 0, "the label {} holds no numbers; check `label` and `task`",
          quote_for_message(name));
  if (statistics.word_count > 0)
    fail("{} {}: {}", column.position_name, statistics.first_word_line,
         format_not_a_number(name, statistics.first_word));
  const auto numbers =
      torch::from_blob(column.numbers.data(), {std::ssize(column.numbers)}, torch::kDouble);
  const auto labelled = (~numbers.isnan()).nonzero().squeeze(1);
  return Labels::numbers(numbers.take(labelled), name).with_case_ids(labelled);
}

/// Throws if the values look like a quantity, although no option or type says that they are
/// classes.
void check_plausible_classes(const LabelColumn& column, const ColumnStatistics& statistics) {
  const auto single_count =
      static_cast<size_t>(std::ranges::count_if(column.cells.entries(), [](const CellEntry& entry) {
        return entry.is_present() && entry.count == 1;
      }));
  const bool has_fractions = statistics.fraction_count > statistics.word_count;
  require(!has_fractions &&
              (statistics.distinct_count < 10 || 2 * single_count <= statistics.distinct_count),
          "the label {} {}, so it may hold no classes; check `label`, or set `task = regression` "
          "or `task = classification`",
          quote_for_message(column.source.name),
          has_fractions ? "holds fractions" : "mostly has one row per value");
}

Labels read_classes(const LabelColumn& column, const ColumnStatistics& statistics,
                    SimilarLabels policy) {
  const std::string& name = column.source.name;
  require(column.cells.has_text() && statistics.distinct_count <= kMaxClasses,
          "the label {} has more than the limit of {} classes; check `label`, or set `task = "
          "regression`",
          quote_for_message(name), kMaxClasses);
  const auto& entries = column.cells.entries();
  std::vector<std::string> dictionary;
  for (const CellEntry& entry : entries) {
    if (const auto error = find_ambiguous_label_error(
            name, entry, column.declaration.own_missing_markers, statistics.word_count == 0))
      fail("{} {}: {}", column.position_name, entry.first_line, *error);
    dictionary.push_back(entry.text);
  }
  require(statistics.distinct_count != 1 || statistics.present_count() == column.numbers.size(),
          "the label {} has one class, and rows with no label; if those are a class too, write its "
          "name in them",
          quote_for_message(name));
  const auto indices =
      torch::empty({static_cast<int64_t>(statistics.present_count())}, torch::kLong);
  const auto labelled = torch::empty_like(indices);
  auto* next_index = indices.data_ptr<int64_t>();
  auto* next_row = labelled.data_ptr<int64_t>();
  for (const auto& [row, code] : std::views::enumerate(column.cells.codes())) {
    if (!entries[code].is_present()) continue;
    *next_index++ = code;
    *next_row++ = row;
  }
  return Labels::from_dictionary(dictionary, indices, name, policy).with_case_ids(labelled);
}

}  // namespace

Labels read_labels(const LabelColumn& column, std::optional<Task> task, SimilarLabels policy) {
  const ColumnStatistics statistics = column.cells.compute_statistics();
  if (task == Task::regression) return read_targets(column, statistics);
  const bool is_declared = task || column.declaration.type == ColumnType::categorical ||
                           column.source.type == DeclaredType::enumeration ||
                           column.source.type == DeclaredType::text;
  if (!is_declared) check_plausible_classes(column, statistics);
  return read_classes(column, statistics, policy);
}

}  // namespace ccosil::io
