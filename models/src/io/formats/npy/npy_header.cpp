#include "npy_header.h"

#include <ccosil/core/error.h>

#include <bit>
#include <vector>

#include "io/input/cell_syntax.h"
#include "io/input/lines.h"

namespace ccosil::io {
namespace {

constexpr std::string_view kDamagedHeader = "its header is damaged";

/// The text after `key` and its colon.
std::string_view find_value(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  require(colon != std::string_view::npos, "{}", kDamagedHeader);
  return trim(header.substr(colon + 1));
}

void read_type(std::string_view value, NpyHeader& header) {
  require(!value.starts_with('['), "it holds a structured array; save a plain one");
  const auto type = value.substr(0, value.find_first_of("'\"", 1));
  require(type.size() >= 3, "{}", kDamagedHeader);
  header.big_endian = type[1] == '>';
  header.kind = type[2];
  require(header.kind != 'O',
          "it holds Python objects, which are not safe to load; save it after astype(float) or "
          "astype(str)");
  const size_t size = parse_index(type.substr(3)).value_or(0);
  const bool is_numeric = std::string_view("biuf").find(header.kind) != std::string_view::npos &&
                          std::has_single_bit(size) && size <= 8 &&
                          (header.kind != 'f' || size > 1) && (header.kind != 'b' || size == 1);
  const bool text = (header.kind == 'S' || header.kind == 'U') && size > 0 && size <= kMaxLineBytes;
  require(is_numeric || text, "its type {} is neither a number nor text",
          quote_for_message(type.substr(1)));
  header.cell_bytes = header.kind == 'U' ? 4 * size : size;
}

std::vector<size_t> read_shape(std::string_view value) {
  const size_t end = value.find(')');
  require(value.starts_with('(') && end != std::string_view::npos, "{}", kDamagedHeader);
  std::vector<size_t> shape;
  for (auto rest = trim(value.substr(1, end - 1)); !rest.empty();) {
    const auto part = rest.substr(0, rest.find(','));
    rest = trim(rest.substr(std::min(rest.size(), part.size() + 1)));
    // Python 2 wrote an L after a long.
    const auto extent = parse_index(trim(part.substr(0, part.find('L'))));
    if (!extent) fail("{}", kDamagedHeader);
    shape.push_back(*extent);
  }
  return shape;
}

}  // namespace

NpyHeader parse_npy_header(std::string_view text) {
  require(!find_encoding_error(text), "{}", kDamagedHeader);
  NpyHeader header;
  read_type(find_value(text, "descr"), header);
  const auto order = find_value(text, "fortran_order");
  header.is_column_major = order.starts_with("True");
  require(header.is_column_major || order.starts_with("False"), "{}", kDamagedHeader);
  const auto shape = read_shape(find_value(text, "shape"));
  require(shape.size() == 1 || shape.size() == 2,
          "its array has {} dimensions; reshape it to (rows, features)", shape.size());
  header.rows = shape[0];
  header.is_vector = shape.size() == 1;
  if (shape.size() == 2) header.columns = shape[1];
  return header;
}

}  // namespace ccosil::io
