#pragma once

#include "kernel/expression.hpp"

namespace jiffy::kernel {

/// `floor_divide` or `remainder` as arithmetic, with the same bits as `graph/scalar.cpp` gives. No
/// value is wider than the operands' lanes. It needs FMA, and a correctly rounded division.
Expression expand_division(Fn fn, Expression a, Expression b);

}  // namespace jiffy::kernel
