#include <ccosil/io/table_reader.h>

#include <format>

#include "block_converter.h"
#include "io/columns/inference.h"
#include "io/formats/formats.h"
#include "io/input/error_context.h"

namespace ccosil::io {
namespace {

/// The model's schema, with a name for every column and with the markers of `options`.
Schema complete_schema(const Model& model, const ReadOptions& options) {
  require(options.ignore.empty() && options.include.empty() && options.numeric.empty() &&
              options.categorical.empty() && options.datetime.empty(),
          "with a model, the model decides the columns, not `ignore`, `include`, `numeric`, "
          "`categorical` or `datetime`");
  Schema schema = model.schema();
  for (auto [index, field] : std::views::enumerate(schema.features)) {
    if (field.name.empty()) field.name = make_default_name(index);
  }
  if (schema.source_columns.empty()) schema.source_columns = schema.get_feature_names();
  SourceMetadata columns{make_columns(schema.source_columns)};
  if (!schema.label.empty() && !std::ranges::contains(schema.source_columns, schema.label))
    columns.columns.push_back({schema.label, columns.columns.size() + 1});
  for (const auto& marker : resolve_scoped_values(columns, options.missing, "missing")) {
    if (!std::ranges::contains(schema.missing_markers, marker))
      schema.missing_markers.push_back(marker);
  }
  schema.similar_labels = options.similar_labels.value_or(
      schema.similar_labels == SimilarLabels::warn ? SimilarLabels::reject : schema.similar_labels);
  return schema;
}

}  // namespace

void RowBlock::check_rows() const {
  if (!row_errors.empty()) fail("{}", row_errors.begin()->second);
}

class TableReader::Implementation {
 public:
  Implementation(std::string path, const Model* model, const ReadOptions& options,
                 SourceOptions source_options, LabelUse label_use)
      : path_(std::move(path)), converter_(with_path_in_errors(path_, [&] {
          return model != nullptr
                     ? open_for_model(*model, options, std::move(source_options), label_use)
                     : open_and_infer(options, source_options);
        })) {}

  std::optional<RowBlock> read_block() {
    return with_path_in_errors(path_, [&]() -> std::optional<RowBlock> {
      auto block = first_block_ ? std::exchange(first_block_, {}) : source_->read_block();
      if (!block) return std::nullopt;
      RowBlock rows = converter_.convert(*block);
      for (const auto& [row, error] : block->row_errors)
        rows.row_errors[row] =
            std::format("{}: {} {}: {}", format_path(path_), source_->metadata().position_name,
                        block->lines[row], error);
      return rows;
    });
  }

  [[nodiscard]] const BlockConverter& converter() const { return converter_; }

  Warnings take_warnings() {
    Warnings warnings = source_->take_warnings();
    warnings.append_range(std::exchange(inference_warnings_, {}));
    return warnings;
  }

 private:
  BlockConverter open_for_model(const Model& model, const ReadOptions& options,
                                SourceOptions source_options, LabelUse label_use) {
    Schema schema = complete_schema(model, options);
    source_options.expected_names = schema.source_columns;
    source_options.model_feature_count = schema.features.size();
    source_ = open_source(path_, source_options);
    return {*source_, std::move(schema), &model, options, label_use};
  }

  BlockConverter open_and_infer(const ReadOptions& options, const SourceOptions& source_options) {
    source_ = open_source(path_, source_options);
    const SourceMetadata& metadata = source_->metadata();
    const auto declarations = resolve_declarations(metadata, options);
    for (size_t i = 0; i < declarations.size(); ++i)
      source_->set_column_use(i, get_column_use(metadata.columns[i], declarations[i]));
    first_block_ = source_->read_block();
    if (!first_block_) fail("it has no rows");
    std::vector<ColumnStatistics> statistics;
    std::vector<double> numbers(first_block_->lines.size());
    for (const auto& [column, declaration] : std::views::zip(metadata.columns, declarations)) {
      ColumnBuilder cells(make_cell_rules(column, declaration));
      if (get_column_use(column, declaration) != ColumnUse::skip)
        cells.add_cells(*first_block_, statistics.size(), numbers.data());
      statistics.push_back(cells.compute_statistics());
    }
    auto inferred = infer_schema(metadata, statistics, options, InferenceScope::first_block);
    inference_warnings_ = std::move(inferred.warnings);
    const auto label =
        std::ranges::find(metadata.columns, inferred.schema.label, &SourceColumn::name) -
        metadata.columns.begin();
    BlockConverter converter(*source_, std::move(inferred.schema), nullptr, {}, LabelUse::classes);
    if (declarations[label].type == ColumnType::categorical) converter.declare_label_as_text();
    return converter;
  }

  std::string path_;
  std::unique_ptr<Source> source_;
  std::optional<Block> first_block_;
  Warnings inference_warnings_;
  BlockConverter converter_;
};

TableReader::TableReader(std::unique_ptr<Implementation> implementation)
    : implementation_(std::move(implementation)) {}

TableReader::TableReader(const std::string& path, const Model& model, const ReadOptions& options,
                         bool reads_labels)
    : TableReader(std::make_unique<Implementation>(path, &model, options,
                                                   make_source_options(options),
                                                   !reads_labels           ? LabelUse::ignore
                                                   : model.is_regression() ? LabelUse::targets
                                                                           : LabelUse::classes)) {}

TableReader::TableReader(ArrowArrayStream* stream, const Model& model) {
  require(stream != nullptr, "the Arrow stream is a null pointer");
  SourceOptions source_options;
  source_options.stream = stream;
  implementation_ = std::make_unique<Implementation>(kStreamName, &model, ReadOptions(),
                                                     source_options, LabelUse::ignore);
}

TableReader TableReader::open_stream(const std::string& path, const Model* model,
                                     const ReadOptions& options, int stop_descriptor) {
  require(options.label_presence == LabelPresence::required, "a stream needs a label column");
  require(!options.weight, "a stream has no weights; name that column in `ignore`");
  require(!options.group, "a stream has no groups; name that column in `ignore`");
  require(options.task != Task::regression, "a stream predicts classes, not numbers");
  require(model == nullptr || !model->is_regression() || options.label || options.format.label_file,
          "a stream predicts classes, and this model's label is a number; name a column of classes "
          "in `label`");
  SourceOptions source_options = make_source_options(options);
  source_options.is_live = true;
  source_options.stop_descriptor = stop_descriptor;
  return TableReader(
      std::make_unique<Implementation>(path, model, options, source_options, LabelUse::classes));
}

TableReader::TableReader(TableReader&& other) noexcept = default;
TableReader& TableReader::operator=(TableReader&& other) noexcept = default;
TableReader::~TableReader() = default;

std::optional<RowBlock> TableReader::read_block() { return implementation_->read_block(); }
const Schema& TableReader::schema() const { return implementation_->converter().schema(); }
bool TableReader::has_ids() const { return implementation_->converter().has_ids(); }
Warnings TableReader::take_warnings() { return implementation_->take_warnings(); }

}  // namespace ccosil::io
