#include <ccosil/core/tensors.h>
#include <ccosil/data/column_names.h>
#include <ccosil/data/limits.h>
#include <ccosil/detail/checks.h>
#include <ccosil/encoders/preprocessor.h>

#include <algorithm>

#include "data/categories.h"
#include "serialization/schema_state.h"

namespace ccosil {
namespace {

Table make_empty_table(Schema schema) {
  auto values = torch::empty({0, std::ssize(schema.features)}, torch::kDouble);
  return {std::move(schema), std::move(values)};
}

std::vector<std::string> select_encoders(const Table& table, const EncoderNames& overrides,
                                         Encoding encoding) {
  auto encoders = select_default_encoders(table, encoding);
  for (const auto& [column_name, encoder] : overrides) {
    const auto column = find_column(table.schema().get_feature_names(), column_name);
    if (!column) fail("`encoders` names the column '{}', which is not a feature", column_name);
    encoders[*column] = encoder;
  }
  return encoders;
}

}  // namespace

Preprocessor::Preprocessor(Schema schema) : prototype_(make_empty_table(std::move(schema))) {}

void Preprocessor::create_encoders(std::vector<std::string> encoder_names) {
  encoder_names_ = std::move(encoder_names);
  require(encoder_names_.size() == fields().size(), "there are {} columns, but {} encoders",
          fields().size(), encoder_names_.size());
  for (const auto& name : encoder_names_)
    encoders_.push_back(get_encoder_registry().get(name).create());
}

Preprocessor::Preprocessor(const Table& table, Scaling scaling, const EncoderNames& encoders,
                           Encoding encoding)
    : Preprocessor(table.schema()) {
  const Table aligned = table.without_unused_categories();
  prototype_ = make_empty_table(aligned.schema());
  create_encoders(select_encoders(aligned, encoders, encoding));
  for (const auto& [index, field] : std::views::enumerate(fields())) {
    const auto cells = aligned.values().narrow(1, index, 1);
    encoders_[index]->fit(field,
                          encoders_[index]->is_identity() ? cells : cells.to(torch::kDouble));
  }
  index_features();
  if (encoding == Encoding::extended) {
    if (scaling == Scaling::standard) find_vectors(aligned);
    if (!is_one_vector()) fit_bounds(aligned);
  }
  fit_scaling(aligned, scaling);
  scale_vectors();
}

void Preprocessor::index_features() {
  for (const auto& [index, field] : std::views::enumerate(fields())) {
    feature_columns_.insert(feature_columns_.end(), encoder(index).get_feature_names(field).size(),
                            static_cast<size_t>(index));
    if (index > 0 && encoder(index).is_identity() && encoder(index - 1).is_identity()) {
      ++segments_.back().second;
    } else {
      segments_.emplace_back(index, 1);
    }
  }
  require(feature_count() >= 1, "the table has no features: all its cells are missing");
  require(feature_columns_.size() <= kMaxFeatures, "the table has {} features, and the limit is {}",
          feature_count(), kMaxFeatures);
}

State Preprocessor::save_state() const {
  State state = save_schema(schema());
  state.set("encoders.names", encoder_names_);
  for (const auto& [index, column_encoder] : std::views::enumerate(encoders_)) {
    State child;
    column_encoder->save_state(child);
    state.set_child("encoders." + std::to_string(index), child);
  }
  state.set("preprocessing.centre", centre_);
  state.set("preprocessing.weight", weight_);
  state.set("preprocessing.bounds", bounds_);
  state.set("preprocessing.hides_rows", hides_rows_);
  std::vector<State> vectors;
  vectors.reserve(vectors_.size());
  for (const auto [first, count] : vectors_)
    vectors.push_back({{"first", first}, {"count", count}});
  state.set_children("preprocessing.vectors", vectors);
  return state;
}

Preprocessor Preprocessor::load_state(const State& state) {
  Preprocessor result(load_schema(state));
  result.create_encoders(state.get<std::vector<std::string>>("encoders.names"));
  for (const auto& [index, column_encoder] : std::views::enumerate(result.encoders_))
    column_encoder->load_state(state.get_child("encoders." + std::to_string(index)));
  result.index_features();
  result.centre_ = state.get<torch::Tensor>("preprocessing.centre");
  result.weight_ = state.get<torch::Tensor>("preprocessing.weight");
  for (const auto& values : {result.centre_, result.weight_}) {
    require(values.scalar_type() == torch::kDouble, "the centre and the weight must be float64");
    detail::check_finite_vector(values, result.feature_count(), "the centre and the weight");
  }
  result.bounds_ = state.get_or<torch::Tensor>("preprocessing.bounds");
  result.hides_rows_ = state.get_or<bool>("preprocessing.hides_rows");
  for (const State& vector : state.get_children("preprocessing.vectors")) {
    const auto [first, count] =
        result.vectors_.emplace_back(vector.get<int64_t>("first"), vector.get<int64_t>("count"));
    require(first >= 0 && count > 0 && count <= result.feature_count() - first,
            "a vector must be among the {} features", result.feature_count());
  }
  const auto bounds = result.get_bounds();
  require(bounds.scalar_type() == torch::kDouble &&
              bounds.sizes() == at::IntArrayRef{2, result.feature_count()} &&
              (bounds[0] < bounds[1]).all().item<bool>(),
          "the bounds must be float64 of shape [2, {}], with each lower one below its upper one",
          result.feature_count());
  return result;
}

std::vector<int64_t> Preprocessor::match_columns(const Table& table) const {
  const auto& given = table.fields();
  auto columns =
      std::views::iota(int64_t{0}, std::ssize(fields())) | std::ranges::to<std::vector>();
  if (given == fields()) return columns;
  const bool by_name = table.has_names() && prototype_.has_names();
  require(by_name || given.size() == fields().size(), "the rows must have {} features, not {}",
          fields().size(), given.size());
  if (by_name)
    std::ranges::copy(
        find_model_columns(table.schema().get_feature_names(), schema().get_feature_names()),
        columns.begin());
  for (const auto& [field, column] : std::views::zip(fields(), columns)) {
    const ColumnType type = given[column].type;
    // Text may spell a datetime, and a tensor holds it as seconds.
    const bool fits =
        field.type == ColumnType::datetime
            ? type == field.type || type == ColumnType::categorical || !table.has_names()
            : given[column].is_categorical() == field.is_categorical() &&
                  type != ColumnType::datetime;
    require(fits, "the column '{}' must hold {}, as it did in training", field.name,
            field.is_categorical()               ? "text"
            : field.type == ColumnType::datetime ? "datetimes"
                                                 : "numbers");
  }
  return columns;
}

Table Preprocessor::select_columns(const Table& table) const {
  Table marked = table.with_missing_markers(schema().missing_markers);
  if (marked.fields() == fields()) return prototype_.with_values(marked.values());
  const auto columns = match_columns(marked);
  // Column-major, so that each column is recoded in contiguous memory.
  auto values =
      marked.values().t().index_select(0, torch::tensor(columns).to(table.values().device())).t();
  auto selected = fields();
  for (auto [index, field] : std::views::enumerate(selected)) {
    const Field& given = marked.fields()[columns[index]];
    if (field.is_categorical()) {
      std::tie(field.categories, field.salt) = std::tie(given.categories, given.salt);
    } else if (given.is_categorical()) {
      values.select(1, index).copy_(detail::recode(values.select(1, index), given, field));
    }
  }
  return {schema().with_features(std::move(selected)), values};
}

Table Preprocessor::align(const Table& table) const {
  if (&table.schema() == &schema()) return table;
  Table selected = select_columns(table);
  if (&selected.schema() == &schema()) return selected;
  // The values are a copy here, so they may be changed in place.
  for (const auto& [index, field] : std::views::enumerate(fields())) {
    const Field& given = selected.fields()[index];
    if (given.categories == field.categories) continue;
    auto cells = selected.values().select(1, index);
    cells.copy_(detail::recode(cells, given, field));
  }
  return prototype_.with_values(selected.values());
}

void Preprocessor::for_each_block(
    const Table& aligned, const std::function<void(int64_t, const torch::Tensor&)>& visit) const {
  const bool is_cpu = aligned.values().is_cpu();
  const int64_t block_rows = std::max<int64_t>(256, (is_cpu ? 1 << 18 : 1 << 25) / feature_count());
  for (int64_t first_row = 0; first_row < aligned.row_count(); first_row += block_rows) {
    const auto cells =
        aligned.values()
            .slice(0, first_row, first_row + block_rows)
            .to(torch::kDouble, false, /*copy=*/true, torch::MemoryFormat::Contiguous);
    std::vector<torch::Tensor> parts;
    parts.reserve(segments_.size());
    for (const auto& [first, count] : segments_) {
      parts.push_back(encoder(first).encode(
          fields()[first], segments_.size() == 1 ? cells : cells.narrow(1, first, count)));
    }
    const auto block = parts.size() == 1 ? parts.front() : torch::cat(parts, 1);
    require(block.sizes() == at::IntArrayRef{cells.size(0), feature_count()} &&
                block.scalar_type() == torch::kDouble,
            "the column encoders must return float64 of shape [{}, {}], got {} of shape {}",
            cells.size(0), feature_count(), block.scalar_type(), block.sizes());
    if (bounds_.defined())
      block.clamp_(bounds_[0].to(block.device()), bounds_[1].to(block.device()));
    visit(first_row, block);
  }
}

torch::Tensor Preprocessor::transform(const Table& table, torch::ScalarType dtype) const {
  auto result =
      torch::empty({table.row_count(), feature_count()}, table.values().options().dtype(dtype));
  // The square of a larger value could overflow in a distance.
  const double limit = dtype == torch::kDouble ? 1e150 : 1e15;
  const auto centre = centre_.to(result.device());
  const auto weight = weight_.to(result.device());
  for_each_block(align(table), [&](int64_t first_row, const torch::Tensor& block) {
    result.narrow(0, first_row, block.size(0))
        .copy_(block.sub_(centre).mul_(weight).nan_to_num_(0).clamp_(-limit, limit));
  });
  return result;
}

Preprocessor Preprocessor::anonymize() const {
  Preprocessor result = *this;
  result.prototype_ = make_empty_table(schema().with_features(
      fields() | std::views::transform(detail::hash_categories) | std::ranges::to<std::vector>()));
  // The centre of a constant column is a cell of every row, and has no effect under the weight 0.
  result.centre_ = centre_.masked_fill(weight_ == 0, 0);
  return result;
}

Preprocessor Preprocessor::with_source(const Schema& source) const {
  Preprocessor result = *this;
  result.prototype_ = make_empty_table(source.with_features(fields()));
  return result;
}

std::string Preprocessor::get_column_name(size_t column) const {
  const std::string& name = fields().at(column).name;
  return name.empty() ? "x" + std::to_string(column + 1) : name;
}

std::vector<std::string> Preprocessor::feature_names() const {
  std::vector<std::string> names;
  for (const auto& [index, field] : std::views::enumerate(fields())) {
    Field named = field;
    named.name = get_column_name(index);
    names.append_range(encoder(index).get_feature_names(named));
  }
  return names;
}

}  // namespace ccosil
