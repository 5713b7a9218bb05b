#include "label_file.h"

#include <algorithm>
#include <cmath>

#include "io/input/cell_syntax.h"
#include "io/input/error_context.h"
#include "io/input/lines.h"
#include "npy/npy.h"
#include "records.h"

namespace ccosil::io {
namespace {

struct LabelList {
  std::vector<std::string> labels;
  std::optional<std::string> header;
  DeclaredType type = DeclaredType::none;

  void take_header() {
    header = labels.front();
    labels.erase(labels.begin());
  }
};

LabelList read_array_labels(Bytes bytes) {
  const auto source = open_npy(std::move(bytes), {});
  const auto& columns = source->metadata().columns;
  require(columns.size() == 1, "it has {} columns, and labels are one", columns.size());
  LabelList list{{}, {}, columns.front().type};
  while (const auto block = source->read_block()) {
    if (const auto* numbers = std::get_if<std::vector<double>>(block->columns.data())) {
      for (const double number : *numbers)
        list.labels.push_back(std::isnan(number) ? "" : format_number(number));
    } else {
      for (const auto cell : std::get<Block::Texts>(block->columns[0]))
        list.labels.emplace_back(cell);
    }
  }
  return list;
}

LabelList read_text_labels(Bytes bytes) {
  LabelList list;
  auto& labels = list.labels;
  labels = read_cell_lines(std::move(bytes), "label");
  while (!labels.empty() && labels.back().empty()) labels.pop_back();
  // A wrong guess cannot shift the labels unnoticed, because the rows are counted.
  if (!labels.empty() && !is_missing(labels[0]) && !parse_number(labels[0]) &&
      std::ranges::count(labels, labels[0]) == 1)
    list.take_header();
  return list;
}

size_t count_rows(Source& source) {
  size_t row_count = 0;
  while (const auto block = source.read_block()) row_count += block->lines.size();
  return row_count;
}

class LabelFileSource final : public Source {
 public:
  LabelFileSource(std::unique_ptr<Source> features, std::string path, LabelList list)
      : features_(std::move(features)),
        path_(std::move(path)),
        metadata_(features_->metadata()),
        list_(std::move(list)) {
    require(std::ranges::none_of(metadata_.columns, is_label_name, &SourceColumn::name),
            "it has a label column of its own; leave `label_file` unset");
    metadata_.columns.push_back({"label", metadata_.columns.back().number + 1, list_.type});
    metadata_.has_attached_label = true;
  }

  [[nodiscard]] const SourceMetadata& metadata() const override { return metadata_; }
  [[nodiscard]] size_t estimate_row_count(size_t /*file_bytes*/) const override {
    return list_.labels.size();
  }
  Warnings take_warnings() override { return features_->take_warnings(); }

  void set_column_use(size_t column, ColumnUse use) override {
    if (column + 1 < metadata_.columns.size()) features_->set_column_use(column, use);
  }

  std::optional<Block> read_block() override {
    auto block = features_->read_block();
    const auto first = list_.labels.begin() + static_cast<std::int64_t>(row_count_);
    if (block) row_count_ += block->lines.size();
    if (block ? row_count_ > list_.labels.size() : row_count_ < list_.labels.size()) {
      fail("it has {}{} rows, but {} has {} labels{}", block ? "at least " : "", row_count_, path_,
           list_.labels.size(),
           list_.header ? " under the header " + quote_for_message(*list_.header) : "");
    }
    if (block) block->columns.emplace_back(Block::Texts(first, first + std::ssize(block->lines)));
    return block;
  }

 private:
  std::unique_ptr<Source> features_;
  std::string path_;
  SourceMetadata metadata_;
  LabelList list_;
  size_t row_count_ = 0;
};

}  // namespace

std::vector<std::string> read_cell_lines(Bytes bytes, std::string_view noun) {
  std::vector<std::string> cells;
  Lines lines(std::move(bytes));
  while (const auto line = lines.read_line()) {
    if (const auto error = find_encoding_error(*line))
      fail("line {}: {}", lines.line_number(), *error);
    Record record({','});
    record.add_line(*line);
    record.trim_to(1);
    require(record.field_count() == 1 && !record.is_open(),
            "line {} holds more than one {}; save one column, and quote a cell with a comma",
            lines.line_number(), noun);
    cells.push_back(record.split_cells().front());
  }
  return cells;
}

std::unique_ptr<Source> attach_label_file(
    const std::function<std::unique_ptr<Source>()>& open_features, const std::string& path,
    const std::optional<std::string>& encoding, bool can_reopen) {
  LabelList list = with_path_in_errors(path, [&] {
    auto bytes = open_bytes(path);
    if (peek_bytes(bytes, 6) == "\x93NUMPY") return read_array_labels(std::move(bytes));
    return read_text_labels(encoding ? decode_bytes(std::move(bytes), *encoding)
                                     : std::move(bytes));
  });
  // pandas names an unnamed column 0.
  if (can_reopen && list.type == DeclaredType::none && !list.header && !list.labels.empty() &&
      list.labels[0] == "0" && count_rows(*open_features()) + 1 == list.labels.size())
    list.take_header();
  return std::make_unique<LabelFileSource>(open_features(), path, std::move(list));
}

}  // namespace ccosil::io
