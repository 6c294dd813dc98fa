#pragma once

#include "jiffy/tensor/tensor.hpp"
#include "package.hpp"

namespace jiffy::python {

/// The base class of `jiffy.Tensor`. One Python object is one C++ handle.
struct Handle {
  PyObject object;
  Tensor tensor;
};

inline bool is_handle(nb::handle object) { return is_instance(object, package.tensor); }

/// The handle inside an object for which `is_handle` holds.
inline Tensor& tensor_in(nb::handle object) {
  return reinterpret_cast<Handle*>(object.ptr())->tensor;
}

/// The same for any object, which is an error unless it is a `jiffy.Tensor`.
Tensor& state_in(nb::handle object);

/// A new `jiffy.Tensor`.
nb::object wrap(Tensor tensor);

/// A tensor, a Python number (which is weak), or a copy of an array or of nested lists.
Tensor to_tensor(nb::handle object);

/// Assigns to a `jiffy.Tensor`, unless it already is that very tensor.
void assign(nb::handle target, const Tensor& value);

}  // namespace jiffy::python
