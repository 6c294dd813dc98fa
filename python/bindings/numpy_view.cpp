#include "numpy_view.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/ndarrayobject.h>

#include <array>
#include <utility>

#include "errors.hpp"
#include "handle.hpp"
#include "jiffy/tensor/handle.hpp"
#include "jiffy/transform/tape.hpp"
#include "running.hpp"

namespace jiffy::python {
namespace {

PyArray_Descr* descriptor_of(DType dtype) {
  // Not a guarded static, whose lock would be held while Python runs.
  static constinit std::array<PyObject*, 32> known{};
  PyObject*& descriptor = known.at(static_cast<std::size_t>(dtype));
  if (descriptor == nullptr) {
    if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
    descriptor =
        nb::module_::import_("numpy").attr("dtype")(to_string(dtype).c_str()).release().ptr();
  }
  return reinterpret_cast<PyArray_Descr*>(Py_NewRef(descriptor));
}

}  // namespace

nb::object numpy_view(Tensor x) {
  compute({&x, 1});
  const auto [first, steps] = detail::elements_of(x);
  const DType dtype = x.dtype();
  const Shape& shape = x.shape();
  detail::SmallVector<npy_intp, 8> extents;
  detail::SmallVector<npy_intp, 8> strides;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    extents.push_back(shape[axis]);
    strides.push_back(steps[axis] * static_cast<npy_intp>(size_of(dtype)));
  }
  PyArray_Descr* descriptor = descriptor_of(dtype);
  nb::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, descriptor, static_cast<int>(shape.size()), extents.data(), strides.data(),
      const_cast<std::byte*>(first), 0, nullptr));
  auto* fields = reinterpret_cast<PyArrayObject*>(array.ptr());
  if (PyArray_SetBaseObject(fields, hold_unchanged(std::move(x)).release().ptr()) < 0)
    throw nb::python_error();
  return array;
}

PyObject* as_numpy_array(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                         PyObject* names) {
  return in_slot([&] {
    Tensor x = to_tensor(self);
    if (count == 0 && names == nullptr && x.dtype() != bfloat16 && !detail::Tape::any_reaches(x))
      return numpy_view(std::move(x));
    const nb::object method = nb::getattr(self, "_converted");
    return checked(
        PyObject_Vectorcall(method.ptr(), arguments, static_cast<std::size_t>(count), names));
  });
}

}  // namespace jiffy::python
