#pragma once

#include <nanobind/nanobind.h>

#include <vector>

namespace jiffy::python {

namespace nb = nanobind;

/// What the extension uses of the Python half of the package. It lives as long as the process.
struct Package {
  PyTypeObject* tensor = nullptr;
  PyTypeObject* record = nullptr;
  PyTypeObject* wrapper = nullptr;
  PyTypeObject* frozen = nullptr;
  PyTypeObject* structure = nullptr;
  PyTypeObject* reads = nullptr;
  PyTypeObject* static_argument = nullptr;
  PyTypeObject* dynamic_slice = nullptr;
  PyTypeObject* numpy_array = nullptr;
  PyTypeObject* numpy_scalar = nullptr;
  /// In the order of `DType`.
  std::vector<nb::handle> dtypes;
  nb::handle as_dtype;
  nb::handle as_tensor;
  nb::handle is_operand;
  nb::handle fields_of;
  nb::handle stray_attributes;
  /// Stands for a variable or an attribute that is not there.
  nb::handle missing;
};

inline Package package;

/// Fills in `package`, once its modules have been imported.
void link_package();

inline bool is_instance(nb::handle object, PyTypeObject* type) {
  return PyObject_TypeCheck(object.ptr(), type) != 0;
}

/// A new reference from the C API, where null means that an exception is set.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

}  // namespace jiffy::python
