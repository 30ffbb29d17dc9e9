#include <filesystem>

#include "arrays.hpp"
#include "bindings.hpp"
#include "geometry/error.hpp"

namespace anyrig::python {
namespace {

void raise_as(const std::exception_ptr& thrown, void* type) {
  const auto raise = [&](const std::exception& error) {
    PyErr_SetObject(static_cast<PyObject*>(type), text_of(error.what()).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    raise(error);
  } catch (const std::filesystem::filesystem_error& error) {
    raise(error);
  }
}

void bind(nb::module_& module) {
  nb::set_leak_warnings(false);  // a tracker that is alive at exit is no leak
  module.attr("version") = ANYRIG_VERSION;
  PyObject* const error = PyErr_NewExceptionWithDoc(
      "anyrig.Error", "Bad input. The message names the cause and the way out.", PyExc_RuntimeError, nullptr);
  module.attr("Error") = nb::handle(error);
  nb::register_exception_translator(raise_as, error);
  module.def("read_cameras", [](nb::handle paths) { return cameras_of(rig_of(paths)); });
  bind_jobs(module);
  bind_trackers(module);
}

}  // namespace
}  // namespace anyrig::python

NB_MODULE(_core, module) { anyrig::python::bind(module); }
