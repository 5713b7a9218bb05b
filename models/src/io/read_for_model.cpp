// Whole files under a model's schema.
#include <ccosil/core/tensors.h>
#include <ccosil/data/text.h>
#include <ccosil/io/read_cases.h>
#include <ccosil/io/table_reader.h>
#include <ccosil/predictors/weighted.h>
#include <ccosil/similarity/metric.h>

#include "io/input/error_context.h"
#include "io/input/source.h"

namespace ccosil::io {
namespace {

/// Calls `select(block)` for the rows to keep of each block, and joins them.
template <class Select>
Table collect_rows(const std::string& path, TableReader& reader, const Select& select) {
  const Schema& schema = reader.schema();
  std::vector<Table> parts;
  size_t row_count = 0;
  while (const auto block = reader.read_block()) {
    block->check_rows();
    row_count += static_cast<size_t>(parts.emplace_back(select(*block)).row_count());
    with_path_in_errors(path, [&] { check_cell_count(row_count, schema.features.size()); });
  }
  return parts.empty()
             ? Table(schema, torch::empty({0, std::ssize(schema.features)}, torch::kDouble))
             : concatenate(parts);
}

/// An untrained model with the schema, the column statistics and the classes of `training`.
Model make_reference_model(const Dataset& training) {
  const auto& values = training.labels.values();
  const auto [classes, codes] = unique_with_inverse(values);
  // One row of each class, or two regression targets.
  const auto rows = training.labels.is_regression()
                        ? torch::stack({values.argmin(), values.argmax()})
                        : torch::zeros_like(classes).scatter_reduce_(
                              0, codes, torch::arange(values.size(0)), "amax");
  const Preprocessor preprocessor(training.table);
  const Table table = preprocessor.align(training.table.select(rows));
  const Labels labels = training.labels.select(rows);
  const CaseBase cases = labels.make_cases(preprocessor.transform(table)).with_weights({});
  const auto metric =
      make_metric(std::make_shared<IdentityEmbedding>(preprocessor.feature_count()));
  return {preprocessor, CaseIndex(table, cases, labels.classes()),
          std::make_shared<Weighted>(metric, cases)};
}

}  // namespace

Table read_queries(const std::string& path, const Model& model, const ReadOptions& options) {
  TableReader reader(path, model, options);
  return collect_rows(path, reader, [](const RowBlock& block) { return block.table; });
}

std::pair<Table, std::vector<std::string>> read_queries(ArrowArrayStream* stream,
                                                        const Model& model) {
  TableReader reader(stream, model);
  std::vector<std::string> ids;
  Table table = collect_rows(kStreamName, reader, [&](const RowBlock& block) {
    ids.append_range(block.ids);
    return block.table;
  });
  return {std::move(table), std::move(ids)};
}

Dataset read_test_data(const std::string& path, const Model& model, const ReadOptions& options) {
  require(model.index().has_labels(), "this model has no labels to score against");
  const bool is_regression = model.cases().is_regression();
  TableReader reader(path, model, options, /*reads_labels=*/true);
  std::vector<std::string> labels;
  std::vector<double> targets;
  std::vector<int64_t> case_ids;
  int64_t row_count = 0;
  const Table table = collect_rows(path, reader, [&](const RowBlock& block) {
    std::vector<int64_t> labelled;
    for (const auto& [row, label] : std::views::enumerate(block.labels)) {
      if (label.empty()) continue;
      labelled.push_back(row);
      case_ids.push_back(row_count + row);
      is_regression ? targets.push_back(block.targets[row]) : labels.push_back(label);
    }
    row_count += block.table.row_count();
    return block.table.select(torch::tensor(labelled, torch::kLong));
  });
  const std::string& label_name = reader.schema().label;
  require(table.row_count() > 0, "{}: no row has a label{}; see `label` and `label_file`",
          format_path(path),
          label_name.empty() ? "" : " in the column " + quote_for_message(label_name));
  Warnings warnings = reader.take_warnings();
  if (row_count > table.row_count())
    warnings.emplace_back(
        WarningCode::skipped_rows,
        "skipped " + format_count(row_count - table.row_count(), "row") + " with no label");
  const Labels result = is_regression
                            ? Labels::numbers(torch::tensor(targets, torch::kDouble), label_name)
                            : Labels(labels, label_name, SimilarLabels::keep);
  return {table, result.with_case_ids(torch::tensor(case_ids)), std::move(warnings), {row_count}};
}

Dataset read_new_cases(const std::string& path, const Model& model, const ReadOptions& options) {
  const bool has_labels = model.index().has_labels();
  TableReader reader(path, model, options, has_labels);
  std::vector<std::string> texts;
  std::vector<double> targets;
  std::vector<std::string> ids;
  std::vector<int64_t> row_numbers;
  int64_t row_count = 0;
  const Table table = collect_rows(path, reader, [&](const RowBlock& block) {
    // A spreadsheet's blank rows are not cases.
    const auto has_cells = to_vector<uint8_t>(~block.table.values().isnan().all(1));
    std::vector<int64_t> kept;
    for (const auto [row, has_cell] : std::views::enumerate(has_cells)) {
      const auto has_text = [&](const auto& cells) {
        return !cells.empty() && !cells[row].empty();
      };
      if (has_cell == 0 && !has_text(block.labels) && !has_text(block.ids)) continue;
      kept.push_back(row);
      row_numbers.push_back(row_count + row + 1);
      if (!block.labels.empty()) texts.push_back(block.labels[row]);
      if (!block.targets.empty()) targets.push_back(block.targets[row]);
      if (!block.ids.empty()) ids.push_back(block.ids[row]);
    }
    row_count += block.table.row_count();
    return block.table.select(torch::tensor(kept, torch::kLong));
  });
  return with_path_in_errors(path, [&]() -> Dataset {
    if (const auto unlabelled = std::ranges::find(texts, ""); unlabelled != texts.end())
      fail("row {} has no label, and a new case needs one; see `label` and `label_file`",
           row_numbers[unlabelled - texts.begin()]);
    const Labels labels = !has_labels ? Labels::none(table.row_count())
                          : model.is_regression()
                              ? Labels::numbers(torch::tensor(targets, torch::kDouble))
                              : Labels(texts, {}, SimilarLabels::keep);
    return {table,
            ids.empty() ? labels : labels.with_ids(std::move(ids)),
            reader.take_warnings(),
            {table.row_count()}};
  });
}

Dataset read_validation_data(const std::string& path, const Dataset& training,
                             const ReadOptions& options) {
  require(!options.format.label_file,
          "`validation` needs its labels in a column, so it cannot be used with `label_file`");
  return read_test_data(path, make_reference_model(training), {.format = options.format});
}

}  // namespace ccosil::io
