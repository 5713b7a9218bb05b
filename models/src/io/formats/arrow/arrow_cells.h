#pragma once

#include <arrow/type_fwd.h>

#include "io/input/source.h"

// From Arrow's types and arrays to the cells of a `Block`.
namespace ccosil::io {

DeclaredType get_declared_type(const arrow::DataType& type);

/// The length of the first list that is not null, or 0.
size_t find_list_dimension(const std::shared_ptr<arrow::Array>& lists);

/// The cells of a column that is no vector. They point into arrays that it adds to `storage`.
/// Integers that float64 cannot hold become text, and so stay exact.
Block::Cells convert_cells(const std::shared_ptr<arrow::Array>& given, ColumnUse use,
                           arrow::ArrayVector& storage);

/// Appends the `dimension` components of `lists` to `block`. Another length is a row error.
void append_components(const std::shared_ptr<arrow::Array>& lists, size_t dimension,
                       const std::string& name, Block& block);

}  // namespace ccosil::io
