#include "classifier_arguments.h"

#include <ccosil/io/class_matrix.h>
#include <ccosil/predictors/predictor_registry.h>
#include <ccosil/predictors/search_only.h>

namespace ccosil::cli {

void declare_ihc_options(Command& command, std::optional<int64_t>& memory,
                         std::optional<double>& gravity) {
  const IhcOptions defaults;
  command
      .add_option("--memory", memory,
                  std::format("The most samples that IHC stores (default {})", defaults.memory))
      .between(1, 1e9)
      .value("N");
  command
      .add_option("--gravity", gravity,
                  std::format("Scales each IHC sample's radius; 0 gives 1-NN (default {})",
                              defaults.gravity))
      .between(0, 1e9)
      .value("G");
}

void declare_exact_flag(Command& command, bool& is_exact) {
  command.add_flag("--exact", is_exact,
                   std::format("Scan all the cases, with no index (used from {} cases on)",
                               kMinIndexedCaseCount));
}

void ClassifierArguments::declare(Command& command, bool accepts_list) {
  const KnnOptions defaults;
  command.begin_section(kPredictingSection);
  auto kinds = get_predictor_registry().list_names();
  std::erase(kinds, SearchOnly::kName);
  Option kind = command.add_choice(
      "--classifier", kinds, [this](const std::string& name) { overrides_.kinds.push_back(name); },
      accepts_list ? "The classifiers" : "The classifier");
  if (accepts_list) kind.list();
  command
      .add_option("--k", overrides_.k,
                  std::format("The neighbours that vote in knn (default {})", defaults.k))
      .between(1, 1e9)
      .value("N");
  command.add_enum<KnnWeighting>(
      "--votes", overrides_.votes,
      std::format("Their weights (default {})", name_of(defaults.votes)));
  declare_ihc_options(command, overrides_.memory, overrides_.gravity);
  command
      .add_option("--class-similarity", class_similarity_path_,
                  "For coat and ccoat-a: a matrix of similarities between classes")
      .value("FILE");
  declare_exact_flag(command, is_exact_);
}

std::vector<ClassifierOptions> ClassifierArguments::apply_overrides(
    const ClassifierOptions& base, const std::vector<std::string>& class_names) const {
  ClassifierOverrides overrides = overrides_;
  if (class_similarity_path_)
    overrides.class_similarity = io::read_class_matrix(*class_similarity_path_, class_names);
  return overrides.apply_to(base);
}

Model ClassifierArguments::apply_overrides(const Model& model) const {
  return (is_exact_ ? model.with_index(false) : model)
      .with_classifier(apply_overrides(model.classifier_options(), model.class_names()).front());
}

void ClassifierArguments::check_overrides(const ClassifierOptions& base) const {
  std::ignore = overrides_.apply_to(base);
}

std::vector<std::string> ClassifierArguments::append_input_paths(
    std::vector<std::string> paths) const {
  if (class_similarity_path_) paths.push_back(*class_similarity_path_);
  return paths;
}

}  // namespace ccosil::cli
