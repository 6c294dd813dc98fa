#pragma once

#include "graph/fn.hpp"
#include "jiffy/tensor/tensor.hpp"

namespace jiffy::detail {

/// `apply_unary` and `apply_binary`, where an operand is complex. They throw for a function that is
/// defined only on real numbers.
Tensor apply_complex(graph::Fn fn, const Tensor& z);
Tensor apply_complex(const char* name, graph::Fn fn, const Tensor& a, const Tensor& b);

/// `z / abs(z)`, or 0.
Tensor complex_sign(const Tensor& z);

}  // namespace jiffy::detail
