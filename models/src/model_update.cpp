// The part of a Model that adds and removes cases.
#include <ccosil/core/tensors.h>
#include <ccosil/data/text.h>
#include <ccosil/detail/checks.h>
#include <ccosil/model.h>

#include <unordered_map>
#include <unordered_set>

namespace ccosil {
namespace {

using NameList = std::vector<std::string>;

/// Each row's class as the model spells it. Empty for a regression, or without labels.
NameList match_class_names(const Labels& labels, const NameList& known, SimilarLabels policy) {
  if (labels.is_regression() || labels.is_absent()) return {};
  LabelMatcher matcher(policy, known);
  NameList names = labels.names_of(labels.values());
  for (auto& name : names) {
    auto match = matcher.match(name);
    if (!match) fail("{}", match.error());
    name = std::move(*match);
  }
  return names;
}

/// `cases` with the classes that `codes` use among `names`, in their sorted order. It sets the
/// class mapping to the first `known_count` of `names`, and returns the new class names.
std::pair<CaseBase, NameList> assign_classes(const torch::Tensor& features,
                                             const torch::Tensor& codes, const NameList& names,
                                             const NameList& known, CaseMapping& mapping) {
  const Labels labels = Labels::from_dictionary(names, codes.cpu(), {}, SimilarLabels::keep);
  NameList classes = labels.classes();
  std::unordered_map<std::string_view, int64_t> code_by_name;
  for (const auto& [code, name] : std::views::enumerate(known)) code_by_name[name] = code;
  std::vector<int64_t> sources;
  for (const auto& name : classes)
    sources.push_back(code_by_name.contains(name) ? code_by_name.at(name) : -1);
  mapping.class_codes = torch::tensor(sources, torch::kLong);
  return {labels.make_cases(features), std::move(classes)};
}

/// The weights of `cases`, then for each added row the mean weight of its class.
torch::Tensor extend_weights(const CaseBase& cases, const torch::Tensor& added_codes) {
  if (!cases.weights().defined()) return {};
  const auto weights = cases.weights().cpu();
  const auto sizes = cases.class_sizes().cpu();
  const auto means = torch::cat({cases.codes().cpu().bincount(weights, sizes.size(0)) / sizes,
                                 weights.mean(0, true)})
                         .nan_to_num(weights.mean().item<double>());
  return torch::cat({weights, means.take(added_codes.clamp_max(sizes.size(0)))});
}

}  // namespace

const Model::Contents& Model::get_contents() const {
  if (!contents_)
    fail(
        "this model was saved without its cases, so it can only transform rows and export its "
        "matrix");
  return additions_.empty() ? *contents_ : *merged_.get([&] { return merge_additions(); });
}

std::shared_ptr<const Model::Contents> Model::merge_additions() const {
  const c10::InferenceMode normal_tensors(false);
  const auto& [index, predictor] = *contents_;
  const CaseBase& old = index.cases();
  std::vector tables{index.rows().values().to(torch::kDouble)};
  std::vector features{old.features()};
  std::vector targets{old.outcomes().defined() ? old.outcomes().cpu() : old.outcomes()};
  NameList names = index.class_names();
  NameList ids = index.id_names();
  std::unordered_map<std::string, int64_t> code_by_name;
  for (const auto& [code, name] : std::views::enumerate(names)) code_by_name[name] = code;
  std::vector<int64_t> codes;
  for (const auto& addition : additions_) {
    tables.push_back(addition->rows.values().to(torch::kDouble));
    features.push_back(addition->features.to(old.features().device()));
    targets.push_back(addition->targets);
    ids.append_range(addition->ids);
    for (const auto& name : addition->class_names) {
      if (code_by_name.try_emplace(name, std::ssize(names)).second) names.push_back(name);
      codes.push_back(code_by_name.at(name));
    }
  }
  const auto all = torch::cat(features);
  const int64_t added_count = all.size(0) - old.size();
  // Without classes, a code past the last gives the mean weight of all the cases.
  const auto added_codes = names.empty()
                               ? torch::full({added_count}, old.class_count(), torch::kLong)
                               : torch::tensor(codes);
  CaseMapping mapping{torch::constant_pad_nd(torch::arange(old.size()), {0, added_count}, -1)};
  auto [cases, classes] =
      names.empty() ? std::pair((old.is_regression() ? Labels::numbers(torch::cat(targets))
                                                     : Labels::none(all.size(0)))
                                    .make_cases(all),
                                NameList())
                    : assign_classes(all, torch::cat({old.codes().cpu(), added_codes}), names,
                                     index.class_names(), mapping);
  const auto append_range = [&](const torch::Tensor& values, int64_t first) {
    return torch::cat({values.cpu(), torch::arange(first, first + added_count)});
  };
  cases = cases.with_case_ids(append_range(old.case_ids(), next_case_id_ - added_count))
              .with_weights(extend_weights(old, added_codes));
  if (old.groups().defined())
    cases = cases.with_groups(append_range(old.groups(), old.groups().max().item<int64_t>() + 1));
  const CaseIndex merged(index.rows().with_values(torch::cat(tables)), cases, std::move(classes),
                         std::move(ids));
  return std::make_shared<Contents>(merged,
                                    predictor->get_current()->with_cases(merged.cases(), mapping));
}

void Model::check_new_ids(const NameList& ids, int64_t row_count,
                          const NameList& replaced_ids) const {
  const bool has_ids = !contents_->index.id_names().empty();
  require(has_ids != ids.empty() || row_count == 0, "the model's cases have {}",
          has_ids ? "IDs, so the new ones need them too; see `id`"
                  : "no IDs, so new cases are numbered after them; leave `id` unset");
  std::unordered_set<std::string_view> added;
  for (const auto& id : ids) {
    if (!added.insert(id).second)
      fail("the ID {} occurs twice among the new cases", quote_for_message(id));
  }
  for (const auto& id : replaced_ids) added.erase(id);
  const auto check = [&](const NameList& existing) {
    for (const auto& id : existing) {
      if (added.contains(id))
        fail("the model has a case with the ID {} already; remove it first", quote_for_message(id));
    }
  };
  check(contents_->index.id_names());
  for (const auto& addition : additions_) check(addition->ids);
}

void Model::add_cases(const Table& table, const Labels& labels) { append_cases(table, labels, {}); }

void Model::remove_cases(const NameList& ids) { erase_cases(index().find_named_indices(ids)); }

void Model::replace_cases(const NameList& ids, const Table& table, const Labels& labels) {
  const auto indices = index().find_named_indices(ids);
  Model result = *this;
  result.append_cases(table, labels, ids);
  result.erase_cases(indices);
  *this = std::move(result);
}

void Model::append_cases(const Table& table, const Labels& labels, const NameList& replaced_ids) {
  const c10::InferenceMode normal_tensors(false);
  if (!contents_ || merged_.has_value()) set_contents(get_contents());
  const CaseIndex index = contents_->index;
  detail::check_finite_vector(labels.values(), table.row_count(), "the labels");
  require(labels.is_regression() == index.cases().is_regression() &&
              labels.is_absent() != index.has_labels(),
          "the new cases must have {}, as the model's do",
          !index.has_labels()             ? "no labels"
          : index.cases().is_regression() ? "regression targets"
                                          : "classes");
  require(!labels.weights().defined() && !labels.groups().defined(),
          "new cases take no weights or groups");
  auto ids = labels.get_id_names();
  check_new_ids(ids, table.row_count(), replaced_ids);
  if (table.row_count() == 0) return;
  NameList known = index.class_names();
  for (const auto& addition : additions_) known.append_range(addition->new_classes);
  NameList names = match_class_names(labels, known, schema().similar_labels);
  std::unordered_set<std::string> unknown(names.begin(), names.end());
  for (const auto& name : known) unknown.erase(name);
  require(unknown.empty() || !contents_->predictor->options().class_similarity.defined(),
          "a new class has no row in the model's `class_similarity`");
  const Table aligned = preprocessor_.align(table);
  const Table rows =
      aligned.with_values(aligned.values().to(torch::kCPU, torch::kDouble, false, /*copy=*/true));
  round_exact_statistics();
  additions_.push_back(std::make_shared<Addition>(
      rows, encode_features(rows), labels.values().clone(), std::move(names),
      unknown | std::ranges::to<NameList>(), std::move(ids)));
  merged_ = {};
  next_case_id_ += table.row_count();
  checkpoint_ = {};
}

void Model::erase_cases(const torch::Tensor& indices) {
  const c10::InferenceMode normal_tensors(false);
  if (indices.numel() == 0) return;
  require(indices.size(0) < index().size(),
          "a model needs at least one case, and these IDs are all of them");
  // On a copy, so that a failure changes nothing.
  Model result = *this;
  result.round_exact_statistics();
  const CaseIndex& old = result.index();
  CaseMapping mapping{
      torch::ones({old.size()}, torch::kBool).index_fill_(0, indices, false).nonzero().squeeze(1)};
  const CaseIndex kept = old.select(mapping.case_indices);
  const Preprocessor preprocessor =
      result.preprocessor_.forget_rare_categories(old.rows(), kept.rows());
  CaseBase cases = kept.cases();
  NameList classes;
  if (const NameList& known = old.class_names(); !known.empty()) {
    std::tie(cases, classes) =
        assign_classes(cases.features(), cases.codes(), known, known, mapping);
    require(classes.size() > 1 || known.size() == 1, "these IDs would leave only the class {}",
            quote_for_message(classes.front()));
    cases = cases.with_case_ids(kept.cases().case_ids())
                .with_groups(kept.cases().groups())
                .with_weights(kept.cases().weights());
  }
  const CaseIndex index({preprocessor.schema(), kept.rows().values()}, cases, std::move(classes),
                        kept.id_names());
  result.set_contents(
      {index, result.classifier().get_current()->with_cases(index.cases(), mapping)});
  result.preprocessor_ = preprocessor;
  result.checkpoint_ = {};
  // A warning may quote a category or a label.
  std::erase_if(result.warnings_, [](const Warning& warning) {
    using enum WarningCode;
    return std::ranges::contains(std::array{similar_categories, similar_labels, merged_labels},
                                 warning.code);
  });
  *this = std::move(result);
}

void Model::round_exact_statistics() {
  if (preprocessor_.hides_rows()) return;
  const Contents& old = get_contents();
  const Preprocessor rounded = preprocessor_.hide_rows(old.index.rows());
  const CaseBase& cases = old.index.cases();
  const CaseIndex index(
      old.index.rows(),
      cases.with_features(
          rounded.transform(old.index.rows(), precision_).to(cases.features().device())),
      old.index.class_names(), old.index.id_names());
  set_contents({index, old.predictor->get_current()->with_cases(index.cases(), {})});
  preprocessor_ = rounded;
}

void Model::set_contents(const Contents& contents) {
  contents_ = std::make_shared<Contents>(contents);
  additions_.clear();
  merged_ = {};
  next_case_id_ =
      std::max(next_case_id_, contents_->index.cases().case_ids().max().item<int64_t>() + 1);
}

}  // namespace ccosil
