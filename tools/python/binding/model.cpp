// Fitting, and everything that a model does.
#include <ccosil/ccosil.h>
#include <ccosil/io/read_cases.h>
#include <pybind11/functional.h>
#include <pybind11/stl/filesystem.h>

#include <mutex>

#include "model.h"

namespace ccosil::python {
namespace {

using OnEpoch = std::function<void(int64_t, int64_t, double)>;

BoundModel fit_model(const Table& table, const Labels& labels,
                     const std::optional<Relations>& relations, const py::dict& parameters,
                     const OnEpoch& on_epoch) {
  FitOptions options = parse_fit_options(parameters, labels.is_regression());
  if (on_epoch)
    options.callbacks.on_epoch = [&](const Progress& progress) {
      on_epoch(progress.epoch, progress.epochs, progress.loss);
      return true;
    };
  return BoundModel(run_without_gil([&] {
    const torch::AutoGradMode grad_mode(true);
    return relations ? fit(table, labels, *relations, options) : fit(table, labels, options);
  }));
}

/// A method of the Python class, from a function that runs on the `Model` without the GIL.
template <class... Arguments, class Function>
auto make_method(Function function) {
  return [function](const BoundModel& self, Arguments... arguments) {
    auto result =
        run_without_gil([&] { return std::invoke(function, self.model(), arguments...); });
    if constexpr (std::is_same_v<decltype(result), torch::Tensor>) {
      return to_array(result);
    } else {
      return result;
    }
  };
}

void bind_predictions(py::class_<BoundModel>& model) {
  using Rows = const Table&;
  model
      .def("predict", make_method<Rows>([](const Model& self, Rows rows) {
             const auto outcomes = self.predict(rows);
             return self.is_regression() ? outcomes : self.cases().encode(outcomes);
           }))
      .def("predict_probabilities", make_method<Rows>(&Model::probabilities))
      .def("predict_intervals",
           make_method<Rows, double>([](const Model& self, Rows rows, double level) {
             const auto [lower, upper] = predict_intervals(self, rows, level);
             return torch::stack({lower, upper}, 1);
           }))
      .def("predict_sets",
           make_method<Rows, double>([](const Model& self, Rows rows, double level) {
             return predict_sets(self, self.probabilities(rows), level);
           }))
      .def("score_novelty", make_method<Rows>([](const Model& self, Rows rows) {
             return NoveltyScorer(self).score(rows);
           }))
      .def("transform", make_method<Rows>([](const Model& self, Rows rows) {
             return self.transform(rows, Dimensions::full);
           }))
      .def("search", make_method<Rows, std::optional<int64_t>>(
                         [](const Model& self, Rows rows, std::optional<int64_t> k) {
                           const Neighbours neighbours = self.search(rows, k);
                           return std::pair(neighbours.distances.cpu(), neighbours.rows.cpu());
                         }))
      .def("validate", [](const BoundModel& self, Rows rows) {
        return run_without_gil([&] { return self.validate(rows); });
      });
}

void bind_explanations(py::class_<BoundModel>& model, py::module_& module) {
  py::class_<Reason>(module, "Reason")
      .def_readonly("column", &Reason::column)
      .def_readonly("value", &Reason::value)
      .def_readonly("contribution", &Reason::contribution);
  py::class_<CitedCase>(module, "CitedCase")
      .def_readonly("index", &CitedCase::row)
      .def_readonly("id", &CitedCase::id)
      .def_readonly("outcome", &CitedCase::outcome)
      .def_readonly("support", &CitedCase::support)
      .def_readonly("share", &CitedCase::share)
      .def_readonly("cells", &CitedCase::cells)
      .def_readonly("matches", &CitedCase::matches);
  py::class_<RowExplanation>(module, "RowExplanation")
      .def_readonly("baseline", &RowExplanation::baseline)
      .def_readonly("output", &RowExplanation::output)
      .def_readonly("reasons", &RowExplanation::reasons)
      .def_readonly("supporting", &RowExplanation::supporting)
      .def_readonly("opposing", &RowExplanation::opposing);
  using Count = std::optional<int64_t>;
  model
      .def("explain",
           make_method<const Table&, Count, Count>(
               [](const Model& self, const Table& rows, Count case_count, Count column_count) {
                 const ExplanationOptions defaults;
                 auto result = explain_rows(self, rows,
                                            {case_count.value_or(defaults.case_count),
                                             column_count.value_or(defaults.column_count)});
                 const Explanation& all = result.explanation;
                 return std::tuple(
                     std::move(result.rows), self.names_of(all.predictions),
                     self.is_regression() ? Strings() : self.names_of(all.runner_up_labels));
               }))
      .def("compute_column_importance", make_method<>([](const Model& self) {
             std::vector<std::pair<std::string, double>> result;
             for (const auto& entry : compute_column_importance(self))
               result.emplace_back(entry.name, entry.importance);
             return result;
           }));
}

void bind_contents(py::class_<BoundModel>& model) {
  const auto add_property = [&](const char* name, auto get) {
    model.def_property_readonly(name, make_method<>(get));
  };
  add_property("class_names", [](const Model& self) { return self.class_names(); });
  add_property("warnings", [](const Model& self) { return self.warnings(); });
  add_property("is_regression", &Model::is_regression);
  add_property("has_ids", [](const Model& self) { return !self.index().id_names().empty(); });
  add_property("factor", [](const Model& self) { return self.factor(); });
  add_property("matrix", [](const Model& self) { return self.matrix(); });
  add_property("centre", [](const Model& self) { return self.preprocessor().centre().clone(); });
  add_property("feature_names",
               [](const Model& self) { return self.preprocessor().feature_names(); });
  add_property("column_names", [](const Model& self) { return self.schema().get_feature_names(); });
  add_property("dimension_count", [](const Model& self) {
    const auto row = torch::full({1, std::ssize(self.schema().features)}, NAN, torch::kDouble);
    return self.transform(Table(self.schema(), row), Dimensions::full).size(1);
  });
  model.def("get_ids", make_method<const torch::Tensor&>(&Model::get_ids));
}

void bind_updates(py::class_<BoundModel>& model) {
  model
      .def("read_arrow",
           [](const BoundModel& self, const py::capsule& capsule) {
             return run_without_gil([&, stream = get_arrow_stream(capsule)] {
               const auto [table, ids] = io::read_queries(stream, self.schema_model());
               return std::pair(table, ids);
             });
           })
      .def("with_added_cases",
           [](const BoundModel& self, const Table& rows, const Labels& labels) {
             return run_without_gil([&] { return self.with_added_cases(rows, labels); });
           })
      .def("with_removed_cases", make_method<const Strings&>([](Model self, const Strings& ids) {
             self.remove_cases(ids);
             return BoundModel(std::move(self));
           }));
}

void bind_files(py::class_<BoundModel>& model) {
  using Path = std::filesystem::path;
  model
      .def("save", [](const BoundModel& self,
                      const Path& path) { run_without_gil([&] { self.model().save(path); }); })
      .def_static("load",
                  [](const Path& path, const std::string& device, bool is_exact) {
                    return BoundModel(run_without_gil([&] {
                      const Model loaded = Model::load(path, {.device = parse_device(device)});
                      return is_exact ? loaded.with_index(false) : loaded;
                    }));
                  })
      .def(
          py::pickle([](const BoundModel& self) { return py::bytes(self.model().serialize()); },
                     [](const py::bytes& bytes) { return BoundModel(Model::deserialize(bytes)); }));
}

}  // namespace

const InputValidator& BoundModel::Reference::get_validator() {
  std::call_once(flag, [&] { validator.emplace(model); });
  return *validator;  // NOLINT(bugprone-unchecked-optional-access): call_once has set it
}

BoundModel::BoundModel(Model model)
    : current_(std::make_shared<Reference>(std::move(model))), before_additions_(current_) {}

Warnings BoundModel::validate(const Table& rows) const {
  InputValidator validator = current_->get_validator();
  validator.add(rows);
  return validator.get_warnings();
}

std::pair<BoundModel, Warnings> BoundModel::with_added_cases(const Table& rows,
                                                             const Labels& labels) const {
  Model extended = model();
  extended.add_cases(rows, labels);
  InputValidator validator = before_additions_->get_validator();
  validator.add(rows);
  BoundModel result(std::move(extended));
  result.before_additions_ = before_additions_;
  return {result, validator.get_warnings()};
}

void bind_model(py::module_& module) {
  py::class_<BoundModel> model(module, "Model");
  bind_predictions(model);
  bind_explanations(model, module);
  bind_contents(model);
  bind_updates(model);
  bind_files(model);
  module.def("fit", fit_model);
}

}  // namespace ccosil::python
