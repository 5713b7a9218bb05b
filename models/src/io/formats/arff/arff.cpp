#include "arff.h"

#include <ccosil/core/error.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "arff_syntax.h"
#include "io/input/cell_syntax.h"

namespace ccosil::io {
namespace {

class ArffSource : public Source {
 public:
  ArffSource(Lines lines, const SourceOptions& options)
      : lines_(std::move(lines)), is_live_(options.is_live) {
    read_header();
    require(!attributes_.empty(), "it declares no @attribute");
    metadata_.columns = make_columns(attributes_ | std::views::transform(&arff::Attribute::name) |
                                     std::ranges::to<std::vector>());
    for (auto [column, attribute] : std::views::zip(metadata_.columns, attributes_))
      std::tie(column.type, column.date_format) = std::tie(attribute.type, attribute.date_format);
    // The types are declared, so a stream needs more than its first row only to find the label.
    if (options.is_live && options.model_feature_count == 0)
      first_block_size_ = !options.expected_names.empty() ||
                                  std::ranges::any_of(metadata_.get_names(), is_label_name)
                              ? 1
                              : kSampleSize;
  }

  [[nodiscard]] const SourceMetadata& metadata() const override { return metadata_; }

  std::optional<Block> read_block() override {
    Block block;
    const auto storage = std::make_shared<std::vector<std::vector<std::string>>>();
    auto& rows = *storage;
    block.storage = storage;
    const size_t exact_size = std::exchange(first_block_size_, 0);
    const size_t row_limit = exact_size > 0 ? exact_size : get_block_row_limit(attributes_.size());
    for (size_t bytes = 0; rows.size() < row_limit && bytes < kBlockBytes &&
                           (!is_live_ || exact_size > 0 || rows.empty() || lines_.is_ready());) {
      const auto line = lines_.read_line();
      if (!line) break;
      if (arff::is_blank(*line)) continue;
      bytes += line->size();
      block.lines.push_back(lines_.line_number());
      try {
        if (const auto error = find_encoding_error(*line)) fail("{}", *error);
        rows.push_back(arff::parse_row(*line, attributes_));
      } catch (const Error& error) {
        block.row_errors[rows.size()] = error.what();
        rows.emplace_back(attributes_.size());
      }
    }
    if (rows.empty()) return std::nullopt;
    for (size_t i = 0; i < attributes_.size(); ++i) {
      std::vector<std::string_view> cells;
      cells.reserve(rows.size());
      for (const auto& row : rows) cells.emplace_back(row[i]);
      block.columns.emplace_back(std::move(cells));
    }
    return block;
  }

 private:
  void read_header() {
    while (const auto line = lines_.read_line()) {
      if (arff::is_blank(*line) || arff::starts_with_keyword(*line, "@relation")) continue;
      if (arff::starts_with_keyword(*line, "@data")) return;
      try {
        if (const auto error = find_encoding_error(*line)) fail("{}", *error);
        require(arff::starts_with_keyword(*line, "@attribute"),
                "{} is neither @attribute nor @data", quote_for_message(*line));
        require(attributes_.size() < kMaxColumns, "there are more attributes than the limit of {}",
                kMaxColumns);
        attributes_.push_back(arff::parse_attribute(*line));
      } catch (const Error& error) {
        fail("line {}: {}", lines_.line_number(), error.what());
      }
    }
    fail("it has no @data line");
  }

  Lines lines_;
  bool is_live_;
  size_t first_block_size_ = 0;
  std::vector<arff::Attribute> attributes_;
  SourceMetadata metadata_;
};

}  // namespace

bool looks_like_arff(const std::vector<std::string>& lines) {
  const auto first = std::ranges::find_if_not(lines, arff::is_blank);
  return first != lines.end() && arff::starts_with_keyword(*first, "@relation");
}

std::unique_ptr<Source> open_arff(Lines lines, const SourceOptions& options) {
  return std::make_unique<ArffSource>(std::move(lines), options);
}

}  // namespace ccosil::io
