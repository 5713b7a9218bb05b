#include <ccosil/analysis/order_dependence.h>
#include <ccosil/core/tensors.h>
#include <ccosil/data/column_names.h>
#include <ccosil/io/read_table.h>

#include <algorithm>
#include <filesystem>

#include "io/columns/identifier_detection.h"
#include "io/columns/inference.h"
#include "io/columns/schema_exchange.h"
#include "io/columns/totals.h"
#include "io/formats/formats.h"
#include "io/input/cell_syntax.h"
#include "io/input/error_context.h"
#include "io/input/parallel.h"
#include "read_labels.h"
#include "value_grid.h"

namespace ccosil::io {
namespace {

size_t get_file_size(const std::string& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  return error ? 0 : size;
}

/// Collects some files, column by column.
class DatasetBuilder {
 public:
  /// `labels` are for files without a label column.
  explicit DatasetBuilder(ReadOptions options, std::optional<Labels> labels = {})
      : options_(std::move(options)), given_labels_(std::move(labels)) {}

  /// Without `source`, the file is empty.
  void add_file(const std::string& path, Source* source) {
    file_row_counts_.push_back(0);
    if (source == nullptr) return;
    const SourceMetadata& metadata = source->metadata();
    if (columns_.empty()) start(metadata);
    require(metadata.columns.size() == columns_.size(),
            "it has {} columns, but the first file has {}", metadata.columns.size(),
            columns_.size());
    // Pairs of a column of this file and the column that it is read into.
    std::vector<std::pair<size_t, size_t>> used;
    for (const auto& [file_index, column] : std::views::enumerate(metadata.columns)) {
      const size_t index = find_index(column.name);
      const ColumnUse use = get_column_use(metadata_.columns[index], declarations_[index]);
      source->set_column_use(file_index, use);
      if (use != ColumnUse::skip) used.emplace_back(file_index, index);
    }
    const size_t first_row = grid_.row_count();
    for (auto block = source->read_block(); block;) {
      for (const auto& [row, error] : block->row_errors)
        fail("{} {}: {}", metadata.position_name, block->lines[row], error);
      const size_t offset = grid_.row_count();
      check_cell_count(offset + block->lines.size(), columns_.size());
      // A later file at least doubles the capacity, or many small ones would each copy all before
      // them.
      grid_.add_rows(
          block->lines.size(),
          first_row + std::max(first_row, source->estimate_row_count(get_file_size(path))));
      file_row_counts_.back() += std::ssize(block->lines);
      // One thread reads ahead while the others convert the columns.
      std::optional<Block> next;
      run_in_parallel(used.size() + 1, used.size() * block->lines.size(), [&](size_t task) {
        if (task == 0) return void(next = source->read_block());
        const auto [file_index, index] = used[task - 1];
        columns_[index].add_cells(*block, file_index, &grid_.get_column(index)[offset]);
      });
      if (!next && ends_in_totals(*block, first_row, used))
        fail("{} {}: {}", metadata.position_name, block->lines.back(), kTotalsError);
      block = std::move(next);
    }
    warnings_.append_range(source->take_warnings());
  }

  Dataset finish(const AllGather& all_gather) {
    FileSummary summary = summarize();
    if (all_gather) summary = exchange_summaries(summary, all_gather);
    require(!summary.statistics.empty(), "it has no rows");
    if (grid_.row_count() == 0) start(summary.metadata);
    auto [schema, warnings, serial_columns] =
        infer_schema(summary.metadata, summary.statistics, options_, InferenceScope::all_rows);
    warnings_.append_range(warnings);
    Labels labels = read_label_column(schema);
    const auto labelled = labels.case_ids();
    require(labelled.size(0) > 0 || all_gather, "no row has a label in the column {}",
            quote_for_message(schema.label));
    for (const auto& name : serial_columns) {
      if (!labels.is_absent()) check_uninformative(name, labels);
    }
    if (!schema.group.empty())
      labels = labels.with_groups(read_groups(schema.group).take(labelled));
    if (options_.weight) labels = labels.with_weights(read_weights(labelled));
    if (!schema.id.empty()) labels = labels.with_ids(read_ids(schema.id, labelled));
    Table table = take_features(std::move(schema));
    if (std::cmp_less(labelled.size(0), grid_.row_count())) {
      warnings_.emplace_back(WarningCode::skipped_rows,
                             "skipped " +
                                 format_count(grid_.row_count() - labelled.size(0), "row") +
                                 " with no label");
      table = table.select(labelled);
    }
    return {table, labels, std::move(warnings_), file_row_counts_};
  }

 private:
  void start(const SourceMetadata& metadata) {
    metadata_ = metadata;
    declarations_ = resolve_declarations(metadata, options_);
    grid_ = ValueGrid(metadata.columns.size());
    columns_.clear();
    index_by_name_.clear();
    for (const auto& [column, declaration] : std::views::zip(metadata.columns, declarations_)) {
      index_by_name_[column.name] = columns_.size();
      CellRules rules = make_cell_rules(column, declaration);
      // Declared classes may be fractions, which a builder would otherwise keep only as numbers.
      if (options_.task == Task::classification &&
          (declaration.role == ColumnRole::label || is_label_name(column.name)))
        rules.mode = StorageMode::text;
      // Typed datetimes arrive as seconds, unless a file gives their format.
      if (column.type == DeclaredType::datetime && rules.mode == StorageMode::either &&
          declaration.role != ColumnRole::label)
        rules.mode = StorageMode::numbers;
      columns_.emplace_back(std::move(rules));
    }
  }

  [[nodiscard]] size_t find_index(const std::string& name) const {
    if (index_by_name_.contains(name)) return index_by_name_.at(name);
    const auto found = find_column(metadata_.get_names(), name);
    if (!found) fail("the column {} is not in every file", quote_for_message(name));
    return *found;
  }

  /// Whether the last row of a file, whose rows start at `first_row`, is a row of totals.
  [[nodiscard]] bool ends_in_totals(const Block& block, size_t first_row,
                                    const std::vector<std::pair<size_t, size_t>>& used) const {
    return has_total_caption(block) &&
           std::ranges::any_of(used | std::views::values, [&](size_t index) {
             RunningSum sum;
             sum.add(grid_.get_column(index).subspan(first_row));
             return sum.ends_in_sum();
           });
  }

  FileSummary summarize() {
    if (grid_.row_count() == 0) return {};
    statistics_.resize(columns_.size());
    run_in_parallel(columns_.size(), columns_.size() * grid_.row_count(), [&](size_t i) {
      ColumnStatistics& statistics = statistics_[i] = columns_[i].compute_statistics();
      statistics.is_serial = statistics.number_count > 0 && statistics.fraction_count == 0 &&
                             is_serial(grid_.get_column(i));
    });
    return {metadata_, statistics_};
  }

  /// Row numbers that predict the label are either a leak or a real quantity, such as a day.
  void check_uninformative(const std::string& name, const Labels& labels) const {
    const auto cells = grid_.get_column(find_index(name));
    const auto values =
        torch::from_blob(cells.data(), {std::ssize(cells)}, torch::kDouble).take(labels.case_ids());
    require(!depends_on_order(labels.values().take(stable_argsort(values))),
            "the column {} looks like a row number, yet it predicts the label; name it in `ignore` "
            "if the rows are sorted by label, or in `include` if it is a quantity",
            quote_for_message(name));
  }

  [[nodiscard]] Labels read_label_column(const Schema& schema) const {
    const auto row_count = static_cast<int64_t>(grid_.row_count());
    if (schema.label.empty()) {
      const Labels labels = given_labels_ ? *given_labels_ : Labels::none(row_count);
      require(labels.values().size(0) == row_count, "it has {} rows, but there are {} labels",
              row_count, labels.values().size(0));
      return labels.with_case_ids(torch::arange(row_count));
    }
    const size_t label = find_index(schema.label);
    return read_labels({metadata_.columns[label], declarations_[label], columns_[label],
                        grid_.get_column(label), metadata_.position_name},
                       options_.task, schema.similar_labels);
  }

  [[nodiscard]] torch::Tensor read_groups(const std::string& name) const {
    const size_t index = find_index(name);
    const ColumnBuilder& column = columns_[index];
    const auto numbers = grid_.get_column(index);
    // A builder drops the text of a column only if it has very many distinct integers.
    require(column.has_text() || statistics_[index].word_count == 0,
            "the column {} has too many values; name it in `group` or `ignore`",
            quote_for_message(name));
    std::vector<double> keys(numbers.begin(), numbers.end());
    for (const auto& [row, code] : std::views::enumerate(column.codes()))
      keys[row] = column.entries()[code].is_present() ? static_cast<double>(code) : NAN;
    const auto values = torch::tensor(keys, torch::kDouble);
    const auto missing_rows = values.isnan().nonzero().squeeze(1);
    if (options_.group && missing_rows.size(0) > 0)
      fail("row {} has no group in the column {}", missing_rows[0].item<int64_t>() + 1,
           quote_for_message(name));
    // A row without an inferred group is a group of its own.
    return unique_with_inverse(values.nan_to_num(0))
        .second.index_copy_(0, missing_rows, -1 - missing_rows);
  }

  [[nodiscard]] torch::Tensor read_weights(const torch::Tensor& rows) const {
    const auto index = static_cast<size_t>(
        std::ranges::find(declarations_, ColumnRole::weight, &Declaration::role) -
        declarations_.begin());
    const std::string& name = metadata_.columns[index].name;
    const ColumnStatistics& statistics = statistics_[index];
    if (statistics.word_count > 0)
      fail("{} {}: {}", metadata_.position_name, statistics.first_word_line,
           format_not_a_number(name, statistics.first_word));
    const auto numbers = grid_.get_column(index);
    const auto weights =
        torch::tensor(at::ArrayRef<double>(numbers.data(), numbers.size()), torch::kDouble)
            .take(rows);
    if (const auto missing = rows.masked_select(weights.isnan()); missing.numel() > 0)
      fail("row {} has no weight in the column {}", missing[0].item<int64_t>() + 1,
           quote_for_message(name));
    return weights;
  }

  [[nodiscard]] std::vector<std::string> read_ids(const std::string& name,
                                                  const torch::Tensor& rows) const {
    auto texts = columns_[find_index(name)].get_texts();
    std::vector<std::string> ids;
    for (const int64_t row : to_vector<int64_t>(rows)) ids.push_back(std::move(texts[row]));
    return ids;
  }

  Table take_features(Schema schema) {
    std::vector<size_t> indices;
    for (const Field& field : schema.features) {
      const size_t index = indices.emplace_back(find_index(field.name));
      const bool is_numeric = field.type == ColumnType::numeric || field.type == ColumnType::vector;
      if (is_numeric && !statistics_.empty() && statistics_[index].word_count > 0)
        fail("{} {}: {}. `categorical` or `ignore` on the column would also do",
             metadata_.position_name, statistics_[index].first_word_line,
             format_not_a_number(field.name, statistics_[index].first_word));
    }
    std::vector<std::vector<CellError>> errors(indices.size());
    run_in_parallel(indices.size(), indices.size() * grid_.row_count(), [&](size_t i) {
      errors[i] = convert_text_cells(columns_[indices[i]], schema.features[i],
                                     grid_.get_column(indices[i]));
    });
    for (const CellError& error : errors | std::views::join)
      fail("{} {}: {}", metadata_.position_name, error.line, error.message);
    return grid_.take_table(std::move(schema), indices);
  }

  ReadOptions options_;
  std::optional<Labels> given_labels_;
  SourceMetadata metadata_;
  std::vector<Declaration> declarations_;
  std::map<std::string, size_t> index_by_name_;
  std::vector<ColumnBuilder> columns_;
  std::vector<ColumnStatistics> statistics_;
  ValueGrid grid_{0};
  std::vector<int64_t> file_row_counts_;
  Warnings warnings_;
};

/// The columns that cover several sparse files, in this process and in the others.
std::vector<std::string> find_sparse_columns(const std::vector<std::string>& paths,
                                             const SourceOptions& options,
                                             const AllGather& all_gather) {
  size_t first_index = 1;
  size_t last_index = 0;
  for (const auto& path : paths) {
    if (get_file_size(path) == 0) continue;
    const auto source = with_path_in_errors(path, [&] { return open_source(path, options); });
    const auto& columns = source->metadata().columns;
    if (!source->metadata().is_sparse) break;
    if (columns[1].name == "x0") first_index = 0;
    last_index = std::max(last_index, parse_index(columns.back().name.substr(1)).value_or(0));
  }
  for (const auto& message :
       all_gather ? all_gather(std::to_string(first_index) + std::to_string(last_index))
                  : std::vector<std::string>()) {
    if (message.starts_with('0')) first_index = 0;
    last_index = std::max(last_index, parse_index(message.substr(1)).value_or(0));
  }
  return last_index == 0 ? options.expected_names
                         : make_libsvm_names(first_index, last_index + 1 - first_index);
}

}  // namespace

Dataset read_tables(const std::vector<std::string>& paths, const ReadOptions& options,
                    const AllGather& all_gather) {
  require(paths.size() == 1 || !options.format.label_file,
          "`label_file` goes with one data file, not with {}", paths.size());
  const bool has_parts = paths.size() > 1 || all_gather;
  SourceOptions source_options = make_source_options(options);
  if (has_parts)
    source_options.expected_names = find_sparse_columns(paths, source_options, all_gather);
  DatasetBuilder builder(options);
  for (const auto& path : paths) {
    const bool is_empty_part =
        has_parts && std::filesystem::is_regular_file(path) && get_file_size(path) == 0;
    with_path_in_errors(path, [&] {
      builder.add_file(path, is_empty_part ? nullptr : open_source(path, source_options).get());
    });
  }
  return with_path_in_errors(paths.size() == 1 ? paths[0] : "the data",
                             [&] { return builder.finish(all_gather); });
}

Dataset read_table(const std::string& path, const ReadOptions& options) {
  return read_tables({path}, options);
}

Dataset read_table(ArrowArrayStream* stream, const std::optional<Labels>& labels,
                   const ReadOptions& options) {
  require(stream != nullptr, "the Arrow stream is a null pointer");
  require(!options.label && !options.format.label_file,
          "an Arrow stream takes its labels as an argument, not from `label` or `label_file`");
  ReadOptions unlabelled = options;
  unlabelled.label_presence = LabelPresence::absent;
  SourceOptions source_options = make_source_options(options);
  source_options.stream = stream;
  DatasetBuilder builder(unlabelled, labels);
  return with_path_in_errors(kStreamName, [&] {
    builder.add_file({}, open_source({}, source_options).get());
    return builder.finish({});
  });
}

Table apply_read_options(const Table& table, const ReadOptions& options) {
  require(!options.id && options.ignore.empty() && options.include.empty() &&
              options.categorical.empty() && options.datetime.empty(),
          "`id`, `ignore`, `include`, `categorical` and `datetime` need a table with named "
          "columns, not an array");
  return table.with_missing_markers(options.missing);
}

}  // namespace ccosil::io
