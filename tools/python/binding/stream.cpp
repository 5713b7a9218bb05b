// Incremental learning with IHC.
#include <ccosil/ihc/stream.h>

#include "model.h"

namespace ccosil::python {
namespace {

/// A `Stream` that one thread uses at a time.
struct LockedStream {
  Stream stream;
  std::mutex mutex{};

  template <class Run>
  auto run_locked(const Run& run) {
    return run_without_gil([&] {
      const std::scoped_lock lock(mutex);
      return run();
    });
  }
};

std::unique_ptr<LockedStream> create_stream(const std::optional<BoundModel>& initial,
                                            std::optional<int64_t> memory,
                                            std::optional<double> gravity,
                                            std::optional<int64_t> horizon) {
  const StreamOptions options{memory, gravity, horizon};
  return std::make_unique<LockedStream>(initial ? Stream(options, initial->model())
                                                : Stream(options));
}

}  // namespace

void bind_stream(py::module_& module) {
  py::class_<LockedStream>(module, "Stream")
      .def(py::init(&create_stream))
      .def("learn",
           [](LockedStream& self, const Table& rows, const Labels& labels) {
             return self.run_locked([&] {
               self.stream.predict_then_learn(rows, labels.names_of(labels.values()),
                                              labels.get_id_names());
               return self.stream.get_warnings();
             });
           })
      .def("create_model", [](LockedStream& self) {
        return BoundModel(self.run_locked([&] { return self.stream.model(); }));
      });
}

}  // namespace ccosil::python
