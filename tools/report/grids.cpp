#include "grids.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <numeric>

#include "markup.h"

namespace ccosil::report {
namespace {

struct Cell {
  /// From −1 to 1.
  double level;
  std::string text;
};

/// `width` is the available width in pixels.
std::string draw_grid(const Grid& grid, double width,
                      const std::function<Cell(size_t, size_t)>& get_cell) {
  constexpr size_t kMaxNameLength = 20;
  const size_t count = grid.names.size();
  const size_t name_length =
      std::min(kMaxNameLength + 1, std::ranges::max(grid.names, {}, &std::string::size).size());
  const double margin = 14 + (7.2 * static_cast<double>(name_length));
  const double cell_size =
      std::clamp(std::floor((width - margin) / static_cast<double>(count)), 13.0, 96.0);
  const bool has_horizontal_labels = margin - 14 <= cell_size;
  const double top = has_horizontal_labels ? 24 : margin;
  const double extent = cell_size * static_cast<double>(count);
  std::string svg = std::format(
      R"(<svg viewBox="0 0 {0} {1}" style="max-width:{0}px" role="img" aria-label="a table of cells">)",
      margin + extent, top + extent);
  for (size_t i = 0; i < count; ++i) {
    const double middle = cell_size * (static_cast<double>(i) + 0.5);
    const std::string name = escape_markup(grid.names[i], kMaxNameLength);
    svg +=
        std::format(R"(<text x="{}" y="{}" class="end">{}</text>)", margin - 6, top + middle, name);
    svg += has_horizontal_labels
               ? std::format(R"(<text x="{}" y="12" class="mid">{}</text>)", margin + middle, name)
               : std::format(R"svg(<text transform="translate({} {})rotate(-90)">{}</text>)svg",
                             margin + middle, top - 6, name);
    for (size_t j = 0; j < count; ++j) {
      const Cell cell = get_cell(i, j);
      const double x = margin + (cell_size * static_cast<double>(j));
      svg += std::format(
          R"(<rect x="{0}" y="{1}" width="{2}" height="{2}" fill="{3}"><title>{4}, {5}: {6}</title></rect>)",
          x, top + middle - (cell_size / 2), cell_size - 1, get_diverging_colour(cell.level), name,
          escape_markup(grid.names[j], kMaxNameLength),
          format_compact(grid.cells[(i * count) + j]));
      if (cell.text.empty()) continue;
      svg += std::format(
          R"(<text x="{}" y="{}" class="mid count{}" style="font-size:{:.1f}px">{}</text>)",
          x + (cell_size / 2), top + middle, std::abs(cell.level) > 0.6 ? " light" : "",
          std::min(12.0, 1.45 * cell_size / static_cast<double>(cell.text.size())), cell.text);
    }
  }
  return svg + "</svg>";
}

/// Keeps cells of small magnitude visible.
double compute_signed_sqrt(double level) {
  return std::copysign(std::sqrt(std::abs(level)), level);
}

}  // namespace

std::string draw_heat_map(const Grid& matrix) {
  const double max_value = std::max(std::ranges::max(matrix.cells), 1e-300);
  return draw_grid(matrix, 520, [&](size_t i, size_t j) {
    return Cell{compute_signed_sqrt(matrix.cells[(i * matrix.names.size()) + j] / max_value), {}};
  });
}

std::string draw_confusion_matrix(const Grid& counts) {
  const size_t size = counts.names.size();
  return draw_grid(counts, is_wide(counts) ? 900 : 520, [&](size_t i, size_t j) {
    const double* const row = &counts.cells[i * size];
    const double fraction = row[j] / std::max(1.0, std::reduce(row, row + size));
    return Cell{
        compute_signed_sqrt(i == j && (!counts.merges_last || i + 1 < size) ? fraction : -fraction),
        row[j] > 0 ? std::format("{:.0f}", row[j]) : ""};
  });
}

}  // namespace ccosil::report
