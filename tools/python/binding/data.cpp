// Tables, labels, relations and warnings.
#include <ccosil/data/relations.h>

#include "common.h"

namespace ccosil::python {
namespace {

/// The table shares the memory of `array`, and holds a reference to it.
template <class T>
Table wrap_array(const py::array_t<T, py::array::c_style>& array) {
  const auto release = [owner = py::handle(array).inc_ref()](void* /*data*/) {
    const py::gil_scoped_acquire acquire;
    owner.dec_ref();
  };
  return Table::from_numbers(
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the library only reads a table
      torch::from_blob(const_cast<T*>(array.data()),
                       std::vector<int64_t>(array.shape(), array.shape() + array.ndim()), release,
                       c10::CppTypeToScalarType<T>::value));
}

void bind_labels(py::module_& module) {
  py::class_<Labels>(module, "Labels")
      .def_static("from_classes",
                  [](const Strings& names, const torch::Tensor& codes, const std::string& column) {
                    return Labels::from_dictionary(names, codes, column, SimilarLabels::warn);
                  })
      .def_static("from_numbers", &Labels::numbers)
      .def_static("create_absent", &Labels::none)
      .def("with_weights", &Labels::with_weights)
      .def("with_groups", &Labels::with_groups)
      .def("with_ids", &Labels::with_ids)
      .def("get_names", [](const Labels& labels, const torch::Tensor& rows) {
        return labels.names_of(labels.values().take(rows));
      });
}

}  // namespace

py::array to_array(const torch::Tensor& values) {
  return py::cast(values.cpu().contiguous()).attr("numpy")();
}

ArrowArrayStream* get_arrow_stream(const py::capsule& capsule) {
  require(capsule.name() != nullptr && capsule.name() == std::string_view("arrow_array_stream"),
          "__arrow_c_stream__ must return a capsule named arrow_array_stream");
  return capsule.get_pointer<ArrowArrayStream>();
}

void bind_data(py::module_& module) {
  py::class_<Warning>(module, "Warning")
      .def_property_readonly("code", [](const Warning& warning) { return name_of(warning.code); })
      .def_readonly("message", &Warning::message)
      .def_readonly("option", &Warning::option);
  py::class_<Table>(module, "Table")
      .def_static("from_array", &wrap_array<double>, py::arg().noconvert())
      .def_static("from_array", &wrap_array<float>, py::arg().noconvert())
      .def_static("from_tensor", &Table::from_numbers)
      .def_property_readonly("row_count", &Table::row_count);
  bind_labels(module);
  py::class_<Relations>(module, "Relations")
      .def_static("from_pairs", &Relations::from_pairs)
      .def_static("from_triplets", &Relations::from_triplets);
  module.def("read_arrow", [](const py::capsule& capsule, const std::optional<Labels>& labels,
                              const py::dict& parameters) {
    // The stream's producer may need the GIL, and takes it.
    const auto data = run_without_gil(
        [&, stream = get_arrow_stream(capsule), options = parse_read_options(parameters)] {
          return io::read_table(stream, labels, options);
        });
    return std::tuple(data.table, data.labels, data.warnings);
  });
  module.def("apply_read_options", [](const Table& table, const py::dict& parameters) {
    return io::apply_read_options(table, parse_read_options(parameters));
  });
}

}  // namespace ccosil::python
