#include <ccosil/analysis/decision.h>
#include <ccosil/core/error.h>
#include <ccosil/data/text.h>

#include <algorithm>

namespace ccosil {

DecisionRule::DecisionRule(const DecisionOptions& options,
                           const std::vector<std::string>& class_names,
                           const torch::Tensor& class_sizes)
    : threshold_(options.threshold) {
  require(!class_names.empty() || (!options.positive && !threshold_),
          "`positive` and `threshold` need classes");
  if (options.positive) {
    const auto match = std::ranges::find(class_names, make_equivalence_key(*options.positive),
                                         make_equivalence_key);
    require(match != class_names.end(), "`positive` names the class {}, but the classes are {}",
            quote_for_message(*options.positive), format_name_list(class_names, 12));
    positive_code_ = match - class_names.begin();
  } else if (class_names.size() == 2) {
    positive_code_ = class_sizes[0].item<double>() < class_sizes[1].item<double>() ? 0 : 1;
  }
  if (!threshold_) return;
  require(*threshold_ >= 0 && *threshold_ <= 1, "`threshold` must be from 0 to 1, not {}",
          *threshold_);
  require(positive_code_.has_value(), "with more than two classes, `threshold` needs `positive`");
}

torch::Tensor DecisionRule::decide(const torch::Tensor& labels, const torch::Tensor& probabilities,
                                   const torch::Tensor& classes) const {
  if (!threshold_ || !positive_code_) return labels;
  const auto others = probabilities.clone();
  others.select(1, *positive_code_).fill_(-1);
  return classes.to(labels.device())
      .take(others.argmax(1).masked_fill_(probabilities.select(1, *positive_code_) >= *threshold_,
                                          *positive_code_));
}

}  // namespace ccosil
