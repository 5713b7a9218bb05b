#include "fit_arguments.h"

namespace ccosil::cli {

void FitArguments::declare(Command& command, bool accepts_classifier_list) {
  const auto add_count = [&](const char* name, auto& target, double minimum, const char* help) {
    command.add_option(name, target, help).between(minimum, 1e9).value("N");
  };
  command.begin_section(kLearningSection);
  command.add_enum<Preset>("--preset", options_.preset,
                           "auto (the default), or the CCoSiL paper's protocol");
  command.add_enum<ObjectiveKind>("--objective", options_.objective, "What training minimizes");
  command.add_enum<EnergyKind>("--energy", options_.energy, "E^A or E^R");
  command.add_enum<LossKind>("--loss", options_.loss, "The loss on the energies");
  auto embeddings = get_embedding_registry().list_names();
  embeddings.emplace(embeddings.begin(), name_of(EmbeddingKind::automatic));
  command.add_choice(
      "--embedding", embeddings, [this](const std::string& name) { options_.embedding = name; },
      std::format("What is learned (default {})", name_of(options_.embedding)));
  command.add_enum<Distance>(
      "--distance", options_.distance,
      "The distance between embedded rows (default: euclidean, or cosine for vectors)");
  command.add_option("--p", options_.p, "Minkowski's exponent (default: the number of dimensions)")
      .between(1, 1e6)
      .value("P");
  command.add_enum<Profile>("--profile", options_.profile,
                            "The similarity: -d^2, -d, exp(-d^2) or exp(-d)");
  command.add_enum<Initialization>("--start", options_.start,
                                   "The initialization of the embedding");
  add_count("--rank", options_.rank, 1,
            "Dimensions of the learned space (default: one per feature)");
  add_count("--epochs", options_.epochs, 0, "Passes over the rows; 0 trains nothing");
  add_count("--batch-size", options_.batch_size, 1, "Queries per step");
  command.add_option("--learning-rate", options_.learning_rate, "Adam's learning rate")
      .value("RATE");
  add_count("--cases-per-step", options_.cases_per_step, 0,
            "Cases sampled for each step; 0 for all");
  command
      .add_option("--penalty", options_.penalty, "L2 regularization towards the initial parameters")
      .between(0, 1e12)
      .value("X");
  add_count("--patience", options_.patience, 0,
            "Stop after this many epochs with no gain on held-out rows");
  command
      .add_option("--seed", seed_,
                  std::format("Seeds the folds and the training (default {})", options_.seed))
      .between(0, 4294967295)
      .value("N");
  command.add_option("--class-weight", class_weights_, "balanced, or CLASS=WEIGHT for some classes")
      .list()
      .value("WEIGHTS");
  command
      .add_option("--time", options_.time_column,
                  "A date or number column; the latest rows validate the model")
      .value("COLUMN");
  command
      .add_option("--time-limit", options_.time_limit,
                  "Stop training after this time, and keep the best model so far")
      .value("SECONDS");
  classifier_arguments_.declare(command, accepts_classifier_list);
  device_options_.declare(command);
}

FitOptions FitArguments::make_options() const {
  FitOptions options = options_;
  if (seed_) options.seed = static_cast<uint64_t>(*seed_);
  if (!class_weights_.empty()) options.class_weight = ClassWeights::parse(class_weights_);
  classifier_arguments_.check_overrides(options.classifier);
  options.exact = classifier_arguments_.is_exact();
  options.device = device_options_.initialize_device();
  return options;
}

std::vector<ClassifierOptions> FitArguments::make_classifiers(const Labels& labels) const {
  return classifier_arguments_.apply_overrides(
      get_preset_classifier(options_, labels.is_regression()), labels.classes());
}

}  // namespace ccosil::cli
