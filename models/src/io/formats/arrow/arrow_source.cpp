#include "arrow_source.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/uri.h>
#include <ccosil/data/text.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "arrow_cells.h"
#include "arrow_file.h"
#include "io/input/arrow_status.h"

namespace ccosil::io {
namespace {

namespace fs = std::filesystem;

/// A data file, and the `key=value` directories above it.
struct Partition {
  fs::path path;
  std::map<std::string, std::string> values{};
};

std::vector<Partition> list_partitions(const fs::path& root) {
  if (!fs::is_directory(root)) return {{root}};
  std::vector<Partition> partitions;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    const fs::path relative = entry.path().lexically_relative(root);
    // Writers keep markers and checksums under such names.
    const auto is_hidden = [](const fs::path& part) {
      return part.string().find_first_of("._") == 0;
    };
    if (!entry.is_regular_file() || std::ranges::any_of(relative, is_hidden)) continue;
    Partition& partition = partitions.emplace_back(entry.path());
    for (const auto& part : relative.parent_path()) {
      const auto [key, value] = ScopedValue::parse(part.string());
      if (key)
        partition.values[arrow::util::UriUnescape(*key)] =
            value == "__HIVE_DEFAULT_PARTITION__" ? "" : arrow::util::UriUnescape(value);
    }
  }
  require(!partitions.empty(), "the directory holds no data file");
  std::ranges::sort(partitions, {}, &Partition::path);
  return partitions;
}

/// The index and the categorical columns that pandas recorded. Parquet itself keeps a dictionary
/// only for strings.
class PandasMetadata {
 public:
  explicit PandasMetadata(const arrow::Schema& schema) {
    if (!schema.metadata()) return;
    const auto pandas = nlohmann::json::parse(schema.metadata()->Get("pandas").ValueOr(""), nullptr,
                                              /*allow_exceptions=*/false);
    if (!pandas.is_object()) return;
    for (const auto& name : pandas.value("index_columns", nlohmann::json()))
      index_names_.insert(name);
    for (const auto& column : pandas.value("columns", nlohmann::json())) {
      if (column.is_object() && column.value("pandas_type", nlohmann::json()) == "categorical")
        categorical_names_.insert(column.value("field_name", nlohmann::json()));
    }
  }

  void apply_to(SourceColumn& column, const std::string& field_name) const {
    column.is_index = index_names_.contains(field_name);
    if (column.type == DeclaredType::numeric && categorical_names_.contains(field_name))
      column.type = DeclaredType::enumeration;
  }

 private:
  std::set<nlohmann::json> index_names_;
  std::set<nlohmann::json> categorical_names_;
};

class ArrowSource final : public Source {
 public:
  ArrowSource(const std::string& path, const SourceOptions& options)
      : partitions_(std::make_shared<std::vector<Partition>>(
            list_partitions(options.stream != nullptr ? fs::path() : fs::path(path)))),
        file_(options.stream != nullptr ? ArrowFile::import_stream(options.stream)
                                        : ArrowFile::open(partitions_->front().path)),
        row_count_estimate_(file_->get_row_count() * partitions_->size()) {
    const auto schema = file_->get_schema();
    require(schema->num_fields() > 0, "it has no columns");
    auto names = schema->field_names();
    for (const auto& key : partitions_->front().values | std::views::keys) {
      if (!std::ranges::contains(names, key)) names.push_back(key);
    }
    metadata_.position_name = "row";
    const PandasMetadata pandas(*schema);
    for (auto [index, column] : std::views::enumerate(make_columns(names))) {
      Input& input = inputs_.emplace_back(names[index], metadata_.columns.size());
      if (index < schema->num_fields()) {
        column.type = get_declared_type(*schema->field(static_cast<int>(index))->type());
        pandas.apply_to(column, input.name);
      }
      if (column.type == DeclaredType::vector &&
          !std::ranges::contains(options.scalar_columns, column.name))
        input.dimension = find_dimension(static_cast<int>(index), input.name);
      if (column.type == DeclaredType::vector && input.dimension == 0)
        column.type = DeclaredType::unsupported;
      metadata_.columns.append_range(input.dimension > 0
                                         ? make_component_columns(column, input.dimension)
                                         : std::vector{column});
      check_column_count(metadata_.columns.size());
    }
    uses_.resize(metadata_.columns.size());
  }

  [[nodiscard]] const SourceMetadata& metadata() const override { return metadata_; }
  void set_column_use(size_t column, ColumnUse use) override { uses_.at(column) = use; }
  [[nodiscard]] size_t estimate_row_count(size_t /*file_bytes*/) const override {
    return row_count_estimate_;
  }

  std::optional<Block> read_block() override {
    const auto batch = read_batch();
    if (!batch) return std::nullopt;
    Block block;
    const auto storage =
        std::make_shared<std::pair<arrow::ArrayVector, std::shared_ptr<const void>>>(
            arrow::ArrayVector(), partitions_);
    block.storage = storage;
    block.lines.assign_range(std::views::iota(row_count_ + 1, row_count_ + 1 + batch->num_rows()));
    row_count_ += batch->num_rows();
    const Partition& partition = (*partitions_)[partition_index_];
    for (const Input& input : inputs_) {
      const auto array = batch->GetColumnByName(input.name);
      if (!is_read(input)) {
        block.columns.resize(block.columns.size() + std::max<size_t>(input.dimension, 1));
      } else if (!array) {
        require(partition.values.contains(input.name), "'{}' lacks the column {}",
                partition.path.string(), quote_for_message(input.name));
        block.columns.emplace_back(
            Block::Texts(block.lines.size(), partition.values.at(input.name)));
      } else {
        append_cells(input, array, block, storage->first);
      }
    }
    return block;
  }

 private:
  /// A top-level field, or a partition key.
  struct Input {
    std::string name;
    size_t first_column;
    size_t dimension = 0;
  };

  [[nodiscard]] bool is_read(const Input& input) const {
    const auto uses =
        std::span(uses_).subspan(input.first_column, std::max<size_t>(input.dimension, 1));
    if (metadata_.columns[input.first_column].type == DeclaredType::unsupported)
      return uses.front() == ColumnUse::text;
    return std::ranges::any_of(uses, [](ColumnUse use) { return use != ColumnUse::skip; });
  }

  void append_cells(const Input& input, const std::shared_ptr<arrow::Array>& array, Block& block,
                    arrow::ArrayVector& storage) const try {
    // A damaged IPC file may hold offsets outside its buffers.
    if (!arrow::is_primitive(array->type_id())) check_status(array->ValidateFull());
    check_status(array->Validate());
    if (input.dimension > 0) return append_components(array, input.dimension, input.name, block);
    block.columns.push_back(convert_cells(array, uses_[input.first_column], storage));
  } catch (Error& error) {
    error.add_context("the column " + quote_for_message(input.name));
    throw;
  }

  size_t find_dimension(int field, const std::string& name) {
    const auto batches = file_->open_batches({field}, kSampleSize);
    while (const auto batch = unwrap(batches->Next())) {
      const auto lists = batch->GetColumnByName(name);
      check_status(lists->ValidateFull());
      if (const size_t dimension = find_list_dimension(lists)) return dimension;
    }
    return 0;
  }

  void open_batches() {
    const auto schema = file_->get_schema();
    std::vector<int> fields;
    for (const Input& input : inputs_) {
      if (const int field = schema->GetFieldIndex(input.name); field >= 0 && is_read(input))
        fields.push_back(field);
    }
    batches_ = file_->open_batches(fields, get_block_row_limit(metadata_.columns.size()));
  }

  std::shared_ptr<arrow::RecordBatch> read_batch() {
    while (!remainder_ || remainder_->num_rows() == 0) {
      if (!batches_) open_batches();
      if (remainder_ = unwrap(batches_->Next()); remainder_) continue;
      if (partition_index_ + 1 == partitions_->size()) return nullptr;
      batches_ = nullptr;
      file_ = ArrowFile::open((*partitions_)[++partition_index_].path);
    }
    const auto row_limit =
        std::min(remainder_->num_rows(),
                 static_cast<int64_t>(get_block_row_limit(metadata_.columns.size())));
    return std::exchange(remainder_, remainder_->Slice(row_limit))->Slice(0, row_limit);
  }

  std::shared_ptr<const std::vector<Partition>> partitions_;
  size_t partition_index_ = 0;
  std::unique_ptr<ArrowFile> file_;
  size_t row_count_estimate_;
  std::shared_ptr<arrow::RecordBatchReader> batches_;
  std::shared_ptr<arrow::RecordBatch> remainder_;
  SourceMetadata metadata_;
  std::vector<Input> inputs_;
  std::vector<ColumnUse> uses_;
  int64_t row_count_ = 0;
};

}  // namespace

bool is_arrow_magic(std::string_view magic) {
  // A header may start with the same letters, but is followed by no binary data.
  const bool is_binary =
      std::ranges::any_of(magic, [](unsigned char c) { return c < '\t' || c == 0x15; });
  return is_binary &&
         std::ranges::any_of(std::array{"PAR1", "FEA1", "ARROW1", "\xff\xff\xff\xff"},
                             [&](const char* prefix) { return magic.starts_with(prefix); });
}

std::unique_ptr<Source> open_arrow(const std::string& path, const SourceOptions& options) {
  return std::make_unique<ArrowSource>(path, options);
}

}  // namespace ccosil::io
