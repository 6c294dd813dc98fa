#include "handle.hpp"

#include <structmember.h>

#include <array>
#include <complex>
#include <cstddef>
#include <memory>
#include <utility>

#include "define.hpp"
#include "exchange.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/print.hpp"
#include "jiffy/tensor/handle.hpp"
#include "jiffy/tensor/tree.hpp"
#include "jiffy/transform/tape.hpp"
#include "numpy_view.hpp"
#include "operators.hpp"
#include "parts.hpp"
#include "reading.hpp"

namespace jiffy::python {
namespace {

PyObject* refuse_construction(PyTypeObject* /*type*/, PyObject* /*args*/, PyObject* /*kwargs*/) {
  PyErr_SetString(PyExc_TypeError, "make a Tensor with jiffy.asarray, jiffy.zeros or the like");
  return nullptr;
}

void destroy_handle(PyObject* self) {
  if (reinterpret_cast<Handle*>(self)->weak_references != nullptr) PyObject_ClearWeakRefs(self);
  {
    const detail::OutsideTraces outside;
    std::destroy_at(&tensor_in(self));
  }
  PyTypeObject* type = Py_TYPE(self);
  type->tp_free(self);
  Py_DECREF(type);
}

/// Whether only the statement that is running refers to it, as to the `a[0]` of `a[0][1] = 5`.
bool is_temporary(PyObject* object) {
#if PY_VERSION_HEX >= 0x030E0000
  // From 3.14, a statement borrows a local variable's reference.
  return PyUnstable_Object_IsUniqueReferencedTemporary(object) != 0;
#else
  return Py_REFCNT(object) == 1;
#endif
}

int set_item(PyObject* self, PyObject* key, PyObject* value) {
  try {
    if (value == nullptr) throw Error("a tensor's elements cannot be deleted", Error::Kind::type);
    if (is_temporary(self)) {
      throw Error(
          "this assigns to a temporary tensor, so it would change nothing: a slice or a reshape is "
          "a value of its own; write a[i, j] = v for a[i][j] = v",
          Error::Kind::type);
    }
    nb::handle(self).attr("_assign")(nb::handle(key), nb::handle(value));
    return 0;
  } catch (const std::exception&) {
    set_python_error();
    return -1;
  }
}

nb::object new_handle(PyTypeObject* type, Tensor&& tensor) {
  Handle* handle = PyObject_New(Handle, type);
  nb::object object = checked(reinterpret_cast<PyObject*>(handle));
  std::construct_at(&handle->tensor, std::move(tensor));
  handle->lineage = 0;
  handle->array_role = {};
  handle->weak_references = nullptr;
  return object;
}

/// Of objects that are laid out as a `Handle`. It has nothing but what its bases have.
nb::object plain_type(const char* name, nb::handle bases) {
  std::array slots{PyType_Slot{Py_tp_new, reinterpret_cast<void*>(refuse_construction)},
                   PyType_Slot{Py_tp_dealloc, reinterpret_cast<void*>(destroy_handle)},
                   PyType_Slot{}};
  PyType_Spec spec{name, sizeof(Handle), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots.data()};
  return checked(PyType_FromSpecWithBases(&spec, bases.ptr()));
}

/// Of `hold_unchanged`.
PyTypeObject* holder_type = nullptr;

/// The same class, made by the C API. One from a `class` statement is tracked by the garbage
/// collector, which doubles the cost of making and dropping a tensor.
nb::object without_collector(nb::handle given) {
  nb::object made = plain_type("jiffy.Tensor", given.attr("__bases__"));
  for (const nb::handle item : given.attr("__dict__").attr("items")())
    nb::setattr(made, item[0], item[1]);
  return made;
}

Tensor from_integer(nb::handle number) {
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (overflow == 0) return value;
  const std::uint64_t large = PyLong_AsUnsignedLongLong(number.ptr());
  if (PyErr_Occurred() == nullptr) return large;
  PyErr_Clear();
  throw BadArgument("an integer does not fit in 64 bits; convert it with float",
                    Error::Kind::overflow);
}

nb::object item_of(const Tensor& x) {
  if (x.size() == 1) compute({&x, 1});
  if (x.dtype() == bool_) return write(x.item<bool>());
  if (is_complex(x.dtype())) {
    const auto z = x.item<std::complex<double>>();
    return checked(PyComplex_FromDoubles(z.real(), z.imag()));
  }
  if (x.dtype() == uint64) return write(x.item<std::uint64_t>());
  return is_integer(x.dtype()) ? write(x.item<std::int64_t>()) : write(x.item<double>());
}

}  // namespace

nb::object wrap(Tensor tensor) { return new_handle(package.tensor, std::move(tensor)); }

nb::object hold_unchanged(Tensor tensor) { return new_handle(holder_type, std::move(tensor)); }

void inherit(nb::handle heir, nb::handle source) {
  static std::uint64_t last = 0;
  if (lineage_in(source) == 0) lineage_in(source) = ++last;
  lineage_in(heir) = lineage_in(source);
}

Tensor to_tensor(nb::handle object) {
  if (is_handle(object)) return Reading::of(object);
  PyObject* raw = object.ptr();
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyLong_Check(raw)) return from_integer(object);
  // NumPy's float64 is a float too, but has a dtype.
  if (PyFloat_Check(raw) && !is_instance(object, package.numpy_scalar))
    return PyFloat_AS_DOUBLE(raw);
  if (Py_TYPE(raw) == package.numpy_array) {
    if (std::optional<Tensor> copy = from_buffer(object, Sharing::copy)) return std::move(*copy);
  }
  if (PyComplex_Check(raw) && !is_instance(object, package.numpy_scalar))
    return std::complex(PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw));
  const nb::object converted = package.as_tensor(object, running_arguments());
  if (!is_handle(converted)) fail_as_not("a tensor, an array or a number", object);
  return tensor_in(converted);
}

Tensor& state_in(nb::handle object) {
  if (is_handle(object)) return tensor_in(object);
  throw Error(
      "a " + type_name_of(object) + " cannot be updated in place; convert it with jiffy.asarray",
      Error::Kind::type);
}

void assign(nb::handle target, const Tensor& value) { detail::set_leaf(state_in(target), value); }

void bind_handle(nb::module_& m) {
  static std::array methods{
      PyMethodDef{"__array__",
                  reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(as_numpy_array)),
                  METH_FASTCALL | METH_KEYWORDS, nullptr},
      PyMethodDef{}};
  static std::array members{PyMemberDef{"__weaklistoffset__", T_PYSSIZET,
                                        offsetof(Handle, weak_references), READONLY, nullptr},
                            PyMemberDef{}};
  std::vector<PyType_Slot> slots = operator_slots();
  slots.insert(slots.end(), {{Py_tp_new, reinterpret_cast<void*>(refuse_construction)},
                             {Py_tp_dealloc, reinterpret_cast<void*>(destroy_handle)},
                             {Py_mp_ass_subscript, reinterpret_cast<void*>(set_item)},
                             {Py_tp_methods, methods.data()},
                             {Py_tp_members, members.data()},
                             {0, nullptr}});
  PyType_Spec spec{"jiffy._core.Handle", sizeof(Handle), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots.data()};
  m.attr("Handle") = checked(PyType_FromSpec(&spec));

  holder_type =
      reinterpret_cast<PyTypeObject*>(plain_type("jiffy._core.Holder", {}).release().ptr());

  define(m, "without_collector", without_collector);
  define(m, "tensor", +[](const Tensor& x) { return x; });
  define(m, "assign", assign);
  define(
      m, "check_assignable", +[](nb::handle x) {
        if (is_handle(x)) detail::check_assignable(tensor_in(x));
      });
  define(
      m, "is_same", +[](const Tensor& a, const Tensor& b) { return detail::is_same_tensor(a, b); });
  define(
      m, "inherit", +[](nb::handle heir, nb::handle source) {
        if (is_handle(heir) && is_handle(source)) inherit(heir, source);
      });
  define(
      m, "is_from_this_trace",
      +[](nb::handle x) { return !detail::is_older(state_in(x), Tensor()); });
  define(m, "lineage", +[](nb::handle x) { return is_handle(x) ? lineage_in(x) : 0; });
  define(m, "is_traced", detail::is_traced);
  define(m, "is_borrowed", detail::is_borrowed);
  define(m, "carries_derivative", detail::Tape::any_reaches);
  define(m, "is_plain_number", detail::is_plain_number);
  define(m, "as_plain_number", detail::as_plain_number);
  define(m, "shape", +[](const Tensor& x) { return x.shape(); });
  define(m, "dtype", +[](const Tensor& x) { return x.dtype(); });
  define(m, "item", item_of);
  define(m, "numpy_view", +[](const Tensor& x) { return numpy_view(x); });
  define(
      m, "to_string", +[](const Tensor& x) {
        const Running running;
        return to_string(x);
      });
  define(m, "eval", +[](const Tensors& tensors) { compute(tensors); });
}

}  // namespace jiffy::python
