#pragma once

#include "jiffy/tensor/tensor.hpp"
#include "package.hpp"

namespace jiffy::python {

/// A read-only NumPy array over the tensor's own elements, which are computed if need be. The dtype
/// is not bfloat16.
nb::object numpy_view(Tensor x);

/// `__array__`. It leaves all but a plain view to the class's `_converted`.
PyObject* as_numpy_array(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                         PyObject* names);

}  // namespace jiffy::python
