#include "inference.h"

#include <ccosil/core/error.h>
#include <ccosil/data/datetime.h>

#include <algorithm>
#include <format>
#include <ranges>

#include "io/input/cell_syntax.h"
#include "label_column.h"

namespace ccosil::io {
namespace {

/// All that the rules know about one column.
struct Evidence {
  const SourceMetadata& file;
  const SourceColumn& column;
  const Declaration& declaration;
  const ColumnStatistics& statistics;
  bool has_all_rows;
  /// On request, in an array, or as the only possible feature.
  bool is_kept;

  [[nodiscard]] bool is_mostly_unique() const {
    const size_t distinct = statistics.distinct_count;
    return has_all_rows && ((distinct >= 20 && 2 * distinct > statistics.present_count()) ||
                            (distinct >= 8 && distinct == statistics.present_count()));
  }
  [[nodiscard]] bool is_declared(DeclaredType type) const { return column.type == type; }
  [[nodiscard]] bool is_named_identifier() const {
    return !is_kept && is_identifier_name(column.name) && statistics.fraction_count == 0;
  }
  [[nodiscard]] bool holds_codes() const {
    return is_declared(DeclaredType::none) && statistics.leading_zero_count > 0 &&
           statistics.fraction_count == 0;
  }
  [[nodiscard]] bool holds_dates() const {
    return is_declared(DeclaredType::none) && statistics.date_count > 0 &&
           10 * statistics.date_count >= 9 * statistics.present_count();
  }
  [[nodiscard]] bool is_mostly_numeric() const {
    const auto& s = statistics;
    // A few values with a unit, such as "36 months" and "60 months", serve well as categories.
    if (s.distinct_count > 10 && 10 * (s.number_count + s.unit_count) >= 9 * s.present_count())
      return true;
    const bool is_measured = s.fraction_count > 0 || s.distinct_count - s.distinct_word_count > 10;
    return 10 * s.word_count <= s.number_count ||
           (s.word_count <= 2 && s.number_count > s.word_count) ||
           (is_measured && s.distinct_word_count <= 3) ||
           (is_mostly_unique() ? 4 : 1) * s.fraction_count > s.word_count;
  }
  [[nodiscard]] bool holds_text() const {
    return is_declared(DeclaredType::text) || holds_codes() ||
           (is_declared(DeclaredType::none) && !is_mostly_numeric());
  }
};

enum class Outcome : std::uint8_t {
  numeric,
  categorical,
  datetime,
  vector,
  group,
  exclude,
  exclude_serial,
  reject
};

struct Rule {
  bool (*applies)(const Evidence&);
  Outcome outcome;
  /// For a warning or an error: why, and the option that overrides the rule.
  std::string_view reason{};
  std::string_view option{};
};

/// Past this many rows per value, an identifier is not used as a group.
constexpr size_t kMaxMeanGroupSize = 256;

/// The first rule that applies decides.
constexpr auto kRules = std::to_array<Rule>({
    {[](const Evidence& e) { return e.declaration.type == ColumnType::numeric; }, Outcome::numeric},
    {[](const Evidence& e) { return e.declaration.type == ColumnType::categorical; },
     Outcome::categorical},
    {[](const Evidence& e) { return e.declaration.type == ColumnType::datetime; },
     Outcome::datetime},
    {[](const Evidence& e) { return e.is_declared(DeclaredType::unsupported); }, Outcome::exclude,
     "its type is not a number, text, a datetime or a vector"},
    {[](const Evidence& e) {
       return e.column.is_index && e.declaration.role != ColumnRole::feature;
     },
     Outcome::exclude, "it is a pandas index", "include"},
    {[](const Evidence& e) { return e.has_all_rows && e.statistics.present_count() == 0; },
     Outcome::exclude, "it is empty"},
    {[](const Evidence& e) { return e.is_declared(DeclaredType::vector); }, Outcome::vector},
    {[](const Evidence& e) { return e.is_declared(DeclaredType::datetime) || e.holds_dates(); },
     Outcome::datetime},
    {[](const Evidence& e) {
       return e.is_named_identifier() &&
              (!e.has_all_rows || 2 * e.statistics.distinct_count > e.statistics.present_count());
     },
     Outcome::exclude, "it identifies rows", "include"},
    {[](const Evidence& e) {
       return e.is_named_identifier() && e.statistics.distinct_count >= 10 &&
              e.statistics.present_count() <= kMaxMeanGroupSize * e.statistics.distinct_count;
     },
     Outcome::group, "it identifies groups of rows", "categorical"},
    {[](const Evidence& e) { return e.is_named_identifier() && e.statistics.distinct_count >= 10; },
     Outcome::exclude, "it identifies groups of rows", "categorical"},
    {[](const Evidence& e) { return e.is_declared(DeclaredType::enumeration); },
     Outcome::categorical},
    {[](const Evidence& e) { return e.holds_text() && e.is_mostly_unique(); }, Outcome::exclude,
     "it is text that is mostly unique", "categorical"},
    {[](const Evidence& e) { return e.holds_text(); }, Outcome::categorical},
    {[](const Evidence& e) { return e.statistics.is_serial && !e.is_kept; },
     Outcome::exclude_serial, "it numbers the rows", "include"},
    {[](const Evidence& e) {
       const auto& s = e.statistics;
       return e.has_all_rows && !e.is_kept && !e.file.has_header && e.column.number == 1 &&
              s.fraction_count + s.word_count == 0 && s.present_count() >= 20 &&
              10 * s.distinct_count >= 9 * s.present_count();
     },
     Outcome::reject,
     "holds integers that are nearly all different, and may identify rows; set `ignore = 1` or "
     "`include = 1`"},
    {[](const Evidence&) { return true; }, Outcome::numeric},
});

Field make_field(const Evidence& evidence, Outcome outcome) {
  Field field{evidence.column.name};
  if (outcome == Outcome::categorical) field.type = ColumnType::categorical;
  if (outcome == Outcome::vector) field.type = ColumnType::vector;
  if (outcome == Outcome::datetime) {
    field.type = ColumnType::datetime;
    field.date_format = evidence.declaration.date_format.empty() ? evidence.column.date_format
                                                                 : evidence.declaration.date_format;
    if (field.date_format.empty())
      field.date_format = infer_date_format(field.name, evidence.statistics);
  }
  field.is_provisional = !evidence.has_all_rows && !evidence.declaration.type &&
                         evidence.is_declared(DeclaredType::none) && outcome != Outcome::datetime;
  return field;
}

void apply_rule(const Evidence& evidence, InferredSchema& result) {
  const Rule& rule =
      *std::ranges::find_if(kRules, [&](const Rule& other) { return other.applies(evidence); });
  const std::string name = quote_for_message(evidence.column.name);
  Schema& schema = result.schema;
  require(rule.outcome != Outcome::reject, "{} {}", evidence.column.name, rule.reason);
  if (rule.outcome == Outcome::group && schema.group.empty()) {
    schema.group = evidence.column.name;
    result.warnings.emplace_back(
        WarningCode::grouped_rows,
        std::format("took the column {} as the group, not as a feature: {}", name, rule.reason),
        std::string(rule.option));
  } else if (!rule.reason.empty()) {
    if (rule.outcome == Outcome::exclude_serial)
      result.serial_columns.push_back(evidence.column.name);
    result.warnings.emplace_back(WarningCode::excluded_column,
                                 std::format("left out the column {}: {}", name, rule.reason),
                                 std::string(rule.option));
  } else {
    if (schema.features.empty()) schema.first_feature_is_serial = evidence.statistics.is_serial;
    schema.features.push_back(make_field(evidence, rule.outcome));
  }
}

}  // namespace

InferredSchema infer_schema(const SourceMetadata& metadata,
                            const std::vector<ColumnStatistics>& statistics,
                            const ReadOptions& options, InferenceScope scope) {
  auto declarations = resolve_declarations(metadata, options);
  const auto label =
      find_label_column(metadata, statistics, declarations,
                        options.task.value_or(Task::classification), options.label_presence);
  if (label) declarations[*label].role = ColumnRole::label;
  // The spellings of an enumeration are declared, and so are those of typed text.
  const DeclaredType label_type = label ? metadata.columns[*label].type : DeclaredType::none;
  const auto default_policy =
      label_type == DeclaredType::enumeration ? SimilarLabels::keep : SimilarLabels::reject;
  InferredSchema result{
      {.features = {},
       .source_columns = metadata.get_names(),
       .label = label ? metadata.columns[*label].name : "",
       .missing_markers = resolve_scoped_values(metadata, options.missing, "missing"),
       .similar_labels = options.similar_labels.value_or(default_policy)}};
  const auto is_candidate = [](const Declaration& declaration) {
    return declaration.role == ColumnRole::undecided || declaration.role == ColumnRole::feature;
  };
  for (const auto& [column, declaration] : std::views::zip(metadata.columns, declarations)) {
    if (declaration.role == ColumnRole::group) result.schema.group = column.name;
    if (declaration.role == ColumnRole::id) result.schema.id = column.name;
  }
  const bool keeps_all =
      metadata.is_array || std::ranges::count_if(declarations, is_candidate) == 1;
  for (const auto& [column, declaration, column_statistics] :
       std::views::zip(metadata.columns, declarations, statistics)) {
    if (is_candidate(declaration))
      apply_rule(
          {metadata, column, declaration, column_statistics, scope == InferenceScope::all_rows,
           keeps_all || declaration.role == ColumnRole::feature},
          result);
  }
  require(!result.schema.features.empty(), "no column is left as a feature");
  return result;
}

std::string infer_date_format(const std::string& name, const ColumnStatistics& statistics) {
  if (statistics.day_first_count != statistics.month_first_count)
    return std::string(statistics.day_first_count > statistics.month_first_count ? kDayFirst
                                                                                 : kMonthFirst);
  require(statistics.ambiguous_date_count == 0,
          "the dates of the column {}, such as {}, could have the day or the month first; set "
          "`date_format` to day-first or month-first",
          quote_for_message(name), quote_for_message(statistics.first_word));
  return {};
}

std::string format_not_a_number(const std::string& column, std::string_view word) {
  const bool is_formatted = parse_formatted_number(word, '.') || parse_formatted_number(word, ',');
  return std::format("{} in the column {} is not a number; {}", quote_for_message(word),
                     quote_for_message(column),
                     has_unit(word) || is_formatted
                         ? "save the numbers without units and in one format, or check `decimal`"
                         : "correct it, or name it in `missing`");
}

}  // namespace ccosil::io
