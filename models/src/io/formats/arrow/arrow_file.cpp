#include "arrow_file.h"

#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/ipc/feather.h>
#include <arrow/ipc/reader.h>
#include <arrow/table.h>
#include <arrow/util/iterator.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include "io/input/arrow_status.h"

namespace ccosil::io {
namespace {

using InputFile = std::shared_ptr<arrow::io::ReadableFile>;

class ParquetFile final : public ArrowFile {
 public:
  explicit ParquetFile(const InputFile& file) {
    // Without pre-buffering, the memory does not grow with the file.
    parquet::ReaderProperties properties;
    properties.set_page_checksum_verification(true);
    properties.enable_buffered_stream();
    parquet::ArrowReaderProperties arrow_properties;
    arrow_properties.set_pre_buffer(false);
    parquet::arrow::FileReaderBuilder builder;
    check_status(builder.Open(file, properties));
    reader_ = unwrap(builder.properties(arrow_properties)->Build());
  }

  [[nodiscard]] std::shared_ptr<arrow::Schema> get_schema() const override {
    std::shared_ptr<arrow::Schema> schema;
    check_status(reader_->GetSchema(&schema));
    return schema;
  }

  [[nodiscard]] size_t get_row_count() const override {
    return static_cast<size_t>(reader_->parquet_reader()->metadata()->num_rows());
  }

  std::shared_ptr<arrow::RecordBatchReader> open_batches(const std::vector<int>& fields,
                                                         size_t batch_size) override {
    std::vector<int> leaves;
    for (const int field : fields)
      collect_leaves(reader_->manifest().schema_fields.at(field), leaves);
    reader_->set_batch_size(static_cast<int64_t>(batch_size));
    return unwrap(reader_->GetRecordBatchReader(
        std::views::iota(0, reader_->num_row_groups()) | std::ranges::to<std::vector>(), leaves));
  }

 private:
  static void collect_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
    if (field.is_leaf()) leaves.push_back(field.column_index);
    for (const auto& child : field.children) collect_leaves(child, leaves);
  }

  std::unique_ptr<parquet::arrow::FileReader> reader_;
};

/// The IPC formats store whole batches, so they are read as they were written.
class IpcFile final : public ArrowFile {
 public:
  IpcFile(InputFile file, std::string magic) : file_(std::move(file)), magic_(std::move(magic)) {}

  [[nodiscard]] std::shared_ptr<arrow::Schema> get_schema() const override {
    return open_reader()->schema();
  }

  std::shared_ptr<arrow::RecordBatchReader> open_batches(const std::vector<int>& /*fields*/,
                                                         size_t /*batch_size*/) override {
    return open_reader();
  }

 private:
  [[nodiscard]] std::shared_ptr<arrow::RecordBatchReader> open_reader() const {
    if (magic_ == "FEA1") {
      std::shared_ptr<arrow::Table> table;
      check_status(unwrap(arrow::ipc::feather::Reader::Open(file_))->Read(&table));
      return std::make_shared<arrow::TableBatchReader>(table);
    }
    if (magic_ != "ARRO")
      return unwrap(arrow::ipc::RecordBatchStreamReader::Open(
          unwrap(arrow::io::RandomAccessFile::GetStream(file_, 0, unwrap(file_->GetSize())))));
    const auto reader = unwrap(arrow::ipc::RecordBatchFileReader::Open(file_));
    auto read_next = [reader,
                      index = 0]() mutable -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
      return index < reader->num_record_batches() ? reader->ReadRecordBatch(index++) : nullptr;
    };
    return unwrap(arrow::RecordBatchReader::MakeFromIterator(arrow::MakeFunctionIterator(read_next),
                                                             reader->schema()));
  }

  InputFile file_;
  std::string magic_;
};

class MemoryTable final : public ArrowFile {
 public:
  explicit MemoryTable(std::shared_ptr<arrow::Table> table) : table_(std::move(table)) {}

  [[nodiscard]] std::shared_ptr<arrow::Schema> get_schema() const override {
    return table_->schema();
  }
  [[nodiscard]] size_t get_row_count() const override {
    return static_cast<size_t>(table_->num_rows());
  }

  std::shared_ptr<arrow::RecordBatchReader> open_batches(const std::vector<int>& /*fields*/,
                                                         size_t /*batch_size*/) override {
    return std::make_shared<arrow::TableBatchReader>(table_);
  }

 private:
  std::shared_ptr<arrow::Table> table_;
};

}  // namespace

std::unique_ptr<ArrowFile> ArrowFile::import_stream(ArrowArrayStream* stream) {
  return std::make_unique<MemoryTable>(
      unwrap(unwrap(arrow::ImportRecordBatchReader(stream))->ToTable()));
}

std::unique_ptr<ArrowFile> ArrowFile::open(const std::filesystem::path& path) {
  require(std::filesystem::is_regular_file(path),
          "Parquet and Arrow data must be in a regular file, not in a pipe");
  const auto file = unwrap(arrow::io::ReadableFile::Open(path));
  const std::string magic = unwrap(file->ReadAt(0, 4))->ToString();
  if (magic == "PAR1") return std::make_unique<ParquetFile>(file);
  require(magic == "FEA1" || magic == "ARRO" || magic == "\xff\xff\xff\xff",
          "'{}' is not an uncompressed Parquet, Feather or Arrow file", path.string());
  return std::make_unique<IpcFile>(file, magic);
}

}  // namespace ccosil::io
