// The module's entry point, and the translation of errors and signals.
#include <chrono>

#include "common.h"

namespace ccosil::python {
namespace {

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature
void translate_error(std::exception_ptr pointer) {
  try {
    if (pointer) std::rethrow_exception(pointer);
  } catch (const InvalidArgumentError& error) {
    py::set_error(PyExc_ValueError, error.what());
  } catch (const IoError& error) {
    py::set_error(PyExc_OSError, error.what());
  } catch (const c10::Error& error) {
    py::set_error(PyExc_RuntimeError, error.what_without_backtrace());
  }
}

}  // namespace

void check_signals() {
  // Taking the GIL may wait for another thread.
  constexpr std::chrono::milliseconds kCheckInterval(50);
  thread_local std::chrono::steady_clock::time_point last_check;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_check < kCheckInterval) return;
  last_check = now;
  const py::gil_scoped_acquire acquire;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace ccosil::python

PYBIND11_MODULE(_native, module) {  // NOLINT: the macro's expansion is not ours
  using namespace ccosil::python;
  py::register_local_exception_translator(translate_error);
  bind_data(module);
  bind_model(module);
  bind_stream(module);
  bind_energies(module);
}
