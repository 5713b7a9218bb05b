#include "declarations.h"

#include <ccosil/core/error.h>
#include <ccosil/data/column_names.h>
#include <ccosil/data/datetime.h>
#include <ccosil/data/text.h>

#include <algorithm>
#include <ranges>

namespace ccosil::io {
namespace {

bool needs_exact_text(const Declaration& declaration) {
  return declaration.type == ColumnType::categorical || declaration.role == ColumnRole::group ||
         declaration.role == ColumnRole::id;
}

void declare_date_formats(const SourceMetadata& metadata, const ReadOptions& options,
                          std::vector<Declaration>& declarations) {
  for (const auto& text : options.date_format) {
    const auto [column, format] = ScopedValue::parse(text);
    require(format == kDayFirst || format == kMonthFirst || format.contains('%'),
            "`date_format` must be day-first, month-first or a pattern such as %d.%m.%Y, got {}",
            quote_for_message(format));
    if (!column) {
      for (Declaration& declaration : declarations) {
        if (declaration.date_format.empty()) declaration.date_format = format;
      }
      continue;
    }
    Declaration& declaration =
        declarations[resolve_column(metadata, *column, "date_format").front()];
    std::tie(declaration.type, declaration.date_format) = std::pair(ColumnType::datetime, format);
  }
}

}  // namespace

std::vector<size_t> resolve_column(const SourceMetadata& metadata, const std::string& given,
                                   std::string_view option) {
  const auto names = metadata.get_names();
  const std::string name = normalize_nfc(given);
  if (const auto found = find_column(names, name)) return {*found};
  std::vector<size_t> indices;
  for (const auto& [index, column] : std::views::enumerate(metadata.columns)) {
    if (parse_index(given) == column.number ||
        lower_case(strip_component_index(column.name)) == lower_case(name))
      indices.push_back(static_cast<size_t>(index));
  }
  require(!indices.empty(), "`{}` {} is not a column; give a number from 1 to {}, or one of {}",
          option, quote_for_message(given), metadata.columns.back().number,
          format_name_list(names, 12));
  return indices;
}

std::vector<std::string> resolve_scoped_values(const SourceMetadata& metadata,
                                               const std::vector<std::string>& scoped_values,
                                               std::string_view option) {
  std::vector<std::string> resolved;
  for (const auto& text : scoped_values) {
    const auto [column, value] = ScopedValue::parse(text);
    if (!column) {
      resolved.push_back(text);
      continue;
    }
    const auto indices = resolve_column(metadata, *column, option);
    const std::string& name = metadata.columns[indices.front()].name;
    resolved.push_back(std::string(indices.size() > 1 ? strip_component_index(name) : name) + '=' +
                       value);
  }
  return resolved;
}

std::vector<Declaration> resolve_declarations(const SourceMetadata& metadata,
                                              const ReadOptions& options) {
  std::vector<Declaration> declarations(metadata.columns.size());
  const auto declare = [&](const auto& columns, std::string_view option, auto member, auto value) {
    for (const std::string& given : columns) {
      const auto indices = resolve_column(metadata, given, option);
      require(indices.size() == 1 || option == "ignore" || option == "include",
              "`{}` cannot name the vector column {}", option, quote_for_message(given));
      for (const size_t index : indices) {
        auto& declared = declarations[index].*member;
        require(declared == Declaration().*member || declared == value,
                "the column {} is given to `{}` and also to a conflicting option",
                quote_for_message(metadata.columns[index].name), option);
        declared = value;
      }
    }
  };
  const auto as_list = [](const std::optional<std::string>& column) {
    return column ? std::vector{*column} : std::vector<std::string>();
  };
  declare(options.ignore, "ignore", &Declaration::role, ColumnRole::ignored);
  declare(options.include, "include", &Declaration::role, ColumnRole::feature);
  declare(as_list(options.group), "group", &Declaration::role, ColumnRole::group);
  declare(as_list(options.weight), "weight", &Declaration::role, ColumnRole::weight);
  declare(as_list(options.id), "id", &Declaration::role, ColumnRole::id);
  declare(as_list(options.label), "label", &Declaration::role, ColumnRole::label);
  declare(options.numeric, "numeric", &Declaration::type, ColumnType::numeric);
  declare(options.categorical, "categorical", &Declaration::type, ColumnType::categorical);
  declare(options.datetime, "datetime", &Declaration::type, ColumnType::datetime);
  if (metadata.has_attached_label) declarations.back().role = ColumnRole::label;
  declare_date_formats(metadata, options, declarations);
  for (const auto& text : resolve_scoped_values(metadata, options.missing, "missing")) {
    for (auto [column, declaration] : std::views::zip(metadata.columns, declarations)) {
      const std::string marker = select_column_values({text}, column.name).front();
      if (marker != text) declaration.own_missing_markers.push_back(marker);
      // An ID is kept exactly.
      if (declaration.role != ColumnRole::id) declaration.missing_markers.push_back(marker);
    }
  }
  return declarations;
}

CellRules make_cell_rules(const SourceColumn& column, const Declaration& declaration) {
  const bool is_text =
      column.type == DeclaredType::text || column.type == DeclaredType::enumeration;
  StorageMode mode = StorageMode::either;
  if (declaration.type == ColumnType::numeric || column.type == DeclaredType::vector)
    mode = StorageMode::numbers;
  if (needs_exact_text(declaration) ||
      (!declaration.type && column.type == DeclaredType::enumeration) ||
      (declaration.type == ColumnType::datetime && column.type != DeclaredType::datetime) ||
      !column.date_format.empty())
    mode = StorageMode::text;
  const bool keeps_words = declaration.type ? declaration.type == ColumnType::categorical
                                            : is_text || declaration.role == ColumnRole::id;
  return {mode, declaration.missing_markers, !keeps_words};
}

ColumnUse get_column_use(const SourceColumn& column, const Declaration& declaration) {
  if (needs_exact_text(declaration) ||
      (declaration.role == ColumnRole::label && column.type != DeclaredType::numeric))
    return ColumnUse::text;
  return declaration.role == ColumnRole::ignored || column.type == DeclaredType::unsupported
             ? ColumnUse::skip
             : ColumnUse::native;
}

SourceOptions make_source_options(const ReadOptions& options) {
  SourceOptions result{options.format};
  if (options.label) result.expected_names = {*options.label};
  result.scalar_columns = options.ignore;
  result.scalar_columns.append_range(options.categorical);
  for (const auto& column : {options.label, options.group, options.weight, options.id}) {
    if (column) result.scalar_columns.push_back(*column);
  }
  return result;
}

}  // namespace ccosil::io
