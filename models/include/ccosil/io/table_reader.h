#pragma once

#include <ccosil/io/read_options.h>
#include <ccosil/model.h>

#include <map>
#include <memory>

struct ArrowArrayStream;

namespace ccosil::io {

/// Some consecutive records of a file.
struct RowBlock {
  Table table;
  /// One per row, if the reader reads labels. Empty where the row, or the file, has none.
  std::vector<std::string> labels{};
  /// For a regression, the same as numbers, or NaN.
  std::vector<double> targets{};
  /// One per row, if the file has the ID column.
  std::vector<std::string> ids{};
  /// By row, why it could not be read. Its cells are then unspecified.
  std::map<size_t, std::string> row_errors{};

  /// Throws the first of `row_errors`.
  void check_rows() const;
};

/// Reads a file block by block, in constant memory. Every record gives one row.
class TableReader {
 public:
  /// Reads under the schema of `model`, which no option may change. With `reads_labels`, a label
  /// is matched to the model's classes as `ReadOptions::similar_labels` says.
  TableReader(const std::string& path, const Model& model, const ReadOptions& options = {},
              bool reads_labels = false);

  /// The same for an Arrow C stream, which it consumes.
  TableReader(ArrowArrayStream* stream, const Model& model);

  /// For a `Stream`: a block holds the rows that have arrived, and the result does not depend on
  /// their arrival rate. Without `model`, the first rows give the schema. Reading throws
  /// `Interrupted` once the file descriptor `stop_descriptor` is readable.
  static TableReader open_stream(const std::string& path, const Model* model,
                                 const ReadOptions& options = {}, int stop_descriptor = -1);

  TableReader(TableReader&& other) noexcept;
  TableReader& operator=(TableReader&& other) noexcept;
  ~TableReader();

  /// At least one row, or nothing at the end.
  std::optional<RowBlock> read_block();

  [[nodiscard]] const Schema& schema() const;
  [[nodiscard]] bool has_ids() const;
  /// The warnings since the last call.
  Warnings take_warnings();

 private:
  class Implementation;
  explicit TableReader(std::unique_ptr<Implementation> implementation);

  std::unique_ptr<Implementation> implementation_;
};

}  // namespace ccosil::io
