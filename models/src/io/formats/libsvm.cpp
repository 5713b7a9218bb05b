#include "libsvm.h"

#include <ccosil/core/error.h>

#include <algorithm>
#include <deque>
#include <format>
#include <limits>
#include <utility>

#include "io/input/cell_syntax.h"

namespace ccosil::io {
namespace {

struct SparseRow {
  std::int64_t line = 0;
  std::string label;
  /// By ascending index.
  std::vector<std::pair<size_t, double>> cells;
  std::string row_error;
};

std::string_view strip_comment(std::string_view line) {
  return trim(line.substr(0, line.find('#')));
}

SparseRow parse_sparse_row(std::string_view line) {
  SparseRow row;
  const auto reject = [](std::string row_error) {
    return SparseRow{0, {}, {}, std::move(row_error)};
  };
  if (const auto error = find_encoding_error(line)) return reject(std::string(*error));
  for (bool first = true; !line.empty(); first = false) {
    const auto token = line.substr(0, line.find_first_of(" \t"));
    line = trim(line.substr(token.size()));
    const size_t colon = token.find(':');
    if (first && colon == std::string_view::npos) {
      if (token.find_first_of(",;|") != std::string_view::npos)
        return reject("the label " + quote_for_message(token) +
                      " is a list, and a row has one label");
      row.label = token;
    } else if (!token.starts_with("qid:")) {
      const auto index = parse_index(token.substr(0, colon));
      const auto cell = token.substr(colon == std::string_view::npos ? 0 : colon + 1);
      const auto value = parse_number(cell);
      if (colon == std::string_view::npos || !index || (!value && !is_missing(cell)))
        return reject(quote_for_message(token) + " is not an index:number pair");
      row.cells.emplace_back(*index, value.value_or(std::numeric_limits<double>::quiet_NaN()));
    }
  }
  const auto index_projection = &std::pair<size_t, double>::first;
  std::ranges::sort(row.cells, {}, index_projection);
  const auto duplicate = std::ranges::adjacent_find(row.cells, {}, index_projection);
  return duplicate == row.cells.end()
             ? row
             : reject(std::format("it has the index {} twice", duplicate->first));
}

class LibsvmSource : public Source {
 public:
  LibsvmSource(Lines lines, const SourceOptions& options)
      : lines_(std::move(lines)),
        is_live_(options.is_live),
        needs_labels_(options.model_feature_count == 0) {
    const auto& expected = options.expected_names;
    first_index_ = expected.size() > 1 && expected[1] == "x0" ? 0 : 1;
    feature_count_ = std::max<size_t>(expected.size(), 2) - 1;
    if (expected != make_libsvm_names(first_index_, feature_count_)) detect_feature_count();
    metadata_ = {.columns = make_columns(make_libsvm_names(first_index_, feature_count_),
                                         DeclaredType::numeric),
                 .is_sparse = true};
    metadata_.columns.front().type = DeclaredType::none;
  }

  [[nodiscard]] const SourceMetadata& metadata() const override { return metadata_; }

  std::optional<Block> read_block() override {
    const size_t max_count = get_block_row_limit(feature_count_);
    while (pending_rows_.size() < max_count &&
           (!is_live_ || pending_rows_.empty() || lines_.is_ready()) && read_line()) {
    }
    if (pending_rows_.empty()) return std::nullopt;
    const size_t count = std::min(max_count, pending_rows_.size());
    std::vector columns(feature_count_, std::vector<double>(count));
    Block block;
    const auto labels = std::make_shared<std::vector<std::string>>();
    block.storage = labels;
    for (size_t i = 0; i < count; ++i, pending_rows_.pop_front()) {
      SparseRow& row = pending_rows_.front();
      if (!row.row_error.empty()) block.row_errors[i] = row.row_error;
      for (const auto& [index, value] : row.cells) {
        const bool is_known = index >= first_index_ && index < first_index_ + feature_count_;
        if (is_known) columns[index - first_index_][i] = value;
        ignored_count_ += is_known ? 0 : 1;
      }
      block.lines.push_back(row.line);
      labels->push_back(std::move(row.label));
    }
    block.columns.emplace_back(std::vector<std::string_view>(labels->begin(), labels->end()));
    std::ranges::move(columns, std::back_inserter(block.columns));
    return block;
  }

  Warnings take_warnings() override {
    if (ignored_count_ == 0) return {};
    return {{WarningCode::ignored_values,
             std::format("ignored {} whose index is outside those of training, {} to {}",
                         format_count(std::exchange(ignored_count_, 0), "value"), first_index_,
                         first_index_ + feature_count_ - 1)}};
  }

 private:
  /// Returns false at the end of the file.
  bool read_line() {
    const auto line = lines_.read_line();
    if (line && !strip_comment(*line).empty())
      pending_rows_.emplace_back(parse_sparse_row(strip_comment(*line))).line =
          lines_.line_number();
    return line.has_value();
  }

  void detect_feature_count() {
    size_t last = 1;
    first_index_ = 1;
    while (read_line()) {
      if (pending_rows_.empty() || pending_rows_.back().cells.empty()) continue;
      first_index_ = std::min(first_index_, pending_rows_.back().cells.front().first);
      last = std::max(last, pending_rows_.back().cells.back().first);
      require(last - first_index_ < kMaxFeatures,
              "line {} has the index {}, and the limit is {} features", lines_.line_number(), last,
              kMaxFeatures);
      check_cell_count(pending_rows_.size(), last);
    }
    feature_count_ = last + 1 - first_index_;
    require(pending_rows_.empty() ||
                std::ranges::any_of(pending_rows_,
                                    [](const SparseRow& row) { return !row.label.empty(); }) ||
                !needs_labels_,
            "no line starts with a plain label; a weight, as in label:weight, cannot be read, so "
            "remove the weights");
  }

  Lines lines_;
  bool is_live_;
  bool needs_labels_;
  size_t first_index_ = 1;
  size_t feature_count_ = 0;
  size_t ignored_count_ = 0;
  SourceMetadata metadata_;
  std::deque<SparseRow> pending_rows_;
};

}  // namespace

std::vector<std::string> make_libsvm_names(size_t first, size_t count) {
  std::vector<std::string> names{"label"};
  for (size_t i = 0; i < count; ++i) names.push_back("x" + std::to_string(first + i));
  return names;
}

bool looks_like_libsvm(const std::vector<std::string>& lines) {
  size_t sparse_count = 0;
  size_t other_count = 0;
  for (const auto& raw_line : lines) {
    const auto line = strip_comment(raw_line);
    const SparseRow row = parse_sparse_row(line);
    // A line whose label cannot be read is still LIBSVM if its other tokens are.
    const auto rest = trim(line.substr(std::min(line.find(' '), line.size())));
    const bool has_pairs =
        !row.cells.empty() || (line.find_first_not_of("0123456789+-.,:") == line.find(' ') &&
                               !parse_sparse_row(rest).cells.empty());
    sparse_count += has_pairs ? 1 : 0;
    other_count += has_pairs || row.row_error.empty() ? 0 : 1;
  }
  return sparse_count > 0 && sparse_count >= other_count;
}

std::unique_ptr<Source> open_libsvm(Lines lines, const SourceOptions& options) {
  return std::make_unique<LibsvmSource>(std::move(lines), options);
}

}  // namespace ccosil::io
