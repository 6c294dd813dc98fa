#pragma once

#include <cstdint>

#include "jiffy/tensor/tensor.hpp"
#include "package.hpp"

namespace jiffy::python {

/// Of a transformed function's copy of an argument. `x += y` changes a NumPy array in place, so it
/// does the same to a copy of one.
struct ArrayRole {
  bool is_array = false;
  /// Whether such an operator has been used on it, so that `is_array` has mattered.
  bool has_mattered = false;
};

/// The base class of `jiffy.Tensor`. One Python object is one C++ handle.
struct Handle {
  PyObject object;
  Tensor tensor;
  /// Shared by a tensor and the attributes of modules that were assigned from it. Otherwise 0.
  std::uint64_t lineage;
  ArrayRole array_role;
  PyObject* weak_references;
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

inline ArrayRole& array_role_in(nb::handle object) {
  return reinterpret_cast<Handle*>(object.ptr())->array_role;
}

/// Whether it is a NumPy array, or stands for one.
inline bool is_array(nb::handle object) {
  return is_handle(object) ? array_role_in(object).is_array
                           : is_instance(object, package.numpy_array);
}

/// Gives one `jiffy.Tensor` the lineage of another, which gets one if it has none.
void inherit(nb::handle heir, nb::handle source);

/// A new `jiffy.Tensor`.
nb::object wrap(Tensor tensor);
/// An object that holds a tensor, and is no `jiffy.Tensor`, so that nothing can assign to it.
nb::object hold_unchanged(Tensor tensor);

/// A tensor, a Python number (which is weak), or a copy of an array or of nested lists.
Tensor to_tensor(nb::handle object);

/// Assigns to a `jiffy.Tensor`, unless it already is that very tensor.
void assign(nb::handle target, const Tensor& value);

}  // namespace jiffy::python
