#include "input.h"

#include <ccosil/analysis/input_validation.h>
#include <ccosil/data/text.h>

#include "cli/output/console.h"

namespace ccosil::cli {

void log_schema(const Schema& schema, const std::string& prefix) {
  log_message(
      std::format("{}{}{} features", prefix,
                  schema.label.empty() ? "" : "label " + quote_for_message(schema.label) + ", ",
                  schema.features.size()));
}

void log_dataset_summary(const io::Dataset& data, const std::string& prefix) {
  log_warnings(data.warnings, prefix);
  log_schema(data.table.schema(), std::format("{}{} rows, ", prefix, data.table.row_count()));
}

io::Dataset read_training_files(const std::vector<std::string>& paths,
                                const io::ReadOptions& options) {
  auto data = io::read_tables(paths, options);
  log_dataset_summary(data);
  return data;
}

io::Dataset read_test_file(const std::string& path, const Model& model,
                           const io::ReadOptions& options) {
  auto data = io::read_test_data(path, model, options);
  log_warnings(data.warnings);
  log_message("testing on " + format_count(data.table.row_count(), "row"));
  return data;
}

void for_each_block(io::TableReader& reader, const Model& model,
                    const std::function<void(const io::RowBlock&)>& visit) {
  log_warnings(reader.take_warnings());
  log_schema(reader.schema());
  InputValidator validator(model);
  while (const auto block = reader.read_block()) {
    block->check_rows();
    validator.add(block->table);
    visit(*block);
  }
  log_warnings(reader.take_warnings());
  log_warnings(validator.get_warnings());
}

}  // namespace ccosil::cli
