#include "settings.hpp"

#include <bit>
#include <cstdint>

namespace jiffy::python {

bool is_equal_setting(nb::handle a, nb::handle b) {
  if (!a.type().is(b.type())) return false;
  PyObject* raw = a.ptr();
  if (PyFloat_Check(raw)) {
    return std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(raw)) ==
           std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(b.ptr()));
  }
  if (PyLong_Check(raw) || PyUnicode_Check(raw) || PyBytes_Check(raw)) return a.equal(b);
  if (PyTuple_Check(raw)) {
    if (Py_SIZE(raw) != Py_SIZE(b.ptr())) return false;
    for (Py_ssize_t at = 0; at < Py_SIZE(raw); ++at) {
      if (!is_same_setting(PyTuple_GET_ITEM(raw, at), PyTuple_GET_ITEM(b.ptr(), at))) return false;
    }
    return true;
  }
  // Of any other value, its text shows the types and the signs that `==` overlooks.
  const bool has_text = Py_TYPE(raw)->tp_repr != PyBaseObject_Type.tp_repr;
  return a.equal(b) && (!has_text || nb::repr(a).equal(nb::repr(b)));
}

}  // namespace jiffy::python
