#include "schema_state.h"

namespace ccosil {

State save_schema(const Schema& schema) {
  State state{{"schema.source_columns", schema.source_columns},
              {"schema.label", schema.label},
              {"schema.group", schema.group},
              {"schema.id", schema.id},
              {"schema.missing_markers", schema.missing_markers},
              {"schema.similar_labels", std::string(name_of(schema.similar_labels))},
              {"schema.first_feature_is_serial", schema.first_feature_is_serial}};
  std::vector<State> columns;
  for (const Field& field : schema.features) {
    State& column = columns.emplace_back(
        State{{"name", field.name}, {"type", std::string(name_of(field.type))}});
    if (field.is_categorical()) column.set("categories", field.categories);
    if (!field.salt.empty()) column.set("salt", field.salt);
    if (!field.date_format.empty()) column.set("date_format", field.date_format);
    if (field.is_provisional) column.set("is_provisional", true);
  }
  state.set_children("columns", columns);
  return state;
}

Schema load_schema(const State& state) {
  using Strings = std::vector<std::string>;
  Schema schema{{},
                state.get<Strings>("schema.source_columns"),
                state.get<std::string>("schema.label"),
                state.get<std::string>("schema.group"),
                state.get<std::string>("schema.id"),
                state.get<Strings>("schema.missing_markers"),
                state.get_enum<SimilarLabels>("schema.similar_labels"),
                state.get<bool>("schema.first_feature_is_serial")};
  for (const State& column : state.get_children("columns")) {
    const Field& field = schema.features.emplace_back(
        column.get<std::string>("name"), column.get_enum<ColumnType>("type"),
        column.get_or<Strings>("categories"), column.get_or<std::string>("salt"),
        column.get_or<std::string>("date_format"), column.get_or<bool>("is_provisional"));
    require(field.is_categorical() || (field.salt.empty() && field.categories.empty()),
            "the {} column '{}' has categories or a salt", name_of(field.type), field.name);
  }
  require(!schema.features.empty(), "the schema has no feature columns");
  return schema;
}

}  // namespace ccosil
