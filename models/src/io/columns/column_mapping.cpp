#include "column_mapping.h"

#include <ccosil/core/error.h>
#include <ccosil/data/column_names.h>

#include <algorithm>
#include <format>

#include "io/input/cell_syntax.h"

namespace ccosil::io {
namespace {

using Names = std::vector<std::string>;

/// The names of `width` columns by their position, of which the last `optional_count` may be
/// absent.
Names assign_names_by_position(const Schema& schema, size_t width, size_t optional_count) {
  auto unlabelled = schema.source_columns;
  std::erase(unlabelled, schema.label);
  const Names features = schema.get_feature_names();
  std::optional<Names> chosen;
  for (const auto& names : {schema.source_columns, unlabelled, features}) {
    if (names.size() > width || names.size() + optional_count < width) continue;
    require(!chosen || chosen->size() == names.size() ||
                find_model_columns(*chosen, features) == find_model_columns(names, features),
            "its lines end in a separator, so they could have {} or {} columns; add a header",
            chosen ? chosen->size() : 0, names.size());
    if (!chosen) chosen = names;
  }
  if (!chosen)
    fail("it has {} columns that cannot be matched by name, and the model takes {} features{}",
         width - optional_count, features.size(),
         schema.source_columns.size() > features.size()
             ? std::format(" out of {} columns", schema.source_columns.size())
             : "");
  return *chosen;
}

bool has_real_names(const Schema& schema) {
  for (const auto& name : schema.source_columns) {
    const bool is_default =
        name.starts_with("column ") && parse_index(strip_component_index(name).substr(7));
    if (!is_default && name != schema.label) return true;
  }
  return false;
}

/// A model made from a tensor knows no label, but the options or a header may say which column it
/// is.
void adopt_label(const SourceMetadata& metadata, const Names& names,
                 const std::optional<std::string>& given, Schema& schema) {
  if (!schema.label.empty() || names.size() != schema.source_columns.size() + 1) return;
  const auto index = given ? static_cast<int64_t>(resolve_column(metadata, *given, "label").front())
                           : std::ranges::find_if(names, is_label_name) - names.begin();
  if (index >= std::ssize(names)) return;
  // The model's features have the same names as the columns of a file without a header.
  schema.label = metadata.has_header ? names[static_cast<size_t>(index)] : "label";
  schema.source_columns.insert(schema.source_columns.begin() + index, schema.label);
}

}  // namespace

ColumnMapping map_columns(const SourceMetadata& metadata, const ReadOptions& options,
                          Schema& schema) {
  auto names = metadata.get_names();
  if (metadata.has_attached_label) names.pop_back();
  const size_t width = names.size();
  const bool is_by_position = !metadata.has_header || !has_real_names(schema);
  if (is_by_position) {
    adopt_label(metadata, names, options.label, schema);
    names = assign_names_by_position(schema, width, metadata.optional_column_count);
  }
  SourceMetadata named = metadata;
  for (size_t i = 0; i < names.size() && !metadata.has_header; ++i)
    named.columns[i].name = names[i];
  const auto resolve_name = [&](const std::string& given, std::string_view option) {
    const size_t index = resolve_column(named, given, option).front();
    require(index < names.size(), "`{}` {} is not a column of the model", option,
            quote_for_message(given));
    return names[index];
  };
  if (options.label) schema.label = resolve_name(*options.label, "label");
  if (options.id) schema.id = resolve_name(*options.id, "id");
  ColumnMapping mapping{find_model_columns(names, schema.get_feature_names()),
                        metadata.has_attached_label ? width : find_column(names, schema.label),
                        find_column(names, schema.id), is_by_position};
  mapping.may_be_shifted =
      !metadata.has_header && !metadata.is_array && mapping.features.front() == 0 &&
      names.size() > mapping.features.size() && !schema.first_feature_is_serial;
  return mapping;
}

}  // namespace ccosil::io
