#include "label_column.h"

#include <ccosil/core/error.h>

#include <algorithm>
#include <format>
#include <ranges>

#include "io/input/cell_syntax.h"

namespace ccosil::io {
namespace {

bool could_be_label(const ColumnStatistics& statistics, Task task) {
  if (task == Task::regression) return statistics.number_count > statistics.word_count;
  const bool has_words = statistics.word_count > 0;
  return statistics.fraction_count == 0 && statistics.date_count == 0 &&
         statistics.distinct_count >= 2 &&
         statistics.distinct_count <=
             std::clamp<size_t>(statistics.present_count() / (has_words ? 2 : 5), 3,
                                has_words ? 10'000 : 50);
}

}  // namespace

std::optional<size_t> find_label_column(const SourceMetadata& metadata,
                                        const std::vector<ColumnStatistics>& statistics,
                                        const std::vector<Declaration>& declarations, Task task,
                                        LabelPresence presence) {
  if (const auto declared = std::ranges::find(declarations, ColumnRole::label, &Declaration::role);
      declared != declarations.end())
    return declared - declarations.begin();
  if (presence == LabelPresence::absent ||
      (presence == LabelPresence::optional && metadata.is_array))
    return std::nullopt;
  require(!metadata.is_array,
          "an array names no label; set `label_file` or `no_label`, or name a column in `label`");
  const auto names = metadata.get_names();
  const auto select_columns = [&](const auto& predicate) {
    return std::views::iota(0UZ, names.size()) | std::views::filter([&](size_t i) {
             return declarations[i].role == ColumnRole::undecided &&
                    !metadata.columns[i].is_index && predicate(i);
           }) |
           std::ranges::to<std::vector>();
  };
  const auto named = select_columns([&](size_t i) { return is_label_name(names[i]); });
  const bool is_coordinate =
      named.size() == 1 && lower_case(names[named[0]]) == "y" &&
      std::ranges::any_of(names, [](const auto& name) { return lower_case(name) == "x"; });
  if (named.size() == 1 && !is_coordinate) return named[0];
  if (presence == LabelPresence::optional && named.size() <= 1) return std::nullopt;
  const auto candidates = select_columns([&](size_t i) {
    const DeclaredType type = metadata.columns[i].type;
    return is_label_name(names[i]) ||
           (named.size() <= 1 && could_be_label(statistics[i], task) &&
            !is_identifier_name(names[i]) && type != DeclaredType::datetime &&
            type != DeclaredType::vector);
  });
  require(!candidates.empty(), "no column looks like a {}; name one in `label`",
          task == Task::regression ? "regression target" : "class label");
  require(candidates.size() == 1 && !is_coordinate, "the label could be {}; name it with `label`",
          format_name_list(candidates | std::views::transform([&](size_t i) { return names[i]; }) |
                               std::ranges::to<std::vector>(),
                           12));
  return candidates[0];
}

std::optional<std::string> find_ambiguous_label_error(const std::string& name,
                                                      const CellEntry& entry,
                                                      const std::vector<std::string>& own_markers,
                                                      bool are_classes_numeric) {
  const auto matches = [&](const std::string& marker) {
    return marker == entry.text ||
           (parse_double(marker) && parse_double(marker) == parse_double(entry.text));
  };
  if (entry.is_present() || std::ranges::any_of(own_markers, matches)) return std::nullopt;
  const bool is_word_marker =
      !are_classes_numeric && (entry.text == "NA" || lower_case(entry.text) == "null");
  if (entry.kind != CellKind::user_marker && !is_word_marker) return std::nullopt;
  const std::string column = escape_controls(name);
  return std::format(
      "the label {} could be a class or a missing value; set `missing = {}={}` if it is missing, "
      "or else {}",
      quote_for_message(entry.text), column, escape_controls(entry.text),
      entry.kind == CellKind::user_marker ? "give the marker for each feature as COLUMN=VALUE"
                                          : "`categorical = " + column + "`");
}

}  // namespace ccosil::io
