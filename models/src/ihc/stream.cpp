#include <ccosil/core/tensors.h>
#include <ccosil/data/limits.h>
#include <ccosil/data/text.h>
#include <ccosil/ihc/ihc_classifier.h>
#include <ccosil/ihc/stream.h>

#include <format>
#include <unordered_map>

#include "stream_scaling.h"

namespace ccosil {
namespace {

constexpr int64_t kMaxUnconditionalRefitRows = 1024;

/// `state`, with each label replaced by `map_label(label)`.
template <class MapLabel>
IhcState relabel(IhcState state, const MapLabel& map_label) {
  auto labels = to_vector<int64_t>(state.labels);
  std::ranges::transform(labels, labels.begin(), map_label);
  state.labels = torch::tensor(labels, torch::kLong);
  std::map<int64_t, int64_t> seen;
  for (const auto& [label, count] : state.seen) seen[map_label(label)] = count;
  state.seen = std::move(seen);
  return state;
}

IhcOptions resolve_ihc_options(const StreamOptions& given, const IhcOptions& base,
                               bool resumes_stream) {
  const int64_t memory = given.memory.value_or(base.memory);
  const int64_t default_horizon =
      resumes_stream && memory == base.memory ? base.horizon.value_or(0) : memory + (memory / 2);
  return {memory, given.gravity.value_or(base.gravity), given.horizon.value_or(default_horizon),
          /*keeps_absent_classes=*/true};
}

Labels make_sorted_labels(const std::vector<std::string>& class_names) {
  return {class_names, {}, SimilarLabels::keep};
}

std::vector<std::string> find_constant_columns(const Preprocessor& preprocessor) {
  std::vector<bool> varies(preprocessor.fields().size());
  for (const auto& [column, weight] :
       std::views::zip(preprocessor.feature_columns(), to_vector<double>(preprocessor.weight())))
    varies[column] = varies[column] || weight != 0;
  std::vector<std::string> names;
  for (size_t column = 0; column < varies.size(); ++column) {
    if (!varies[column]) names.push_back(preprocessor.get_column_name(column));
  }
  return names;
}

}  // namespace

Stream::Stream(const StreamOptions& options)
    : options_(resolve_ihc_options(options, {}, false)),
      metric_{.distance = options.distance.value_or(Distance::euclidean)} {}

Stream::Stream(const StreamOptions& options, const Model& model)
    : options_(resolve_ihc_options(
          options, model.has_cases() ? model.classifier_options().ihc : IhcOptions(),
          is_checkpoint(model))),
      adapts_scaling_(model.checkpoint().get_or<bool>("adapts_scaling")),
      preprocessor_(model.preprocessor()),
      dtype_(model.precision()),
      similarity_(model.similarity()),
      ihc_(Ihc(similarity_, options_)) {
  require(!options.distance, "`distance` cannot be set beside a model, which has its own");
  label_matcher_.emplace(model.schema().similar_labels, model.class_names());
  if (const Metric* metric = as_built_in(*similarity_)) metric_ = metric->options();
  if (model.has_cases()) resume_samples(model);
  if (options.starts_from_cases && empty() && !model.class_names().empty()) initial_model_ = model;
  if (!adapts_scaling_) validator_.emplace(model);
}

bool Stream::is_checkpoint(const Model& model) {
  return model.checkpoint().contains("adapts_scaling");
}

void Stream::resume_samples(const Model& model) {
  const auto predictor = model.classifier().get_current();
  const auto* ihc = dynamic_cast<const IhcClassifier*>(predictor.get());
  if (ihc == nullptr) return;
  class_names_ = model.class_names();
  initial_class_count_ = class_names_.size();
  const IhcState state = ihc->state();
  ihc_.emplace(similarity_, options_, relabel(state, [&](int64_t label) {
                 return std::distance(state.seen.begin(), state.seen.find(label));
               }));
  const Table aligned = model.training_rows(ihc->cases().case_ids());
  if (!model.index().id_names().empty())
    set_ids(state.arrivals, model.get_ids(ihc->cases().case_ids()));
  Schema schema = aligned.schema();
  for (auto [index, field] : std::views::enumerate(schema.features)) {
    const std::string key = "categories." + std::to_string(index);
    if (!model.checkpoint().contains(key)) continue;
    const Table cells({Column{"cells", model.checkpoint().get<Strings>(key)}});
    require(cells.row_count() == aligned.row_count(), "the checkpoint's '{}' is damaged", key);
    field.categories = cells.fields().front().categories;
    aligned.values().narrow(1, index, 1).copy_(cells.values());
  }
  raw_rows_ = {{std::move(schema), aligned.values().to(torch::kDouble)},
               state.arrivals,
               std::ranges::fold_left(state.seen | std::views::values, int64_t{0}, std::plus())};
}

Stream::Strings Stream::get_ids(const torch::Tensor& arrivals) const {
  Strings ids;
  if (id_by_arrival_.empty()) return ids;
  for (const int64_t arrival : to_vector<int64_t>(arrivals))
    ids.push_back(id_by_arrival_.contains(arrival) ? id_by_arrival_.at(arrival)
                                                   : std::to_string(arrival + 1));
  return ids;
}

void Stream::set_ids(const torch::Tensor& arrivals, const Strings& ids) {
  id_by_arrival_.clear();
  for (const auto& [arrival, id] : std::views::zip(to_vector<int64_t>(arrivals), ids))
    id_by_arrival_[arrival] = id;
}

void Stream::set_scaling(Preprocessor preprocessor) {
  similarity_ =
      make_metric(std::make_shared<IdentityEmbedding>(preprocessor.feature_count()), metric_);
  preprocessor_ = std::move(preprocessor);
  ihc_.emplace(similarity_, options_);
}

void Stream::refit_scaling() {
  if (!ihc_ || !preprocessor_ || empty()) return;
  const Preprocessor& current = *preprocessor_;
  IhcState state = ihc_->state();
  const Table rows = raw_rows_.retain(state.arrivals);
  set_ids(state.arrivals, get_ids(state.arrivals));
  if (!adapts_scaling_) return;
  // While the memory fills, each fit is on twice the rows of the last, and so is better.
  if (raw_rows_.arrival_count() > kMaxUnconditionalRefitRows &&
      !detail::is_scaling_stale(current, rows, state.features))
    return;
  Preprocessor candidate =
      detail::fit_stream_scaling(rows, state.labels).with_source(current.schema());
  state.features = candidate.transform(rows, dtype_);
  set_scaling(std::move(candidate));
  state.radii = detail::compute_radii(*similarity_, state);
  ihc_.emplace(similarity_, options_, state);
}

torch::Tensor Stream::encode_labels(const Strings& labels) {
  std::unordered_map<std::string, int64_t> code_by_name;
  const auto index_classes = [&] {
    for (const auto& [code, name] : std::views::enumerate(class_names_)) code_by_name[name] = code;
  };
  index_classes();
  Strings all = class_names_;
  for (const auto& label : labels) {
    if (label.empty() || !code_by_name.try_emplace(label).second) continue;
    all.push_back(label);
    if (initial_class_count_ > 0) new_class_names_.push_back(label);
  }
  if (all.size() > class_names_.size()) {
    require(all.size() <= kMaxClasses, "the stream has more than the limit of {} classes",
            kMaxClasses);
    class_names_ = make_sorted_labels(all).classes();
    index_classes();
    if (ihc_)
      *ihc_ = Ihc(similarity_, options_, relabel(ihc_->state(), [&](int64_t old_code) {
                    return code_by_name.at(all[static_cast<size_t>(old_code)]);
                  }));
  }
  std::vector<int64_t> codes;
  codes.reserve(labels.size());
  for (const auto& label : labels) codes.push_back(label.empty() ? -1 : code_by_name.at(label));
  return torch::tensor(codes, torch::kLong);
}

void Stream::process_rows(const Table& rows, const Strings& labels, Strings& predictions) {
  const auto codes = encode_labels(labels);
  const auto is_labelled = codes >= 0;
  const Table labelled = rows.select(is_labelled.nonzero().squeeze(1));
  if (!ihc_ && labelled.row_count() > 0) set_scaling(Preprocessor(labelled));
  if (!ihc_ || !preprocessor_) {
    predictions.resize(predictions.size() + labels.size());
    return;
  }
  const auto features = preprocessor_->transform(rows, dtype_).cpu();
  for (const int64_t code :
       to_vector<int64_t>(ihc_->predict_then_learn(features, codes, is_labelled)))
    predictions.push_back(code == Ihc::kNoPrediction ? ""
                                                     : class_names_[static_cast<size_t>(code)]);
  // An adaptive scaling may need a category later that it does not encode now.
  raw_rows_.append(adapts_scaling_ ? preprocessor_->select_columns(labelled)
                                   : preprocessor_->align(labelled));
}

Stream::Strings Stream::match_labels(const Table& rows, const Strings& labels) {
  if (counts_.row_count == 0 && !rows.schema().source_columns.empty()) {
    // A file may have another label column, or more missing markers, than the initial model.
    if (preprocessor_) preprocessor_ = preprocessor_->with_source(rows.schema());
    label_matcher_.emplace(rows.schema().similar_labels, class_names_);
  }
  LabelMatcher& matcher =
      label_matcher_ ? *label_matcher_ : label_matcher_.emplace(rows.schema().similar_labels);
  Strings classes;
  classes.reserve(labels.size());
  for (const auto& label : labels) {
    auto name = matcher.match(label);
    if (!name) fail("{}", name.error());
    classes.push_back(std::move(*name));
  }
  return classes;
}

Stream::Strings Stream::predict_then_learn(const Table& rows, const Strings& labels,
                                           const Strings& ids) {
  require(ids.empty() || ids.size() == labels.size(), "there are {} labels, but {} IDs",
          labels.size(), ids.size());
  require(std::ssize(labels) == rows.row_count(), "there are {} rows, but {} labels",
          rows.row_count(), labels.size());
  if (const auto model = std::exchange(initial_model_, std::nullopt)) {
    const std::string& label = rows.schema().label;
    if (label.empty() || model->schema().label.empty() || label == model->schema().label)
      learn_initial_cases(*model);
  }
  const Strings classes = match_labels(rows, labels);
  if (validator_) validator_->add(rows);
  Strings predictions = learn_rows(rows, classes, ids);
  counts_.row_count += rows.row_count();
  for (const auto& [name, prediction] : std::views::zip(classes, predictions)) {
    counts_.labelled_count += name.empty() ? 0 : 1;
    counts_.correct_count += !name.empty() && name == prediction ? 1 : 0;
  }
  return predictions;
}

void Stream::learn_initial_cases(const Model& model) {
  const auto sample = model.cases().sample_with_rare_classes(options_.memory).indices;
  const CaseIndex cases =
      model.index().select(sample.take(random_permutation(sample.size(0), create_generator(0))));
  learn_rows(cases.rows(), model.names_of(cases.cases().labels()), cases.id_names());
  initial_class_count_ = class_names_.size();
}

Stream::Strings Stream::learn_rows(const Table& rows, const Strings& classes, const Strings& ids) {
  Strings predictions;
  for (int64_t begin = 0, end = 0; begin < rows.row_count(); begin = end) {
    // A part ends at the row after which the scaling is fitted again.
    int64_t remaining =
        detail::get_next_refit(raw_rows_.arrival_count()) - raw_rows_.arrival_count();
    for (int64_t arrival = raw_rows_.arrival_count(); end < rows.row_count() && remaining > 0;
         ++end) {
      if (classes[end].empty()) continue;
      if (!ids.empty()) id_by_arrival_[arrival++] = ids[end];
      --remaining;
    }
    process_rows(rows.slice(begin, end), {classes.begin() + begin, classes.begin() + end},
                 predictions);
    if (remaining == 0) refit_scaling();
  }
  return predictions;
}

Warnings Stream::get_warnings() const {
  Warnings warnings = validator_ ? validator_->get_warnings() : Warnings();
  if (!ihc_ || !preprocessor_ || empty()) return warnings;
  const auto sizes =
      to_vector<int64_t>(ihc_->state().labels.bincount({}, std::ssize(class_names_)));
  Strings forgotten;
  for (const auto& [name, size] : std::views::zip(class_names_, sizes)) {
    if (size == 0) forgotten.push_back(name);
  }
  if (!forgotten.empty())
    warnings.emplace_back(WarningCode::forgotten_classes,
                          "no sample is left of the class " + format_name_list(forgotten, 1),
                          "memory");
  if (!new_class_names_.empty())
    warnings.emplace_back(
        WarningCode::unknown_classes,
        "learned a class that the model did not have: " + format_name_list(new_class_names_, 1));
  if (const auto names = adapts_scaling_ ? find_constant_columns(*preprocessor_) : Strings();
      !names.empty())
    warnings.emplace_back(WarningCode::constant_columns,
                          "ignored the column " + format_name_list(names, 1) +
                              ": among the stored samples it is constant, or only counts time");
  return warnings;
}

Model Stream::model() const {
  if (!ihc_ || !preprocessor_ || empty())
    fail("the stream has stored no labelled row, so there is no model");
  const auto labels = to_vector<int64_t>(make_sorted_labels(class_names_).values());
  const IhcState state = relabel(ihc_->state(), [&](int64_t code) { return labels[code]; });
  const auto predictor = std::make_shared<IhcClassifier>(similarity_, state, options_);
  const Table rows = raw_rows_.get_rows(state.arrivals);
  Model model(
      *preprocessor_,
      {preprocessor_->align(rows), predictor->cases(), class_names_, get_ids(state.arrivals)},
      predictor);
  State& checkpoint = model.checkpoint();
  checkpoint.set("adapts_scaling", adapts_scaling_);
  for (const auto& [index, field] : std::views::enumerate(rows.fields())) {
    // The case index holds only the categories that the scaling has seen.
    if (adapts_scaling_ && field.is_categorical())
      checkpoint.set("categories." + std::to_string(index),
                     std::get<Strings>(rows.column(index).cells));
  }
  return model;
}

}  // namespace ccosil
