#pragma once

#include <ccosil/io.h>

#include <functional>

// Reads input files through the library, and logs how they were read.
namespace ccosil::cli {

/// Logs the label and the number of features, after `prefix`.
void log_schema(const Schema& schema, const std::string& prefix = "");

/// Logs the warnings, the number of rows and the schema. Each line starts with `prefix`.
void log_dataset_summary(const io::Dataset& data, const std::string& prefix = "");

io::Dataset read_training_files(const std::vector<std::string>& paths,
                                const io::ReadOptions& options);

io::Dataset read_test_file(const std::string& path, const Model& model,
                           const io::ReadOptions& options);

/// Calls `visit` on each block of `reader`, and then logs what `Model::validate` finds in them.
void for_each_block(io::TableReader& reader, const Model& model,
                    const std::function<void(const io::RowBlock&)>& visit);

}  // namespace ccosil::cli
