#pragma once

#include "base/bits.hpp"
#include "graph/fn.hpp"

// What each elementwise primitive means, one element at a time. The reference back end, constant
// folding and the native back end's rare operations all call these.

namespace jiffy::graph {

/// Operands beyond the function's arity are ignored.
using ScalarFunction = Bits (*)(Bits, Bits, Bits);

/// `operand` is the dtype of the last operand.
ScalarFunction scalar_function(Fn fn, DType operand, DType result);

inline Bits convert_bits(Bits bits, DType from, DType to) {
  return from == to ? bits : scalar_function(Fn::convert, from, to)(bits, 0, 0);
}

/// The value that a reduction by `add`, `maximum` or `minimum` starts from.
Bits identity_of(Fn combine, DType dtype);

}  // namespace jiffy::graph
