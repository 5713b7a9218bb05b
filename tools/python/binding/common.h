#pragma once

#include <ccosil/core/interrupt.h>
#include <ccosil/io/read_table.h>
#include <ccosil/recipes/fit_options.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>
#include <torch/csrc/utils/pybind.h>

// What the parts of the extension module share. ccosil/_native.pyi describes its interface.
namespace ccosil::python {

namespace py = pybind11;
using Strings = std::vector<std::string>;

void bind_data(py::module_& module);
void bind_energies(py::module_& module);
void bind_model(py::module_& module);
void bind_stream(py::module_& module);

/// Throws the exception of a pending signal's handler, such as `KeyboardInterrupt`.
void check_signals();

/// Calls `run` without the GIL. A signal stops it at the library's next `check_interrupt`.
template <class Run>
auto run_without_gil(const Run& run) {
  const py::gil_scoped_release release;
  const InterruptScope scope(check_signals);
  return run();
}

/// A NumPy array on the memory of `values`, or of their copy on the CPU.
py::array to_array(const torch::Tensor& values);

/// The stream in the result of `__arrow_c_stream__`.
ArrowArrayStream* get_arrow_stream(const py::capsule& capsule);

/// `None` leaves the library's default. Other keys are ignored.
FitOptions parse_fit_options(const py::dict& values, bool is_regression);
io::ReadOptions parse_read_options(const py::dict& values);

/// Throws with the valid names. `option` is for that message.
template <class Enum>
Enum parse_choice(const std::string& name, std::string_view option) {
  if (const auto value = parse_enum<Enum>(name)) return *value;
  std::string valid_names;
  for (const auto& entry : names(Enum{}))
    valid_names += std::format("{}{}", valid_names.empty() ? "" : ", ", entry.first);
  fail("`{}` must be one of {}, not '{}'", option, valid_names, name);
}

}  // namespace ccosil::python
