#pragma once

#include <cstdint>

#include "jiffy/tensor/tensor.hpp"
#include "package.hpp"

namespace jiffy::python {

/// The base class of `jiffy.Tensor`. One Python object is one C++ handle.
struct Handle {
  PyObject object;
  Tensor tensor;
  /// Shared by a tensor and the attributes of modules that were assigned from it. Otherwise 0.
  std::uint64_t lineage;
};

inline bool is_handle(nb::handle object) { return is_instance(object, package.tensor); }

/// The handle inside an object for which `is_handle` holds.
inline Tensor& tensor_in(nb::handle object) {
  return reinterpret_cast<Handle*>(object.ptr())->tensor;
}

/// The same for any object, which is an error unless it is a `jiffy.Tensor`.
Tensor& state_in(nb::handle object);

inline std::uint64_t& lineage_in(nb::handle object) {
  return reinterpret_cast<Handle*>(object.ptr())->lineage;
}

/// Gives one `jiffy.Tensor` the lineage of another, which gets one if it has none.
void inherit(nb::handle heir, nb::handle source);

/// A new `jiffy.Tensor`.
nb::object wrap(Tensor tensor);

/// A tensor, a Python number (which is weak), or a copy of an array or of nested lists.
Tensor to_tensor(nb::handle object);

/// Assigns to a `jiffy.Tensor`, unless it already is that very tensor.
void assign(nb::handle target, const Tensor& value);

}  // namespace jiffy::python
