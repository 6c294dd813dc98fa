#include "operators.hpp"

#include <array>

#include "define.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"

namespace jiffy::python {
namespace {

using UnaryOperator = Tensor (*)(const Tensor&);
using BinaryOperator = Tensor (*)(const Tensor&, const Tensor&);

bool is_operand(nb::handle object) {
  PyObject* raw = object.ptr();
  return is_handle(object) || PyFloat_Check(raw) || PyLong_Check(raw) ||
         is_instance(object, package.numpy_array) || read<bool>(package.is_operand(object));
}

PyObject* operate(const char* name, UnaryOperator function, PyObject* x) {
  return in_slot([&] { return invoke(binding_of(name, function), &x); });
}

PyObject* operate(const char* name, BinaryOperator function, PyObject* a, PyObject* b) {
  return in_slot([&] {
    if (!is_operand(a) || !is_operand(b)) return nb::borrow(Py_NotImplemented);
    return invoke(binding_of(name, function), std::array{a, b}.data());
  });
}

PyObject* compare(PyObject* a, PyObject* b, int how) {
  switch (how) {
    case Py_LT: return operate("less", less, a, b);
    case Py_LE: return operate("less_equal", less_equal, a, b);
    case Py_EQ: return operate("equal", equal, a, b);
    case Py_NE: return operate("not_equal", not_equal, a, b);
    case Py_GT: return operate("greater", greater, a, b);
    default: return operate("greater_equal", greater_equal, a, b);
  }
}

PyObject* raised(PyObject* base, PyObject* exponent, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  return operate("pow", pow, base, exponent);
}

/// For anything but a copy of an array, Python goes on to the plain operator.
template <binaryfunc Operator>
PyObject* in_place(PyObject* self, PyObject* other) {
  ArrayRole& role = array_role_in(self);
  role.has_mattered = true;
  if (!role.is_array) Py_RETURN_NOTIMPLEMENTED;
  return in_slot([&] {
    nb::handle(self).attr("_assign_as_array")(checked(Operator(self, other)));
    return nb::borrow(self);
  });
}

PyObject* power_of(PyObject* base, PyObject* exponent) {
  return PyNumber_Power(base, exponent, Py_None);
}

PyObject* power_in_place(PyObject* self, PyObject* other, PyObject* /*modulus*/) {
  return in_place<power_of>(self, other);
}

template <class Function>
PyType_Slot slot(int which, Function* function) {
  return {which, reinterpret_cast<void*>(function)};
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names.
#define JIFFY_UNARY(name, function) \
  slot(Py_nb_##name, +[](PyObject* x) { return operate(#function, function, x); })
#define JIFFY_BINARY(name, function, plain)                                                        \
  slot(                                                                                            \
      Py_nb_##name, +[](PyObject* a, PyObject* b) { return operate(#function, function, a, b); }), \
      slot(Py_nb_inplace_##name, in_place<PyNumber_##plain>)
// NOLINTEND(bugprone-macro-parentheses)

std::vector<PyType_Slot> operator_slots() {
  return {JIFFY_UNARY(negative, negative),
          JIFFY_UNARY(positive, positive),
          JIFFY_UNARY(absolute, abs),
          JIFFY_UNARY(invert, bitwise_invert),
          JIFFY_BINARY(add, add, Add),
          JIFFY_BINARY(subtract, subtract, Subtract),
          JIFFY_BINARY(multiply, multiply, Multiply),
          JIFFY_BINARY(true_divide, divide, TrueDivide),
          JIFFY_BINARY(floor_divide, floor_divide, FloorDivide),
          JIFFY_BINARY(remainder, remainder, Remainder),
          JIFFY_BINARY(matrix_multiply, matmul, MatrixMultiply),
          JIFFY_BINARY(and, bitwise_and, And),
          JIFFY_BINARY(or, bitwise_or, Or),
          JIFFY_BINARY(xor, bitwise_xor, Xor),
          JIFFY_BINARY(lshift, bitwise_left_shift, Lshift),
          JIFFY_BINARY(rshift, bitwise_right_shift, Rshift),
          slot(Py_nb_power, raised),
          slot(Py_nb_inplace_power, power_in_place),
          slot(Py_tp_richcompare, compare)};
}

#undef JIFFY_UNARY
#undef JIFFY_BINARY

}  // namespace jiffy::python
