#pragma once

#include <ccosil/data/labels.h>
#include <ccosil/data/table.h>
#include <ccosil/io/read_options.h>

#include <functional>

struct ArrowArrayStream;

// A path names a file in any supported format, a directory of Parquet or Arrow files, or with "-"
// the standard input. docs/data-files.md has the formats and the rules of inference.
namespace ccosil {
class Model;
}

namespace ccosil::io {

/// The labelled rows of some files.
struct Dataset {
  Table table;
  /// A row's case ID counts through all the files from 0, unlabelled rows included.
  Labels labels;
  /// What the reader decided without being asked.
  Warnings warnings{};
  /// The rows of each file, labelled or not.
  std::vector<int64_t> file_row_counts{};
};

/// Reads training data, and infers its schema.
Dataset read_table(const std::string& path, const ReadOptions& options = {});

/// The same from an Arrow C stream, which it consumes. No column is the label: `labels` has one for
/// each row, or is empty for a table without labels.
Dataset read_table(ArrowArrayStream* stream, const std::optional<Labels>& labels,
                   const ReadOptions& options = {});

/// Applies `ReadOptions::missing` to a table of numbers. Throws on an option that names a column.
Table apply_read_options(const Table& table, const ReadOptions& options);

/// Sends a message to all the processes of a job, and returns every one's in the same order.
using AllGather = std::function<std::vector<std::string>(const std::string&)>;

/// The same for files that have the same columns. With `all_gather`, each process reads its own
/// files, which may be empty, and all get the schema that one process would infer from all files.
Dataset read_tables(const std::vector<std::string>& paths, const ReadOptions& options = {},
                    const AllGather& all_gather = {});

/// Reads every record of a file under the schema of `model`, for prediction.
Table read_queries(const std::string& path, const Model& model, const ReadOptions& options = {});

/// The same from an Arrow C stream, with the cells of the model's ID column if it has that column.
std::pair<Table, std::vector<std::string>> read_queries(ArrowArrayStream* stream,
                                                        const Model& model);

/// Reads the labelled rows of a file under the schema of `model`, for scoring.
Dataset read_test_data(const std::string& path, const Model& model,
                       const ReadOptions& options = {});

/// The same under the schema of `training`, which was read with `options`. Of those, only the
/// format applies.
Dataset read_validation_data(const std::string& path, const Dataset& training,
                             const ReadOptions& options = {});

}  // namespace ccosil::io
