#pragma once

#include <cstddef>
#include <string_view>

namespace ccosil::io {

/// The parsed header of a `.npy` file. A vector is one column.
struct NpyHeader {
  /// NumPy's dtype kind: b, i, u or f for numbers, S or U for text.
  char kind = 0;
  size_t cell_bytes = 0;
  bool big_endian = false;
  /// NumPy's `fortran_order`.
  bool is_column_major = false;
  size_t rows = 0;
  size_t columns = 1;
  bool is_vector = false;
};

/// Reads the header's dictionary. Throws unless it describes a table of numbers or text.
NpyHeader parse_npy_header(std::string_view text);

}  // namespace ccosil::io
