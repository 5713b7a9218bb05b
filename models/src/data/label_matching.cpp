#include <ccosil/data/label_matching.h>
#include <ccosil/data/text.h>

#include <format>

namespace ccosil {

std::string make_similarity_key(const std::string& text) { return loose_spelling(fold_case(text)); }

LabelMatcher::LabelMatcher(SimilarLabels policy, std::span<const std::string> class_names)
    : policy_(policy) {
  if (policy == SimilarLabels::keep) return;
  for (const auto& name : class_names) {
    class_by_label_.try_emplace(name, name);
    class_by_equivalence_key_.try_emplace(make_equivalence_key(name), name);
    class_by_similarity_key_.try_emplace(make_similarity_key(name), name);
  }
}

std::expected<std::string, std::string> LabelMatcher::match(const std::string& label) {
  if (label.empty() || policy_ == SimilarLabels::keep) return label;
  if (const auto known = class_by_label_.find(label); known != class_by_label_.end())
    return known->second;
  const std::string key = make_equivalence_key(label);
  const auto equivalent = class_by_equivalence_key_.find(key);
  const bool has_equivalent = equivalent != class_by_equivalence_key_.end();
  const std::string& other =
      has_equivalent
          ? equivalent->second
          : class_by_similarity_key_.try_emplace(make_similarity_key(label), label).first->second;
  const bool merges = has_equivalent || policy_ == SimilarLabels::merge;
  if (other != label) {
    const auto pair =
        std::format("the labels {} and {}", quote_for_message(other), quote_for_message(label));
    if (!merges && policy_ == SimilarLabels::reject)
      return std::unexpected(
          pair + " may be one class; set `similar_labels = merge` or `similar_labels = keep`");
    warnings_.push_back(merges ? Warning{WarningCode::merged_labels, "merged " + pair}
                               : Warning{WarningCode::similar_labels, pair + " are two classes"});
  }
  const std::string& name = class_by_label_[label] = merges ? other : label;
  class_by_equivalence_key_.try_emplace(key, name);
  return name;
}

}  // namespace ccosil
