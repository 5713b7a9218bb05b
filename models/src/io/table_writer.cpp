#include <arrow/builder.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/feather.h>
#include <arrow/table.h>
#include <ccosil/data/text.h>
#include <ccosil/io/table_writer.h>
#include <ccosil/serialization/atomic_file.h>
#include <parquet/arrow/writer.h>

#include <format>

#include "io/input/arrow_status.h"
#include "text_writer.h"

namespace ccosil::io {
namespace {

class NpyWriter final : public TableWriter {
 public:
  NpyWriter(const std::string& path, size_t column_count)
      : file_(path), column_count_(column_count) {}

  void write_text(std::string_view cell) override {
    const auto number = parse_double(cell);
    if (!number)
      fail("a .npy file holds numbers only, got {}; write .csv or .parquet",
           quote_for_message(cell));
    write_number(*number);
  }
  void write_number(double cell) override { values_.push_back(cell); }
  void end_row() override { column_count_ = values_.size() / ++row_count_; }

  void finish() override {
    using std::string_view_literals::operator""sv;
    // The magic, version 1.0, and a header length of 118, which aligns the data at 128 bytes.
    file_.write("\x93NUMPY\x01\x00\x76\x00"sv);
    file_.write(std::format(
        "{:<117}\n", std::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}",
                                 row_count_, column_count_)));
    file_.write({reinterpret_cast<const char*>(values_.data()), values_.size() * sizeof(double)});
    file_.commit();
  }

 private:
  AtomicFile file_;
  size_t column_count_;
  size_t row_count_ = 0;
  std::vector<double> values_;
};

/// Parquet or Feather. A column takes the type of its cells.
class ArrowWriter final : public TableWriter {
 public:
  ArrowWriter(const std::string& path, std::vector<std::string> column_names, bool is_parquet)
      : file_(path),
        column_names_(std::move(column_names)),
        columns_(column_names_.size()),
        is_parquet_(is_parquet) {
    require(!column_names_.empty(), "a bare matrix must be written to a .npy or .csv file");
  }

  void write_text(std::string_view cell) override {
    check_status(columns_.at(column_++).texts.Append(cell));
  }
  void write_number(double cell) override {
    check_status(columns_.at(column_++).numbers.Append(cell));
  }
  void end_row() override { column_ = 0; }

  void finish() override {
    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (auto [name, column] : std::views::zip(column_names_, columns_)) {
      arrays.push_back(
          unwrap(column.texts.length() > 0 ? column.texts.Finish() : column.numbers.Finish()));
      fields.push_back(arrow::field(name, arrays.back()->type()));
    }
    const auto table = arrow::Table::Make(arrow::schema(fields), arrays);
    check_status(table->Validate());
    const auto out = unwrap(arrow::io::BufferOutputStream::Create());
    check_status(is_parquet_ ? parquet::arrow::WriteTable(*table, arrow::default_memory_pool(), out)
                             : arrow::ipc::feather::WriteTable(*table, out.get()));
    file_.write(std::string_view(*unwrap(out->Finish())));
    file_.commit();
  }

 private:
  struct ColumnBuilders {
    arrow::StringBuilder texts;
    arrow::DoubleBuilder numbers;
  };

  AtomicFile file_;
  std::vector<std::string> column_names_;
  std::vector<ColumnBuilders> columns_;
  bool is_parquet_;
  size_t column_ = 0;
};

}  // namespace

std::unique_ptr<TableWriter> TableWriter::open(const std::string& path,
                                               const std::vector<std::string>& column_names) {
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  const auto is_any_of = [&](std::initializer_list<std::string_view> extensions) {
    return std::ranges::contains(extensions, extension);
  };
  require(!is_any_of({".gz", ".bz2", ".zst", ".lz4", ".xz", ".zip", ".xlsx", ".xls", ".ods", ".npz",
                      ".json", ".arff", ".html", ".safetensors"}),
          "cannot write a table as {}; use .csv, .tsv, .npy, .parquet or .feather", extension);
  if (extension == ".npy") return std::make_unique<NpyWriter>(path, column_names.size());
  if (is_any_of({".parquet", ".pq", ".feather", ".arrow"}))
    return std::make_unique<ArrowWriter>(path, column_names, is_any_of({".parquet", ".pq"}));
  return open_text_writer(path, column_names, extension == ".tsv" ? '\t' : ',');
}

void TableWriter::write_rows(const torch::Tensor& matrix, std::span<const std::string> ids) {
  const auto values = matrix.to(torch::kDouble);
  const auto cells = values.accessor<double, 2>();
  for (int64_t i = 0; i < cells.size(0); ++i) {
    if (!ids.empty()) write_text(ids[i]);
    for (int64_t j = 0; j < cells.size(1); ++j) write_number(cells[i][j]);
    end_row();
  }
}

}  // namespace ccosil::io
