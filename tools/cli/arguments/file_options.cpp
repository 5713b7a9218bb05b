#include "file_options.h"

namespace ccosil::cli {

void declare_model_path(Command& command, std::string& path) {
  command.add_option("MODEL", path, "A trained model").required().value("FILE");
}

void declare_table_paths(Command& command, std::vector<std::string>& paths) {
  command.add_option("DATA", paths, "One labelled table, or several with the same columns")
      .required()
      .value("FILE");
}

void declare_query_path(Command& command, std::string& path) {
  command.add_option("DATA", path, "A table, with or without the label; - for standard input")
      .required()
      .value("FILE");
}

void declare_query_options(Command& command, io::ReadOptions& options) {
  command.begin_section("Reading");
  auto& format = options.format;
  const Option header = command.add_flag(
      "--header", [&] { format.header = true; }, "The first row names the columns");
  command.add_flag(
             "--no-header", [&] { format.header = false; }, "The first row is data")
      .excludes(header);
  command.add_choice(
      "--decimal", {"point", "comma"},
      [&](const auto& mark) { format.decimal = mark == "comma" ? ',' : '.'; }, "The decimal mark");
  command.add_enum<io::Quote>("--quote", format.quote, "The character that encloses a cell");
  command
      .add_option("--encoding", format.encoding, "Such as windows-1252 or utf-16 (default utf-8)")
      .value("NAME");
  command
      .add_option("--missing", options.missing,
                  "Further markers of a missing cell, for every column or for one")
      .list()
      .value("[COLUMN=]TEXT");
  command
      .add_option("--date-format", options.date_format,
                  "day-first, month-first, or a pattern such as %Y%m%d")
      .repeatable()
      .value("[COLUMN=]FORMAT");
  command.add_option("--id", options.id, "A column that identifies the rows in every output")
      .value("COLUMN");
}

void declare_label_options(Command& command, io::ReadOptions& options) {
  declare_query_options(command, options);
  const Option label = command
                           .add_option("--label", options.label,
                                       "The column to predict, by name or by number from 1")
                           .value("COLUMN");
  command
      .add_option("--labels-file", options.format.label_file,
                  "The labels, as a .npy vector or as text with one on each line")
      .value("FILE")
      .excludes(label);
  const Option merge = command.add_flag(
      "--merge-labels", [&] { options.similar_labels = SimilarLabels::merge; },
      "Merge labels that differ only in case, spaces, underscores or character width");
  command
      .add_flag(
          "--keep-labels", [&] { options.similar_labels = SimilarLabels::keep; },
          "Keep such labels apart")
      .excludes(merge);
}

void declare_schema_options(Command& command, io::ReadOptions& options) {
  declare_label_options(command, options);
  const auto add_columns = [&](const char* name, std::vector<std::string>& columns,
                               const char* help) {
    command.add_option(name, columns, help).list().value("COLUMN");
  };
  add_columns("--ignore", options.ignore, "Columns to exclude");
  add_columns("--include", options.include, "Columns to keep, though they look like identifiers");
  add_columns("--numeric", options.numeric, "Columns to read as numbers");
  add_columns("--categorical", options.categorical, "Columns to read as categories");
  add_columns("--datetime", options.datetime, "Columns to read as dates and times");
  command
      .add_option("--group", options.group,
                  "A column, such as the patient, whose rows belong together")
      .value("COLUMN");
  command.add_option("--weight", options.weight, "A column that says how much each row counts")
      .value("COLUMN");
  command.add_enum<Task>("--task", options.task,
                         "Whether the label is a class (the default) or a number");
}

}  // namespace ccosil::cli
