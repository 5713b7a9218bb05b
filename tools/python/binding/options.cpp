// From an estimator's parameters to the library's options.
#include <ccosil/core/device.h>

#include "common.h"

namespace ccosil::python {
namespace {

template <class T>
struct ValueOf : std::type_identity<T> {};
template <class T>
struct ValueOf<std::optional<T>> : std::type_identity<T> {};

/// Sets `target` unless the parameter `name` is absent or `None`.
template <class Target>
void read_option(const py::dict& values, const char* name, Target& target) {
  using Value = ValueOf<Target>::type;
  if (!values.contains(name) || values[name].is_none()) return;
  try {
    if constexpr (std::is_enum_v<Value>) {
      target = parse_choice<Value>(values[name].cast<std::string>(), name);
    } else {
      target = values[name].cast<Value>();
    }
  } catch (const py::cast_error&) {
    throw py::type_error(std::format("`{}` has the wrong type: {}", name,
                                     py::repr(values[name]).cast<std::string>()));
  }
}

ClassifierOptions parse_classifier(const py::dict& values, const ClassifierOptions& base) {
  ClassifierOverrides overrides;
  std::optional<std::string> kind;
  read_option(values, "classifier", kind);
  if (kind) overrides.kinds = {*kind};
  read_option(values, "k", overrides.k);
  return overrides.apply_to(base).front();
}

}  // namespace

FitOptions parse_fit_options(const py::dict& values, bool is_regression) {
  FitOptions options;
  read_option(values, "preset", options.preset);
  read_option(values, "distance", options.distance);
  read_option(values, "rank", options.rank);
  read_option(values, "objective", options.objective);
  read_option(values, "energy", options.energy);
  read_option(values, "loss", options.loss);
  read_option(values, "epochs", options.epochs);
  read_option(values, "batch_size", options.batch_size);
  read_option(values, "learning_rate", options.learning_rate);
  read_option(values, "penalty", options.penalty);
  read_option(values, "time", options.time_column);
  read_option(values, "time_limit", options.time_limit);
  read_option(values, "exact", options.exact);
  read_option(values, "random_state", options.seed);
  std::optional<std::string> embedding;
  read_option(values, "embedding", embedding);
  if (embedding) options.embedding = *embedding;
  std::optional<std::string> device;
  read_option(values, "device", device);
  if (device) options.device = parse_device(*device);
  std::optional<Strings> class_weights;
  read_option(values, "class_weight", class_weights);
  if (class_weights) options.class_weight = ClassWeights::parse(*class_weights);
  options.classifier = parse_classifier(values, get_preset_classifier(options, is_regression));
  return options;
}

io::ReadOptions parse_read_options(const py::dict& values) {
  io::ReadOptions options;
  read_option(values, "id", options.id);
  read_option(values, "ignore", options.ignore);
  read_option(values, "include", options.include);
  read_option(values, "categorical", options.categorical);
  read_option(values, "datetime", options.datetime);
  read_option(values, "missing", options.missing);
  return options;
}

}  // namespace ccosil::python
