#include "arrow_cells.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/util/string.h>

#include <cmath>
#include <format>
#include <ranges>

#include "io/input/arrow_status.h"
#include "io/input/cell_syntax.h"
#include "io/input/lines.h"

namespace ccosil::io {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;

ArrayPtr unwrap_extension(const ArrayPtr& array) {
  return array->type_id() == arrow::Type::EXTENSION
             ? static_cast<const arrow::ExtensionArray&>(*array).storage()
             : array;
}

template <class Array>
std::shared_ptr<Array> cast_array(const ArrayPtr& array,
                                  const std::shared_ptr<arrow::DataType>& type) {
  return std::static_pointer_cast<Array>(unwrap(
      arrow::compute::Cast(*unwrap_extension(array), type, arrow::compute::CastOptions::Unsafe())));
}

std::vector<double> copy_numbers(const ArrayPtr& array, double units_per_number = 1) {
  const auto doubles = cast_array<arrow::DoubleArray>(array, arrow::float64());
  std::vector<double> numbers(static_cast<size_t>(doubles->length()));
  for (int64_t i = 0; i < doubles->length(); ++i)
    numbers[i] = doubles->IsNull(i) ? NAN : doubles->Value(i) / units_per_number;
  return numbers;
}

/// A datetime, a time of day or a duration, in seconds.
std::vector<double> copy_seconds(const ArrayPtr& array) {
  const auto id = array->type_id();
  const auto type = id == arrow::Type::DURATION ? arrow::duration(arrow::TimeUnit::MICRO)
                    : arrow::is_time(id)        ? arrow::time64(arrow::TimeUnit::MICRO)
                                                : arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  return copy_numbers(unwrap(cast_array<arrow::Array>(array, type)->View(arrow::int64())), 1e6);
}

ArrayPtr encode_hex(const ArrayPtr& array) {
  arrow::LargeStringBuilder builder;
  const auto binary = cast_array<arrow::LargeBinaryArray>(array, arrow::large_binary());
  for (const auto cell : *binary) check_status(builder.Append(arrow::HexEncode(cell.value_or(""))));
  return unwrap(builder.Finish());
}

/// Arrow cannot decode a dictionary of string views, which Polars writes.
ArrayPtr replace_string_views(const ArrayPtr& array) {
  if (array->type_id() != arrow::Type::DICTIONARY) return array;
  const auto& type = static_cast<const arrow::DictionaryType&>(*array->type());
  return type.value_type()->id() == arrow::Type::STRING_VIEW
             ? cast_array<arrow::Array>(array,
                                        arrow::dictionary(type.index_type(), arrow::large_utf8()))
             : array;
}

Block::Texts convert_to_text(const ArrayPtr& array, arrow::ArrayVector& storage) {
  const bool is_binary =
      arrow::is_binary(array->type_id()) || arrow::is_fixed_size_binary(array->type_id());
  const auto strings = cast_array<arrow::LargeStringArray>(
      is_binary && !arrow::is_decimal(array->type_id()) ? encode_hex(array)
                                                        : replace_string_views(array),
      arrow::large_utf8());
  storage.push_back(strings);
  Block::Texts texts;
  texts.reserve(static_cast<size_t>(strings->length()));
  for (const auto cell : *strings) {
    if (const auto error = find_encoding_error(texts.emplace_back(trim(cell.value_or("")))))
      fail("{}", *error);
  }
  return texts;
}

std::shared_ptr<arrow::LargeListArray> cast_lists(const ArrayPtr& lists) {
  return cast_array<arrow::LargeListArray>(lists, arrow::large_list(arrow::float64()));
}

}  // namespace

DeclaredType get_declared_type(const arrow::DataType& type) {
  const auto id = type.id();
  if (id == arrow::Type::EXTENSION)
    return get_declared_type(*static_cast<const arrow::ExtensionType&>(type).storage_type());
  if (arrow::is_numeric(id) || arrow::is_decimal(id) || arrow::is_time(id) ||
      id == arrow::Type::DURATION || id == arrow::Type::NA)
    return DeclaredType::numeric;
  if (arrow::is_temporal(id)) return DeclaredType::datetime;
  if (arrow::is_string(id) || id == arrow::Type::STRING_VIEW) return DeclaredType::text;
  if (id == arrow::Type::DICTIONARY || id == arrow::Type::BOOL) return DeclaredType::enumeration;
  const bool is_list = id == arrow::Type::LIST || id == arrow::Type::LARGE_LIST ||
                       id == arrow::Type::FIXED_SIZE_LIST;
  return is_list && arrow::is_numeric(type.field(0)->type()->id()) ? DeclaredType::vector
                                                                   : DeclaredType::unsupported;
}

size_t find_list_dimension(const ArrayPtr& lists) {
  const auto cast = cast_lists(lists);
  for (int64_t row = 0; row < cast->length(); ++row) {
    if (cast->IsValid(row) && cast->value_length(row) > 0)
      return static_cast<size_t>(cast->value_length(row));
  }
  return 0;
}

Block::Cells convert_cells(const ArrayPtr& given, ColumnUse use, arrow::ArrayVector& storage) {
  constexpr double kMaxExactInteger = 0x1p53;
  const ArrayPtr array = storage.emplace_back(unwrap_extension(given));
  const auto id = array->type_id();
  const DeclaredType type = get_declared_type(*array->type());
  if (use == ColumnUse::text || (type != DeclaredType::numeric && type != DeclaredType::datetime))
    return convert_to_text(array, storage);
  if (arrow::is_temporal(id) || id == arrow::Type::DURATION) return copy_seconds(array);
  const auto length = static_cast<size_t>(array->length());
  if (id == arrow::Type::DOUBLE && array->null_count() == 0)
    return std::span(array->data()->GetValues<double>(1), length);
  if (id == arrow::Type::FLOAT && array->null_count() == 0)
    return std::span(array->data()->GetValues<float>(1), length);
  auto numbers = copy_numbers(array);
  if (!arrow::is_floating(id) &&
      std::ranges::any_of(numbers, [](double x) { return std::abs(x) >= kMaxExactInteger; }))
    return convert_to_text(array, storage);
  return numbers;
}

void append_components(const ArrayPtr& lists, size_t dimension, const std::string& name,
                       Block& block) {
  const auto cast = cast_lists(lists);
  const auto& values = static_cast<const arrow::DoubleArray&>(*cast->values());
  std::vector components(dimension, std::vector<double>(block.lines.size(), NAN));
  for (int64_t row = 0; row < cast->length(); ++row) {
    if (cast->IsNull(row)) continue;
    if (std::cmp_not_equal(cast->value_length(row), dimension)) {
      block.row_errors.try_emplace(
          row, std::format("the vector in the column {} has {} components, not {}; correct it, or "
                           "name the column in `ignore`",
                           quote_for_message(name), cast->value_length(row), dimension));
      continue;
    }
    for (int64_t index = cast->value_offset(row); auto& component : components) {
      if (values.IsValid(index)) component[row] = values.Value(index);
      ++index;
    }
  }
  block.columns.append_range(components | std::views::as_rvalue);
}

}  // namespace ccosil::io
