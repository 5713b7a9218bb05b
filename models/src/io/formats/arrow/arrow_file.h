#pragma once

#include <arrow/type_fwd.h>

#include <filesystem>
#include <memory>
#include <vector>

struct ArrowArrayStream;

namespace ccosil::io {

/// One Parquet, Feather or Arrow IPC file, or a table in memory.
class ArrowFile {
 public:
  static std::unique_ptr<ArrowFile> open(const std::filesystem::path& path);
  static std::unique_ptr<ArrowFile> import_stream(ArrowArrayStream* stream);

  ArrowFile() = default;
  ArrowFile(const ArrowFile&) = delete;
  ArrowFile& operator=(const ArrowFile&) = delete;
  virtual ~ArrowFile() = default;

  [[nodiscard]] virtual std::shared_ptr<arrow::Schema> get_schema() const = 0;
  /// 0 if it is unknown.
  [[nodiscard]] virtual size_t get_row_count() const { return 0; }

  /// Batches that hold at least the given top-level fields. The reader must not outlive the file.
  virtual std::shared_ptr<arrow::RecordBatchReader> open_batches(const std::vector<int>& fields,
                                                                 size_t batch_size) = 0;
};

}  // namespace ccosil::io
