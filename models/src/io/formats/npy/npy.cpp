#include "npy.h"

#include <arrow/util/float16.h>
#include <ccosil/core/error.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <deque>

#include "io/input/cell_syntax.h"
#include "io/input/lines.h"
#include "npy_header.h"

namespace ccosil::io {
namespace {

static_assert(std::endian::native == std::endian::little);

/// A strided view of one column's cells.
struct StridedColumn {
  const char* first;
  size_t count;
  size_t stride;
  bool big_endian;

  template <class T>
  [[nodiscard]] T at(size_t offset) const {
    std::array<char, sizeof(T)> bytes{};
    std::memcpy(bytes.data(), first + offset, sizeof(T));
    if (big_endian) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

  template <class T>
  [[nodiscard]] std::vector<double> read_numbers() const {
    std::vector<double> result(count);
    for (size_t i = 0; i < count; ++i) result[i] = static_cast<double>(at<T>(i * stride));
    return result;
  }

  /// For the type among `T` that has the given size.
  template <class... T>
  [[nodiscard]] std::vector<double> read_numbers_of_size(size_t size) const {
    std::vector<double> result;
    ((sizeof(T) == size ? void(result = read_numbers<T>()) : void()), ...);
    return result;
  }
};

class NpySource : public Source {
 public:
  NpySource(Bytes bytes, const SourceOptions& options) : bytes_(std::move(bytes)) {
    constexpr size_t kMaxHeaderBytes = size_t{1} << 20U;
    require(read(8) && data_.starts_with("\x93NUMPY"), "it is not a .npy file");
    require(data_[6] >= 1 && data_[6] <= 3, "its .npy version {} is unknown", +data_[6]);
    read_exactly(data_[6] == 1 ? 2 : 4);
    size_t length = 0;
    data_.copy(reinterpret_cast<char*>(&length), data_.size());
    require(length <= kMaxHeaderBytes, "its header is damaged");
    read_exactly(length);
    header_ = parse_npy_header(data_);
    if (header_.is_vector && header_.rows > 1 && header_.rows == options.model_feature_count)
      std::swap(header_.rows, header_.columns);
    require(header_.columns > 0, "it has no columns");
    check_column_count(header_.columns);
    const bool is_text = header_.kind == 'S' || header_.kind == 'U';
    metadata_ = {.columns = make_columns(std::vector<std::string>(header_.columns),
                                         is_text ? DeclaredType::none : DeclaredType::numeric),
                 .has_header = false,
                 .position_name = "row",
                 .is_array = true};
    if (!header_.is_column_major) return;
    check_cell_count(header_.rows, header_.columns);
    read_exactly(header_.rows * header_.columns * header_.cell_bytes);
  }

  [[nodiscard]] const SourceMetadata& metadata() const override { return metadata_; }

  [[nodiscard]] size_t estimate_row_count(size_t /*file_bytes*/) const override {
    return header_.rows;
  }

  std::optional<Block> read_block() override {
    if (row_count_ == header_.rows) {
      require(!read(1), "it has trailing data after its array; save one array in each file");
      return std::nullopt;
    }
    const size_t cell = header_.cell_bytes;
    const size_t row_bytes = header_.columns * cell;
    const size_t count = std::min({header_.rows - row_count_, get_block_row_limit(header_.columns),
                                   std::max<size_t>(1, kBlockBytes / row_bytes)});
    if (!header_.is_column_major) read_exactly(count * row_bytes);
    Block block;
    const auto texts = std::make_shared<std::deque<std::string>>();
    block.storage = texts;
    for (size_t i = 0; i < header_.columns; ++i) {
      const size_t first = header_.is_column_major ? (i * header_.rows) + row_count_ : i;
      block.columns.push_back(
          get_cells({data_.data() + (first * cell), count,
                     header_.is_column_major ? cell : row_bytes, header_.big_endian},
                    *texts));
    }
    for (size_t i = 0; i < count; ++i)
      block.lines.push_back(static_cast<std::int64_t>(++row_count_));
    return block;
  }

 private:
  /// Replaces `data_`. It grows only as bytes arrive, so a corrupt `size` causes no large
  /// allocation.
  bool read(size_t size) {
    for (size_t filled_count = 0; filled_count < size;) {
      if (filled_count == 0 || filled_count == data_.size())
        data_.resize(std::min(size, (2 * filled_count) + kBlockBytes));
      const size_t count = bytes_(std::span(data_).subspan(filled_count));
      if (count == 0) return false;
      filled_count += count;
    }
    data_.resize(size);
    return true;
  }

  void read_exactly(size_t size) { require(read(size), "it is truncated"); }

  Block::Cells get_cells(const StridedColumn& column, std::deque<std::string>& texts) const {
    const size_t size = header_.cell_bytes;
    if (header_.kind == 'f')
      return column.read_numbers_of_size<arrow::util::Float16, float, double>(size);
    if (size == sizeof(std::int64_t) && (header_.kind == 'i' || header_.kind == 'u')) {
      auto numbers = header_.kind == 'i' ? column.read_numbers<std::int64_t>()
                                         : column.read_numbers<std::uint64_t>();
      if (std::ranges::all_of(numbers, [](double x) { return std::abs(x) < 0x1p53; }))
        return numbers;
      // Text keeps larger integers exact.
      Block::Texts cells;
      for (size_t offset = 0; cells.size() < column.count; offset += column.stride)
        cells.emplace_back(texts.emplace_back(
            header_.kind == 'i' ? std::to_string(column.at<std::int64_t>(offset))
                                : std::to_string(column.at<std::uint64_t>(offset))));
      return cells;
    }
    if (header_.kind == 'i')
      return column.read_numbers_of_size<std::int8_t, std::int16_t, std::int32_t>(size);
    if (header_.kind == 'u' || header_.kind == 'b')
      return column.read_numbers_of_size<std::uint8_t, std::uint16_t, std::uint32_t>(size);
    std::vector<std::string_view> cells;
    cells.reserve(column.count);
    for (size_t i = 0; i < column.count; ++i)
      cells.push_back(trim(texts.emplace_back(read_text_cell(column, i * column.stride))));
    return cells;
  }

  [[nodiscard]] std::string read_text_cell(const StridedColumn& column, size_t offset) const {
    std::string text;
    if (header_.kind == 'S') text.assign(column.first + offset, header_.cell_bytes);
    for (size_t i = 0; header_.kind == 'U' && i < header_.cell_bytes; i += 4) {
      std::array<utf8proc_uint8_t, 4> bytes{};
      const auto length = utf8proc_encode_char(column.at<std::int32_t>(offset + i), bytes.data());
      require(length > 0, "it holds an invalid Unicode character");
      text.append(bytes.begin(), bytes.begin() + length);
    }
    text.erase(text.find_last_not_of('\0') + 1);
    if (const auto error = find_encoding_error(text)) fail("{}", *error);
    return text;
  }

  Bytes bytes_;
  std::string data_;
  NpyHeader header_;
  SourceMetadata metadata_;
  size_t row_count_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_npy(Bytes bytes, const SourceOptions& options) {
  return std::make_unique<NpySource>(std::move(bytes), options);
}

}  // namespace ccosil::io
