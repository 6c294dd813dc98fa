#include "ops/elementwise/operands.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "ops/elementwise/complex.hpp"
#include "ops/elementwise/exact_integers.hpp"
#include "tensor/complex.hpp"
#include "tensor/record.hpp"

namespace jiffy::detail {
namespace {

/// The type that `fn` computes in, given its operands' common one.
Type computing_type(const char* name, graph::Fn fn, Type type) {
  const graph::Kinds accepts = graph::traits(fn).accepts;
  if (accepts == graph::kFloats && !is_inexact(type.dtype)) {
    return {type.weak ? float64 : float32, type.weak};
  }
  if (type.dtype == bool_ && (fn == graph::Fn::less || fn == graph::Fn::less_equal)) {
    return {uint8, false};
  }
  check_kind(name, accepts, type.dtype);
  return type;
}

}  // namespace

void check_kind(const char* name, graph::Kinds accepts, DType dtype) {
  refuse_complex(name, dtype);
  int kind = is_floating(dtype) ? graph::kFloats : graph::kIntegers;
  if (dtype == bool_) kind = graph::kBools;
  if ((accepts & kind) == 0)
    fail(Error::Kind::type, "{}: not defined for {}; convert with astype", name, dtype);
}

Shape common_shape(const char* name, const Shape& a, const Shape& b) {
  if (a.empty()) return b;
  return b.empty() || a == b ? a : broadcast_shapes(name, a, b);
}

Tensor as_operand(const char* name, const Tensor& x, Type type, const Shape& shape) {
  const Node& node = node_of(x);
  if (node.dtype == type.dtype && (type.weak || (!node.weak && node.shape == shape))) return x;
  if (node.is_literal() && is_floating(type.dtype))
    return converted_literal(node, type.dtype, shape);
  return broadcast(cast(name, x, type.dtype), shape);
}

std::pair<Tensor, Tensor> operands_for(const char* name, graph::Fn fn, const Tensor& a,
                                       const Tensor& b) {
  const Node& left = node_of(a);
  const Node& right = node_of(b);
  const Type type = computing_type(name, fn, promote(name, type_of(left), type_of(right)));
  const Shape shape = common_shape(name, left.shape, right.shape);
  return {as_operand(name, a, type, shape), as_operand(name, b, type, shape)};
}

Tensor apply_unary(graph::Fn fn, const Tensor& x) {
  const Node& node = node_of(x);
  if (is_complex(node.dtype)) return apply_complex(fn, x);
  const char* name = graph::traits(fn).name;
  const Type type = computing_type(name, fn, type_of(node));
  Tensor result = map(fn, {as_operand(name, x, type, node.shape)}, type.dtype, type.weak);
  if (type.weak && type.dtype == int64) return checked_plain_integer(fn, x, x, result);
  return result;
}

Tensor apply_binary(const char* name, graph::Fn fn, const Tensor& a, const Tensor& b) {
  const Node& left = node_of(a);
  const Node& right = node_of(b);
  if (is_complex(std::max(left.dtype, right.dtype))) return apply_complex(name, fn, a, b);
  const Type type = type_of(left);
  const bool weak = left.weak && right.weak;
  const auto apply = [&](const Tensor& first, const Tensor& second) {
    if (graph::is_comparison(fn)) return map(fn, {first, second}, bool_);
    const DType dtype = node_of(first).dtype;
    if (!weak || dtype != int64) return map(fn, {first, second}, dtype, weak);
    return checked_plain_integer(fn, first, second, map(fn, {first, second}, int64, true));
  };
  if (type == type_of(right) && computing_type(name, fn, type) == type && left.shape == right.shape)
    return apply(a, b);
  const auto [first, second] = operands_for(name, fn, a, b);
  return apply(first, second);
}

Tensor apply_binary(graph::Fn fn, const Tensor& a, const Tensor& b) {
  return apply_binary(graph::traits(fn).name, fn, a, b);
}

}  // namespace jiffy::detail
