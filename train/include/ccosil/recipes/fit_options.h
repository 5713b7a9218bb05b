#pragma once

#include <ccosil/data/labels.h>
#include <ccosil/encoders/preprocessor.h>
#include <ccosil/predictors/classifier_options.h>
#include <ccosil/similarity/embedding_registry.h>
#include <ccosil/similarity/metric.h>
#include <ccosil/train/trainer.h>

namespace ccosil {

/// The source of the defaults for unset options.
enum class Preset {
  automatic,  ///< tries a few recipes on the training rows, and keeps the best for the classifier
  paper,      ///< the protocol of the CCoSiL paper
};

constexpr Names<Preset, 2> names(Preset /*tag*/) {
  return {{{"auto", Preset::automatic}, {"paper", Preset::paper}}};
}

/// `squared_error` is for regression, and is its default. The last three are for `Relations`, whose
/// default is `softmax`.
enum class ObjectiveKind { ccosil, lmnn, nca, squared_error, contrastive, triplet, softmax };

constexpr Names<ObjectiveKind, 7> names(ObjectiveKind /*tag*/) {
  return {{{"ccosil", ObjectiveKind::ccosil},
           {"lmnn", ObjectiveKind::lmnn},
           {"nca", ObjectiveKind::nca},
           {"squared-error", ObjectiveKind::squared_error},
           {"contrastive", ObjectiveKind::contrastive},
           {"triplet", ObjectiveKind::triplet},
           {"softmax", ObjectiveKind::softmax}}};
}

/// The initial `L`: the identity, or `compute_within_class_whitening`.
enum class Initialization { identity, whitened };

constexpr Names<Initialization, 2> names(Initialization /*tag*/) {
  return {{{"identity", Initialization::identity}, {"whitened", Initialization::whitened}}};
}

/// Creates a new objective. It may be called concurrently.
using ObjectiveFactory = std::function<ObjectivePtr()>;

/// The inputs of a training run whose similarity becomes part of the model.
struct RunInputs {
  /// Encoded by `preprocessor`, with their case IDs.
  CaseBase rows;
  /// The int64 indices of the rows to train on. The others validate the run.
  torch::Tensor indices;
  TrainerOptions options;
  const Preprocessor* preprocessor;
};

/// May change a run's inputs, for example to train on more rows or to average gradients.
using RunHook = std::function<void(RunInputs&)>;

/// Labelled rows that validate a model, and do not become its cases.
struct ValidationData {
  Table table;
  Labels labels;
};

/// Factors of the rows' weights, by class.
struct ClassWeights {
  /// Gives every class the same total weight, before `by_class` applies.
  bool is_balanced = false;
  /// By class name. The default is 1.
  std::map<std::string, double> by_class{};

  /// From `balanced`, or from `CLASS=WEIGHT` items.
  static ClassWeights parse(const std::vector<std::string>& items);
};

/// A preset and its overrides. The preset supplies every unset option.
struct FitOptions {
  Preset preset = Preset::automatic;

  /// A custom similarity, instead of the built-in one that the next options describe.
  SimilarityFactory similarity{};
  /// An `EmbeddingKind`, or a name given to `register_embedding`.
  ComponentName<EmbeddingKind> embedding = EmbeddingKind::automatic;
  /// The dimensions of a linear or MLP embedding; 0 means one per feature.
  int64_t rank = 0;
  /// The default is Euclidean, or the cosine for rows that are one vector.
  std::optional<Distance> distance{};
  /// As in `MetricOptions`.
  double p = 0;
  std::optional<Profile> profile{};
  std::optional<Initialization> start{};
  /// A custom initial `L`, in original units, as `Model::factor` gives it. For an `M`, see
  /// `factor_of`.
  torch::Tensor start_factor{};

  /// A custom objective, instead of the built-in one that the next three options describe.
  ObjectiveFactory own_objective{};
  /// An energy or a loss implies `ObjectiveKind::ccosil`.
  std::optional<ObjectiveKind> objective{};
  std::optional<EnergyKind> energy{};
  std::optional<LossKind> loss{};
  /// 0 trains nothing, and by default leaves `L` at the identity.
  std::optional<int64_t> epochs{};
  /// These five are as in `TrainerOptions`.
  std::optional<int64_t> batch_size{};
  std::optional<double> learning_rate{};
  std::optional<int64_t> cases_per_step{};
  std::optional<double> penalty{};
  int64_t patience = 0;

  /// The model's predictor, which also scores the candidate recipes.
  ClassifierOptions classifier{};
  Scaling scaling = Scaling::standard;
  /// Float32 or float64: the dtype of the features after scaling, and of the parameters.
  torch::ScalarType precision = torch::kFloat;
  /// For the inner folds, the batches and a network's initialization.
  uint64_t seed = 0;
  /// Where the model is trained and kept. The default is the table's device.
  std::optional<torch::Device> device{};
  /// Not called for the trials of recipes. An ensemble's members share each epoch.
  Callbacks callbacks{};
  /// Called before each run. With a hook, the runs take their steps on the calling thread.
  RunHook run_hook{};
  /// The columns whose `ColumnEncoder` is not the default one.
  EncoderNames encoders{};

  /// The rows that stop the training and calibrate the model, instead of inner folds.
  std::optional<ValidationData> validation{};
  /// The name of a numeric or datetime feature column. The latest rows then validate the model.
  std::string time_column{};
  /// In seconds. Training stops after the epoch that reaches it.
  double time_limit = std::numeric_limits<double>::infinity();
  std::optional<ClassWeights> class_weight{};
  /// Builds no index, so that every prediction and search scans all the cases. See
  /// `IndexedClassifier`.
  bool exact = false;
};

/// `options.classifier`, with the preset's predictor if it names none.
ClassifierOptions get_preset_classifier(const FitOptions& options, bool is_regression);

}  // namespace ccosil
