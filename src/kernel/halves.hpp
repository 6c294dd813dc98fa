#pragma once

#include "kernel/expression.hpp"

namespace jiffy::kernel {

/// A conversion from or to a half type, as arithmetic on wider types. It agrees with
/// `base/half.hpp`.
Expression convert_half(Expression x, DType to);

}  // namespace jiffy::kernel
