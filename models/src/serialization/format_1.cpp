// Format version 1 held the cases as scaled features, and kept the schema as JSON in the
// notes. No other file knows that layout.
#include "format_1.h"

#include <ccosil/detail/checks.h>
#include <ccosil/encoders/preprocessor.h>
#include "schema_state.h"

#include <nlohmann/json.hpp>

#include "data/categories.h"

namespace ccosil::detail {
namespace {

using nlohmann::json;
using torch::Tensor;
using Strings = std::vector<std::string>;

constexpr const char* kSchemaNote = "notes.ccosil.schema";
constexpr const char* kWarmUpNote = "notes.ccosil.warm_up";
constexpr const char* kStreamNote = "notes.ccosil.stream";

Schema migrate_schema(const State& old_state) {
  Schema schema{.features = {}, .label = old_state.get<std::string>("labels.column")};
  for (const State& column : old_state.get_children("columns")) {
    schema.features.push_back(
        {column.get<std::string>("name"),
         column.contains("categories") ? ColumnType::categorical : ColumnType::numeric,
         column.get_or<Strings>("categories"), column.get_or<std::string>("salt")});
  }
  if (!old_state.contains(kSchemaNote)) return schema;
  const json note = json::parse(old_state.get<std::string>(kSchemaNote));
  return {std::move(schema.features),
          note.at("columns"),
          note.at("label"),
          note.at("group"),
          /*id=*/{},
          note.at("missing"),
          note.value("merge_labels", false) ? SimilarLabels::merge : SimilarLabels::reject,
          note.value("starts_serial", false)};
}

Strings migrate_encoder_names(const State& old_state) {
  Strings encoders;
  for (const State& column : old_state.get_children("columns")) {
    encoders.emplace_back(column.get_or<bool>("tick")     ? "indicator"
                          : column.contains("categories") ? "one-hot"
                                                          : "numeric");
  }
  return encoders;
}

/// Rounds each of `values` at the first decimal digit that its `error` cannot change.
Tensor round_to_error(const Tensor& values, const Tensor& error) {
  const auto exponent = (2 * error).clamp_min(1e-300).log10().ceil();
  // A power of ten is exact where its inverse is not.
  const auto power = torch::pow(10, exponent.abs());
  return torch::where(exponent < 0, (values * power).round() / power,
                      (values / power).round() * power) +
         0.0;
}

/// Unscaled features, with NaN for a missing number. Each has the fewest decimal digits that scale
/// to the stored feature again, so the model's outputs stay the same.
Tensor invert_scaling(const Tensor& features, const Tensor& centre, const Tensor& weight) {
  constexpr double kDoubleEpsilon = std::numeric_limits<double>::epsilon();
  const double epsilon = features.scalar_type() == torch::kDouble
                             ? 2 * kDoubleEpsilon
                             : double{std::numeric_limits<float>::epsilon()};
  const auto offsets = (features.to(torch::kDouble) / weight).masked_fill(weight == 0, 0);
  const auto unrounded = centre + offsets;
  const auto error = offsets.abs() * epsilon + centre.abs() * kDoubleEpsilon;
  auto cells = unrounded;
  for (const double factor : {0.01, 0.1, 1.0}) {
    const auto rounded = round_to_error(unrounded, error * factor);
    cells = torch::where(((rounded - centre) * weight).to(features.scalar_type()) == features,
                         rounded, cells);
  }
  // A missing cell became the centre, which no real cell equals unless it is a round number.
  const auto centre_implies_missing =
      (weight != 0) & (round_to_error(centre, centre.abs() * 1e-13) != centre);
  return cells.masked_fill_(centre_implies_missing & (offsets == 0), kMissing);
}

/// `[rows, 1]`: the index of each row's 1, or NaN if it has none.
Tensor decode_one_hot(const Tensor& one_hot) {
  const auto is_set = (one_hot - 1).abs() < 1e-6;
  return (is_set * torch::arange(one_hot.size(1), torch::kDouble))
      .sum(1, /*keepdim=*/true)
      .masked_fill_(~is_set.any(1, /*keepdim=*/true), kMissing);
}

Tensor recover_raw_values(const Tensor& features, const Preprocessor& preprocessor) {
  check_float_matrix(features, preprocessor.feature_count(), "the cases");
  std::vector<Tensor> blocks;
  for (const auto& block : features.split(1 + ((1 << 16) / features.size(1)))) {
    const auto cells = invert_scaling(block, preprocessor.centre(), preprocessor.weight());
    std::vector<Tensor> columns;
    int64_t first = 0;
    for (const Field& field : preprocessor.fields()) {
      const auto part =
          cells.narrow(1, first, field.is_categorical() ? std::ssize(field.categories) : 1);
      first += part.size(1);
      columns.push_back(field.is_categorical() ? decode_one_hot(part) : part);
    }
    blocks.push_back(torch::cat(columns, 1));
  }
  return torch::cat(blocks);
}

void migrate_classifier(const State& old_state, State& state) {
  for (const auto& [old_key, key] : {std::pair{"cases.class_similarity", "class_similarity"},
                                     {"calibration.bias", "state.bias"},
                                     {"classifier.scale", "state.scale"}}) {
    if (old_state.contains(old_key))
      state.set(std::string("classifier.") + key, old_state.values().at(old_key));
  }
  state.set_child("classifier.state", old_state.get_child("ihc"));
  // Pairs of a label and a count, in the order of the classes.
  std::vector<int64_t> counts;
  for (const State& pair : old_state.get_children("classifier.seen"))
    counts.push_back(pair.get<int64_t>("1"));
  if (!counts.empty()) state.set("classifier.state.seen", torch::tensor(counts));
}

}  // namespace

State migrate_format_1(const State& old_state) {
  State state = save_schema(migrate_schema(old_state));
  // Entries that keep their key. Those that version 2 does not read are ignored.
  for (const auto& [key, value] : old_state.values()) {
    if (!key.starts_with("columns.") && key != kSchemaNote && key != kWarmUpNote &&
        key != kStreamNote)
      state.set(key, value);
  }
  state.set("encoders.names", migrate_encoder_names(old_state));
  // A stream in its warm-up was still fitting its scaling. Any other stream's scaling was fixed.
  if (old_state.contains(kStreamNote) || old_state.contains(kWarmUpNote))
    state.set("checkpoint.adapts_scaling", old_state.contains(kWarmUpNote));
  if (!old_state.contains("classifier.kind")) return state;
  const auto& features = old_state.get<Tensor>("cases.features");
  state.set("precision", int64_t{features.scalar_type() == torch::kDouble ? 64 : 32});
  state.set("cases.values", recover_raw_values(features, Preprocessor::load_state(state)));
  migrate_classifier(old_state, state);
  return state;
}

}  // namespace ccosil::detail
