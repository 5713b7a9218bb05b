#include <ccosil/analysis/input_validation.h>
#include <ccosil/core/tensors.h>
#include <ccosil/data/labels.h>
#include <ccosil/detail/checks.h>
#include <ccosil/model.h>
#include <ccosil/predictors/predictor_registry.h>
#include <ccosil/predictors/search_only.h>
#include <ccosil/similarity/metric.h>

namespace ccosil {
namespace {

const Metric& get_metric(const SimilarityPtr& similarity) {
  const auto* metric = dynamic_cast<const Metric*>(similarity.get());
  if (metric == nullptr) fail("this similarity is not a Metric, so it has no matrix L or M");
  return *metric;
}

const SimilarityPtr& get_similarity(const ClassifierPtr& predictor) {
  if (predictor == nullptr) fail("a model needs a predictor, but got a null pointer");
  return predictor->similarity();
}

}  // namespace

Model::Model(Preprocessor preprocessor, SimilarityPtr similarity, torch::ScalarType precision)
    : preprocessor_(std::move(preprocessor)),
      similarity_(std::move(similarity)),
      precision_(precision) {
  similarity_->eval();
}

Model::Model(Preprocessor preprocessor, CaseIndex index, ClassifierPtr predictor)
    : Model(std::move(preprocessor), get_similarity(predictor),
            index.cases().features().scalar_type()) {
  require(index.rows().fields() == preprocessor_.fields(),
          "the cases must have the model's columns; see Preprocessor::align");
  detail::check_float_matrix(index.cases().features(), preprocessor_.feature_count(), "the cases");
  set_contents({std::move(index), std::move(predictor)});
}

const CaseIndex& Model::index() const { return get_contents().index; }

const Classifier& Model::classifier() const { return *get_contents().predictor; }

const std::vector<std::string>& Model::class_names() const {
  static const std::vector<std::string> none;
  return has_cases() ? index().class_names() : none;
}

torch::Tensor Model::encode_features(const Table& table) const {
  return preprocessor_.transform(table, precision_);
}

torch::Tensor Model::predict(const Table& table) const {
  return classifier().predict(encode_features(table));
}

std::vector<std::string> Model::predict_names(const Table& table) const {
  return names_of(predict(table));
}

std::vector<std::string> Model::names_of(const torch::Tensor& outcomes) const {
  if (is_regression()) return format_numbers(outcomes);
  if (!index().has_labels()) return std::vector<std::string>(static_cast<size_t>(outcomes.numel()));
  std::vector<std::string> result;
  for (const int64_t code : to_vector<int64_t>(cases().encode(outcomes.flatten())))
    result.push_back(class_names()[static_cast<size_t>(code)]);
  return result;
}

torch::Tensor Model::probabilities(const Table& table) const {
  return classify(table).probabilities;
}

Classification Model::classify(const Table& table) const {
  return classifier().classify(encode_features(table));
}

Warnings Model::validate(const Table& table) const {
  InputValidator validator(*this);
  validator.add(table);
  return validator.get_warnings();
}

int64_t Model::resolve_neighbour_count(std::optional<int64_t> k) const {
  const int64_t case_count = classifier().cases().size();
  const int64_t count = k.value_or(std::min(kDefaultNeighbourCount, case_count));
  require(count >= 1 && count <= case_count, "`k` must be between 1 and the {} cases, not {}",
          case_count, count);
  return count;
}

Neighbours Model::search(const Table& table, std::optional<int64_t> k) const {
  return classifier().search(encode_features(table), resolve_neighbour_count(k));
}

Explanation Model::explain(const Table& table, int64_t count) const {
  return classifier().explain(encode_features(table), count);
}

Table Model::training_rows(const torch::Tensor& rows) const { return index().get_rows(rows); }

std::vector<std::string> Model::get_ids(const torch::Tensor& rows) const {
  const auto flat = rows.flatten().cpu();
  const auto indices = to_vector<int64_t>(index().find_indices(flat.masked_select(flat != -1)));
  const auto& names = index().id_names();
  std::vector<std::string> ids;
  auto next = indices.begin();
  for (const int64_t row : to_vector<int64_t>(flat))
    ids.push_back(row == -1 ? "" : names.empty() ? std::to_string(row + 1) : names[*next++]);
  return ids;
}

bool Model::has_nonlinear_dimensions() const {
  const auto* metric = dynamic_cast<const Metric*>(similarity_.get());
  return metric != nullptr && metric->embedding()->get_linear_part() &&
         !metric->embedding()->factor();
}

SimilarityPtr Model::get_linear_similarity() const {
  if (!has_nonlinear_dimensions()) return similarity_;
  const Metric& metric = get_metric(similarity_);
  return make_linear_metric(metric.embedding()->get_linear_part().value_or(torch::Tensor()),
                            metric.options());
}

torch::Tensor Model::transform(const Table& table, Dimensions dimensions) const {
  const torch::NoGradGuard no_grad;
  const auto features = encode_features(table);
  detail::check_finite(features, "the scaled rows");
  const auto similarity = dimensions == Dimensions::full ? similarity_ : get_linear_similarity();
  return similarity->embed(features.to(similarity->get_device_or(features.device())))
      .to(features.device())
      .contiguous();
}

torch::Tensor Model::factor(Units units) const {
  const auto factor = get_metric(get_linear_similarity()).factor().to(torch::kCPU, torch::kDouble);
  return units == Units::original ? preprocessor_.weight().unsqueeze(1) * factor : factor;
}

torch::Tensor Model::matrix(Units units) const {
  return make_linear_metric(factor(units), get_metric(similarity_).options())->matrix();
}

Model Model::with_classifier(const ClassifierOptions& options) const {
  const ClassifierOptions resolved = resolve_classifier_options(options, cases());
  Model result = *this;
  if (resolved == classifier_options()) return result;
  if (!index().has_labels()) SearchOnly::reject_prediction();
  ClassifierPtr predictor = classifier().get_current()->with_options(resolved);
  if (!predictor) {
    predictor = make_classifier(similarity_, cases(), resolved);
    result.checkpoint_ = {};
  }
  result.set_contents({index(), predictor});
  return result;
}

Model Model::with_index(bool is_allowed) const {
  Model result = *this;
  const auto current = has_cases() ? classifier().get_current() : nullptr;
  if (const auto* indexed = dynamic_cast<const IndexedClassifier*>(current.get())) {
    const auto predictor = indexed->clone();
    predictor->allow_index(is_allowed);
    result.set_contents({index(), predictor});
  }
  return result;
}

Model Model::with_cases(const CaseIndex& index, ClassifierPtr predictor) const {
  require(index.class_names() == this->index().class_names(),
          "the cases must have the model's classes; add_cases matches labels by name");
  if (!predictor) predictor = classifier().get_current()->with_cases(index.cases(), {});
  Model result(preprocessor_, index, std::move(predictor));
  std::tie(result.losses_, result.warnings_, result.notes_) = std::tie(losses_, warnings_, notes_);
  result.held_out_case_ids_ = held_out_case_ids_;
  result.next_case_id_ = std::max(result.next_case_id_, next_case_id_);
  return result;
}

Model Model::without_cases() const {
  // `Preset::paper` and format 1 keep exact statistics. Those that were rounded already stay as
  // they are.
  const Preprocessor rounded =
      has_cases() && !preprocessor_.hides_rows()
          ? preprocessor_.round_statistics(index().rows(), Scaling::standard)
          : preprocessor_;
  return {rounded.anonymize(), get_linear_similarity(), precision_};
}

}  // namespace ccosil
