#include "value_grid.h"

#include <arrow/buffer.h>
#include <ccosil/data/datetime.h>
#include <ccosil/data/text.h>
#include <ccosil/detail/large_pages.h>

#include <algorithm>
#include <format>

#include "io/input/arrow_status.h"

namespace ccosil::io {
namespace {

/// From Arrow's pool, which reuses freed memory and so avoids the kernel's zeroing of new pages.
torch::Tensor allocate_grid(int64_t column_count, int64_t capacity) {
  const std::shared_ptr buffer =
      unwrap(arrow::AllocateBuffer(column_count * capacity * int64_t{sizeof(double)}));
  detail::prefer_large_pages(buffer->mutable_data(), static_cast<size_t>(buffer->size()));
  return torch::from_blob(
      buffer->mutable_data(), {column_count, capacity}, [buffer](void*) {}, torch::kDouble);
}

}  // namespace

ValueGrid::ValueGrid(size_t column_count)
    : values_(torch::empty({static_cast<int64_t>(column_count), 0}, torch::kDouble)) {}

void ValueGrid::add_rows(size_t count, size_t expected_count) {
  const auto old_count = static_cast<int64_t>(std::exchange(row_count_, row_count_ + count));
  if (std::cmp_less_equal(row_count_, values_.size(1))) return;
  // An estimate may come from a damaged header, so it is bounded.
  const size_t requested =
      expected_count < row_count_
          ? 2 * row_count_
          : std::clamp(expected_count, row_count_ + (static_cast<size_t>(old_count) / 4),
                       64 * row_count_);
  const size_t limit = std::max(row_count_, kMaxCells / static_cast<size_t>(values_.size(0)));
  // Odd, so that the cells of a row do not all map to one cache set.
  auto larger =
      allocate_grid(values_.size(0), static_cast<int64_t>(std::min(requested, limit) | 1U));
  larger.narrow(1, 0, old_count).copy_(values_.narrow(1, 0, old_count));
  values_ = larger;
}

std::span<double> ValueGrid::get_column(size_t index) const {
  return {values_.data_ptr<double>() + (index * static_cast<size_t>(values_.size(1))), row_count_};
}

Table ValueGrid::take_table(Schema schema, const std::vector<size_t>& columns) {
  // The features move to the front by swaps, which need no memory.
  auto order =
      std::views::iota(0UZ, static_cast<size_t>(values_.size(0))) | std::ranges::to<std::vector>();
  for (size_t i = 0; i < columns.size(); ++i) {
    size_t index = i;
    while (order.at(index) != columns[i]) ++index;
    if (index != i) std::ranges::swap_ranges(get_column(i), get_column(index));
    std::swap(order[i], order[index]);
  }
  return {
      std::move(schema),
      values_.narrow(0, 0, std::ssize(columns)).narrow(1, 0, static_cast<int64_t>(row_count_)).t()};
}

std::vector<CellError> convert_text_cells(const ColumnBuilder& cells, Field& field,
                                          std::span<double> values) {
  const auto& entries = cells.entries();
  std::vector<double> entry_values;
  if (field.is_categorical()) {
    require(cells.has_text(),
            "the column {} has too many categories; name it in `categorical` or `ignore`",
            quote_for_message(field.name));
    Column::Text texts;
    for (const CellEntry& entry : entries) texts.push_back(entry.is_present() ? entry.text : "");
    const Table distinct({Column{field.name, std::move(texts)}});
    field.categories = distinct.fields().front().categories;
    field.salt.clear();
    entry_values.assign_range(
        std::span(distinct.values().const_data_ptr<double>(), entries.size()));
  } else if (field.type == ColumnType::datetime && cells.has_text()) {
    for (const CellEntry& entry : entries)
      entry_values.push_back(
          entry.is_present() ? parse_datetime(entry.text, field.date_format).value_or(NAN) : NAN);
  } else {
    return {};
  }
  std::vector<CellError> errors;
  for (const auto& [row, code] : std::views::enumerate(cells.codes())) {
    values[row] = entry_values[code];
    if (std::isnan(values[row]) && entries[code].is_present() &&
        errors.size() < get_block_row_limit(1))
      errors.emplace_back(
          row, entries[code].first_line,
          std::format("{} in the column {} is not {}; set `date_format`, or name it in `missing`",
                      quote_for_message(entries[code].text), quote_for_message(field.name),
                      field.date_format.empty() ? "an unambiguous date"
                                                : "a date in the format " + field.date_format));
  }
  return errors;
}

}  // namespace ccosil::io
