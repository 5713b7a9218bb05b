#pragma once

#include <ccosil/data/limits.h>
#include <ccosil/io/read_options.h>

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <variant>

struct ArrowArrayStream;

// A file of any format, as blocks of cells that have no type or role yet. Free of LibTorch.
namespace ccosil::io {

/// The features, and a label.
constexpr size_t kMaxColumns = kMaxFeatures + 1;
/// For a table that is held in memory. A file that is read block by block has no such limit.
constexpr size_t kMaxCells = 1'000'000'000;
/// A block ends once it holds this much of the file.
constexpr size_t kBlockBytes = size_t{4} << 20U;
/// How many lines or rows decide a layout or a stream's schema, unless the first suffices.
constexpr size_t kSampleSize = 1000;

struct SourceOptions : FormatOptions {
  /// Names that a header is likely to hold: a model's columns, or the label.
  std::vector<std::string> expected_names{};
  /// The feature count of the model that the file is for, or 0. With one, blank records are rows.
  size_t model_feature_count = 0;
  /// Columns, by name or number, whose cells are never expanded as vectors.
  std::vector<std::string> scalar_columns{};
  /// Returns rows as they arrive on a pipe, without waiting for a full block.
  bool is_live = false;
  /// As in `TableReader::open_stream`.
  int stop_descriptor = -1;
  /// If it is set, it is consumed instead of a file.
  ArrowArrayStream* stream = nullptr;
};

/// Some consecutive rows.
struct Block {
  using Texts = std::vector<std::string_view>;
  /// Trimmed text, or numbers with NaN for a missing cell. A skipped column may be empty.
  using Cells =
      std::variant<Texts, std::vector<double>, std::span<const double>, std::span<const float>>;

  std::vector<Cells> columns;
  /// Each row's line in the file, or its row number where there are no lines.
  std::vector<std::int64_t> lines;
  /// By row of the block, why it could not be read. Such a row's cells are all missing.
  std::map<size_t, std::string> row_errors;
  char decimal = '.';
  /// Owns what the cells point into.
  std::shared_ptr<const void> storage;
};

/// The type that a file states for a column.
enum class DeclaredType : std::uint8_t {
  none,
  numeric,
  text,
  enumeration,
  datetime,
  vector,
  unsupported
};

struct SourceColumn {
  /// Distinct. A column that the file does not name is "column N".
  std::string name;
  /// From 1. The components of a vector share one.
  size_t number = 0;
  DeclaredType type = DeclaredType::none;
  std::string date_format{};
  /// Whether the file's metadata lists it as a pandas index.
  bool is_index = false;
};

struct SourceMetadata {
  std::vector<SourceColumn> columns;
  bool has_header = true;
  /// What messages call a row's position.
  std::string_view position_name = "line";
  /// An array holds features only, and never a column of row numbers.
  bool is_array = false;
  /// A sparse file omits its trailing columns of zeros.
  bool is_sparse = false;
  /// The last column is the label, and comes from another file.
  bool has_attached_label = false;
  /// How many of the last columns may be only a separator at the end of each line.
  size_t optional_column_count = 0;

  [[nodiscard]] std::vector<std::string> get_names() const;
};

/// What the reader needs of a column.
enum class ColumnUse : std::uint8_t { native, text, skip };

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  [[nodiscard]] virtual const SourceMetadata& metadata() const = 0;

  /// A hint for typed formats, before the first block.
  virtual void set_column_use(size_t /*column*/, ColumnUse /*use*/) {}

  /// At least one row, or nothing at the end. The first block of a live source without a model does
  /// not depend on the arrival rate.
  virtual std::optional<Block> read_block() = 0;

  /// After the first block: about how many rows a file of that many bytes has, or 0 if unknown.
  [[nodiscard]] virtual size_t estimate_row_count(size_t /*file_bytes*/) const { return 0; }

  /// The warnings since the last call.
  virtual Warnings take_warnings() { return {}; }
};

/// The maximum number of rows in a block of that many columns.
size_t get_block_row_limit(size_t column_count);

/// These throw past the limits.
void check_column_count(size_t column_count);
void check_cell_count(size_t row_count, size_t column_count);

/// The name of the column at `index` when the file gives none.
std::string make_default_name(size_t index);

/// Numbered columns of one type. It fills in empty names, and throws on repeated ones.
std::vector<SourceColumn> make_columns(std::vector<std::string> names,
                                       DeclaredType type = DeclaredType::none);

/// One column for each component of the vector `column`.
std::vector<SourceColumn> make_component_columns(const SourceColumn& column, size_t dimension);

}  // namespace ccosil::io
