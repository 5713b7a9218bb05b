#include "layout.h"

#include <ccosil/core/error.h>
#include <ccosil/data/datetime.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "decimal_mark.h"
#include "io/input/cell_syntax.h"

namespace ccosil::io {
namespace {

using Strings = std::vector<std::string>;

struct SampleRow {
  Strings cells;
  size_t last_line;

  [[nodiscard]] size_t count_filled() const {
    return cells.size() - static_cast<size_t>(std::ranges::count(cells, ""));
  }
  [[nodiscard]] std::string_view get_cell(size_t index) const {
    return index < cells.size() ? std::string_view(cells[index]) : "";
  }
};

/// Calls `visit(record, last_line)` for each record that is not blank.
template <class Visit>
void for_each_record(const Strings& lines, Dialect dialect, const Visit& visit) {
  Record record(dialect);
  for (size_t i = 0; i < lines.size(); ++i) {
    record.add_line(lines[i]);
    if (!record.is_open() && !record.is_blank()) visit(record, i + 1);
  }
}

/// The most frequent number of fields. Later rows break ties.
struct WidthMode {
  size_t width = 0;
  size_t frequency = 0;
  size_t row_count = 0;
};

WidthMode find_width_mode(const Strings& lines, Dialect dialect) {
  std::map<size_t, size_t> frequencies;
  WidthMode mode;
  for_each_record(lines, dialect, [&](const Record& record, size_t) {
    ++mode.row_count;
    if (const size_t frequency = ++frequencies[record.field_count()]; frequency >= mode.frequency)
      std::tie(mode.width, mode.frequency) = std::pair(record.field_count(), frequency);
  });
  return mode;
}

char detect_quote(const Strings& lines, std::optional<Quote> declared) {
  if (declared)
    return *declared == Quote::none ? kNoQuote : *declared == Quote::single_quote ? '\'' : '"';
  const auto has_quoted_cell = [](std::string_view line) {
    const auto is_boundary = [&](size_t i) {
      return i >= line.size() || std::string_view(",;\t| ").contains(line[i]);
    };
    const size_t first = line.find('\'');
    const size_t last = line.rfind('\'');
    return first < last && is_boundary(first - 1) && is_boundary(last + 1) &&
           std::ranges::count(line, '\'') % 2 == 0;
  };
  const bool has_double_quotes =
      std::ranges::any_of(lines, [](const auto& line) { return line.contains('"'); });
  return !has_double_quotes &&
                 2 * std::ranges::count_if(lines, has_quoted_cell) >= std::ssize(lines)
             ? '\''
             : '"';
}

/// The delimiter that gives the most rows one width. Semicolons precede commas, which may be
/// decimal.
Dialect detect_dialect(const Strings& lines, char quote) {
  Dialect best{.quote = quote};
  size_t best_frequency = 0;
  for (const char delimiter : {'\t', ';', ',', '|', kSpaces}) {
    const auto [width, frequency, row_count] = find_width_mode(lines, {delimiter, quote});
    if (width < 2 || frequency <= best_frequency) continue;
    // Spaces also follow commas, and occur inside cells: they only resolve ragged tabs.
    if (delimiter == kSpaces && best.delimiter != '\t' && 2 * best_frequency > row_count) continue;
    best.delimiter = delimiter;
    best_frequency = frequency;
  }
  return best;
}

/// A number, a date or a vector: what no column is named.
bool is_value(std::string_view cell) {
  const auto date = read_datetime(cell);
  return parse_formatted_number(cell, '.') || parse_formatted_number(cell, ',') || date.day_first ||
         date.month_first || parse_vector(cell);
}

bool is_word(std::string_view cell) { return !is_missing(cell) && !is_value(cell); }

bool is_expected_name(std::string_view cell, const SourceOptions& options) {
  return is_label_name(cell) || std::ranges::contains(options.expected_names, cell);
}

/// What the first row's cells suggest, column by column.
struct HeaderVotes {
  size_t known = 0;     ///< an expected name that is not a value below
  size_t names = 0;     ///< a word above numbers
  size_t numbers = 0;   ///< a number, and no words below
  size_t repeated = 0;  ///< a word that is a value below
  size_t counting = 0;  ///< its own index, as in a header of 0, 1, 2
};

HeaderVotes count_header_votes(std::span<const SampleRow> rows, size_t width,
                               const SourceOptions& options) {
  constexpr size_t kMaxVotingRows = 200;
  HeaderVotes votes;
  const auto below = rows.first(std::min(rows.size(), kMaxVotingRows)).subspan(1);
  for (size_t i = 0; i < width; ++i) {
    const auto first = rows[0].get_cell(i);
    const auto word_count = std::ranges::count_if(
        below, [&](const SampleRow& row) { return is_word(row.get_cell(i)); });
    const bool is_numeric = 2 * word_count <= std::ssize(below);
    const bool is_repeated =
        std::ranges::any_of(below, [&](const SampleRow& row) { return row.get_cell(i) == first; });
    // A lone "y" may be a class.
    const bool is_expected = is_expected_name(first, options) &&
                             (first.size() > 1 || !below.empty() || !is_label_name(first));
    if (is_word(first)) {
      votes.known += is_expected && (is_numeric || !is_repeated) ? 1 : 0;
      votes.names += is_numeric && (!below.empty() || is_expected) ? 1 : 0;
      votes.repeated += !is_numeric && is_repeated ? 1 : 0;
    }
    votes.numbers += is_numeric && is_value(first) ? 1 : 0;
    votes.counting += first == std::to_string(i) ? 1 : 0;
  }
  return votes;
}

bool detect_header(std::span<const SampleRow> rows, size_t width, const SourceOptions& options) {
  if (options.header) return *options.header;
  const HeaderVotes votes = count_header_votes(rows, width, options);
  if (votes.known > 0) return true;
  if (votes.numbers == 0 && (votes.names > 0 || votes.repeated == 0)) return true;
  const bool counts_up = width >= 3 && votes.counting == width;
  require(votes.names == 0 && !counts_up,
          "line {} could be a header or a row; set `header = true` or `header = false`",
          rows[0].last_line);
  return false;
}

Strings get_header_names(const SampleRow& header, size_t width) {
  auto names = header.cells;
  if (names[0].starts_with("# ")) names[0].erase(0, 2);  // as NumPy writes a header
  if (names[0] == "#" && names.size() == width + 1) names.erase(names.begin());
  // R omits the row names from the header.
  if (names.size() + 1 == width) names.insert(names.begin(), "");
  while (names.size() > width && names.back().empty()) names.pop_back();
  require(names.size() == width, "the header on line {} has {} names, but the rows have {} fields",
          header.last_line, names.size(), width);
  if (names[0].empty()) names[0] = "rownames";
  return names;
}

/// Orange's .tab files have a row of types and a row of roles under the header.
void check_no_type_rows(std::span<const SampleRow> data_rows) {
  constexpr std::array<std::string_view, 5> kRoles{"", "class", "meta", "ignore", "weight"};
  const auto is_role = [&](const std::string& cell) { return std::ranges::contains(kRoles, cell); };
  if (data_rows.size() > 2 && std::ranges::all_of(data_rows[0].cells, is_word) &&
      std::ranges::all_of(data_rows[1].cells, is_role) &&
      data_rows[1].count_filled() < data_rows[1].cells.size())
    fail("lines {} and {} hold the types and roles of the columns, not data; remove them",
         data_rows[0].last_line, data_rows[1].last_line);
}

/// A title fills few cells, with words.
size_t count_title_rows(std::span<const SampleRow> rows, size_t width) {
  const auto is_title = [&](const SampleRow& row) {
    const bool is_sparse = row.count_filled() == 1
                               ? width > 2 || row.cells.size() < width
                               : row.cells.size() != width && 2 * row.count_filled() <= width;
    return (is_sparse && !is_missing(row.cells[0]) && !parse_number(row.cells[0])) ||
           (row.cells[0].starts_with('#') && row.cells.size() < width);
  };
  return std::ranges::find_if_not(rows.first(rows.size() - 1), is_title) - rows.begin();
}

Layout analyse_lines(const Strings& lines, const SourceOptions& options) {
  for (size_t i = 0; i < lines.size(); ++i) {
    if (const auto error = find_encoding_error(lines[i])) fail("line {}: {}", i + 1, *error);
  }
  Layout layout{detect_dialect(lines, detect_quote(lines, options.quote)), {}};
  std::vector<SampleRow> all;
  for_each_record(lines, layout.dialect, [&](const Record& record, size_t line) {
    require(record.field_count() <= kMaxColumns + 1, "line {} has {} columns, and the limit is {}",
            line, record.field_count(), kMaxColumns);
    all.push_back({record.split_cells(), line});
  });
  require(!all.empty(), "it has no rows");
  const size_t full_width = find_width_mode(lines, layout.dialect).width;
  size_t title_count = count_title_rows(all, full_width);
  std::span<SampleRow> rows = std::span(all).subspan(title_count);
  // A separator at the end of every line makes a last column that holds nothing.
  size_t width = full_width;
  while (width > 1 && std::ranges::all_of(rows, [&](const SampleRow& row) {
           return row.get_cell(width - 1).empty();
         }))
    --width;

  SourceMetadata& metadata = layout.metadata;
  metadata.has_header = detect_header(rows, width, options);
  if (!metadata.has_header && options.model_feature_count > 0) {
    // Without a header, a row of the full width is a record, and an empty last cell may be one too.
    while (title_count > 0 && all[title_count - 1].cells.size() == full_width) --title_count;
    rows = std::span(all).subspan(title_count);
    metadata.optional_column_count = full_width - std::exchange(width, full_width);
  }
  if (title_count > 0) {
    layout.skipped_line_count = all[title_count - 1].last_line;
    layout.warnings.emplace_back(
        WarningCode::skipped_lines,
        "skipped the title, up to line " + std::to_string(layout.skipped_line_count));
  }
  metadata.columns =
      make_columns(metadata.has_header ? get_header_names(rows[0], width) : Strings(width));
  if (metadata.has_header) {
    layout.skipped_line_count = rows[0].last_line;
    rows = rows.subspan(1);
    check_no_type_rows(rows);
  }
  DecimalMarkDetector detector(layout.dialect.delimiter);
  for (SampleRow& row : rows) {
    detector.add_row(row.cells, row.last_line);
    row.cells.resize(width);
    layout.sample.push_back(std::move(row.cells));
  }
  layout.decimal = options.decimal ? options.decimal : detector.get_mark();
  return layout;
}

/// The layout from the first row and any header, unless later rows could change it or the schema.
std::optional<Layout> analyse_first_row(Lines& lines, const SourceOptions& options) {
  const Strings first_line = lines.peek(1);
  Strings cells;
  for_each_record(first_line, detect_dialect(first_line, detect_quote(first_line, options.quote)),
                  [&](const Record& record, size_t) { cells = record.split_cells(); });
  const bool has_known_name = std::ranges::any_of(
      cells, [&](const auto& cell) { return is_word(cell) && is_expected_name(cell, options); });
  const bool has_values = 2 * std::ranges::count_if(cells, is_value) >= std::ssize(cells);
  const bool has_header = options.header.value_or(has_known_name && !has_values);
  const bool knows_label = (has_header && has_known_name) || !options.expected_names.empty();
  if (cells.empty() || !knows_label || (!options.header && !has_header && !has_values))
    return std::nullopt;
  const Strings first_lines = lines.peek(has_header ? 2 : 1);
  std::optional<Layout> layout;
  try {
    layout = analyse_lines(first_lines, options);
  } catch (const InvalidArgumentError&) {
    return std::nullopt;  // more lines may resolve it
  }
  const auto hides_type = [](const std::string& cell) {
    const auto [day_first, month_first] = read_datetime(cell);
    return is_missing(cell) || (day_first && month_first && cell.find_first_of("-/") <= 2);
  };
  const bool is_sufficient =
      layout->sample.size() == 1 && layout->metadata.has_header == has_header &&
      (options.model_feature_count > 0 || std::ranges::none_of(layout->sample[0], hides_type));
  return is_sufficient ? layout : std::nullopt;
}

}  // namespace

Layout detect_layout(Lines& lines, const SourceOptions& options) {
  if (auto layout = options.is_live ? analyse_first_row(lines, options) : std::nullopt)
    return std::move(*layout);
  return analyse_lines(lines.peek(kSampleSize), options);
}

}  // namespace ccosil::io
