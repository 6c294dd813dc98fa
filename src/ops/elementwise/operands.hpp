#pragma once

#include <utility>

#include "graph/fn.hpp"
#include "tensor/promote.hpp"

// How an elementwise function promotes, checks and broadcasts its operands. Errors show the `name`
// of the function that the user called, whatever the primitive.

namespace jiffy::detail {

Tensor apply_unary(graph::Fn fn, const Tensor& x);
Tensor apply_binary(graph::Fn fn, const Tensor& a, const Tensor& b);
Tensor apply_binary(const char* name, graph::Fn fn, const Tensor& a, const Tensor& b);

/// As `broadcast_shapes`, but only for those of tensors, which need no checking.
Shape common_shape(const char* name, const Shape& a, const Shape& b);

/// `x` with this type and shape.
Tensor as_operand(const char* name, const Tensor& x, Type type, const Shape& shape);

/// Both, with one shape and the dtype that `fn` would compute in.
std::pair<Tensor, Tensor> operands_for(const char* name, graph::Fn fn, const Tensor& a,
                                       const Tensor& b);

/// Throws unless the dtype is real, and of one of these kinds.
void check_kind(const char* name, graph::Kinds accepts, DType dtype);

}  // namespace jiffy::detail
