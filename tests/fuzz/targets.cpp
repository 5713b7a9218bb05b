#include "targets.h"

#include <ccosil/core/error.h>
#include <ccosil/data/datetime.h>
#include <ccosil/data/text.h>

#include <algorithm>
#include <cmath>

#include "io/columns/inference.h"
#include "io/formats/arff/arff.h"
#include "io/formats/formats.h"
#include "io/formats/npy/npy.h"
#include "io/input/cell_syntax.h"
#include "serialization/safetensors.h"

namespace ccosil::testing {
namespace {

void check_invariant(bool holds, const char* description) {
  if (!holds) throw std::logic_error(description);
}

/// Returns short chunks, so that lines and cells straddle reads.
io::Bytes make_chunked_bytes(std::string_view bytes) {
  return [bytes](std::span<char> buffer) mutable {
    const size_t count = bytes.copy(buffer.data(), std::min(buffer.size(), 1 + (bytes.size() / 2)));
    bytes.remove_prefix(count);
    return count;
  };
}

void read_source(const std::unique_ptr<io::Source>& source) {
  const io::SourceMetadata& metadata = source->metadata();
  std::vector columns(metadata.columns.size(), io::ColumnBuilder({}));
  while (const auto block = source->read_block()) {
    check_invariant(!block->lines.empty() && block->columns.size() == columns.size(),
                    "a block has rows, and every column");
    std::vector<double> numbers(block->lines.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      check_invariant(std::visit([](const auto& cells) { return cells.size(); },
                                 block->columns[i]) == block->lines.size(),
                      "a column has a cell for each row");
      columns[i].add_cells(*block, i, numbers.data());
    }
  }
  std::vector<io::ColumnStatistics> statistics;
  std::ranges::transform(columns, std::back_inserter(statistics),
                         &io::ColumnBuilder::compute_statistics);
  io::ReadOptions options;
  if (metadata.is_array) options.label = "1";
  for (const Field& field :
       io::infer_schema(metadata, statistics, options, io::InferenceScope::all_rows)
           .schema.features)
    check_invariant(!io::find_encoding_error(field.name), "a column's name is UTF-8");
}

void read_container(std::string_view bytes) {
  for (const auto& [name, entry] : safetensors::parse(bytes).tensors) {
    check_invariant(entry.bytes.data() >= bytes.data() &&
                        entry.bytes.data() + entry.bytes.size() <= bytes.data() + bytes.size(),
                    "a tensor lies inside the file");
  }
  require(safetensors::has_valid_checksum(bytes), "the checksum does not match");
}

void parse_cell(std::string_view cell) {
  const auto [day_first, month_first] = read_datetime(cell);
  for (const auto& seconds : {day_first, month_first}) {
    if (!seconds) continue;
    const auto round_trip = parse_datetime(format_datetime(*seconds));
    check_invariant(!round_trip || std::abs(*round_trip - *seconds) < 1,
                    "a formatted datetime parses to the same value");
  }
  for (const char decimal : {'.', ','}) {
    const auto number = io::parse_formatted_number(cell, decimal);
    check_invariant(!number || std::isfinite(number->value), "a number is finite");
  }
  check_invariant(io::parse_vector(cell).value_or(std::vector<double>()).size() <= cell.size(),
                  "a component takes a character");
  check_invariant(!io::find_encoding_error(escape_controls(cell)), "escaped text is UTF-8");
}

}  // namespace

bool feed_parser(std::string_view parser, std::string_view bytes) try {
  if (parser == "model") {
    read_container(bytes);
  } else if (parser == "cell") {
    parse_cell(bytes);
  } else if (parser == "npy") {
    read_source(io::open_npy(make_chunked_bytes(bytes), {}));
  } else if (parser == "layout") {
    read_source(io::open_text(make_chunked_bytes(bytes), {}));
  } else {
    check_invariant(parser == "arff" || parser == "libsvm", "the parser's name is known");
    read_source((parser == "arff" ? io::open_arff : io::open_libsvm)(
        io::Lines(make_chunked_bytes(bytes)), {}));
  }
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace ccosil::testing
