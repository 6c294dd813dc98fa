#include "jiffy/ops/elementwise.hpp"

#include <cmath>
#include <limits>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using detail::Type;
using detail::type_of;
using graph::Fn;

/// Powers up to this are multiplied out. Each product rounds, so the limit keeps the error small.
constexpr int kMaxExpandedPower = 4;

/// The type that `fn` computes in, given its operands' common one.
Type computing_type(const char* name, Fn fn, Type type) {
  const graph::Kinds accepts = graph::traits(fn).accepts;
  if (accepts == graph::kFloats && !is_floating(type.dtype)) {
    return {type.weak ? float64 : float32, type.weak};
  }
  int kind = is_floating(type.dtype) ? graph::kFloats : graph::kIntegers;
  if (type.dtype == bool_) kind = graph::kBools;
  if ((accepts & kind) == 0) fail("{}: not defined for {}; convert with astype", name, type.dtype);
  return type;
}

Tensor operand(const char* name, const Tensor& x, Type type, const Shape& shape) {
  if (type.weak && x.dtype() == type.dtype) return x;
  return detail::broadcast(detail::cast(name, x, type.dtype), shape);
}

Tensor unary(Fn fn, const Tensor& x) {
  const char* name = graph::traits(fn).name;
  const Type type = computing_type(name, fn, type_of(x));
  return detail::map(fn, {operand(name, x, type, x.shape())}, type.dtype, type.weak);
}

enum class Order : std::uint8_t { as_given, swapped };

/// Errors show the `name` and the operands as the user wrote them, whatever the primitive.
Tensor binary(const char* name, Fn fn, const Tensor& a, const Tensor& b,
              Order order = Order::as_given) {
  const Type type = computing_type(name, fn, detail::promote(name, type_of(a), type_of(b)));
  const Shape shape = broadcast_shapes(name, a.shape(), b.shape());
  const bool compares = graph::is_comparison(fn);
  const Tensor& first = order == Order::swapped ? b : a;
  const Tensor& second = order == Order::swapped ? a : b;
  return detail::map(fn, {operand(name, first, type, shape), operand(name, second, type, shape)},
                     compares ? bool_ : type.dtype, type.weak && !compares);
}

Tensor binary(Fn fn, const Tensor& a, const Tensor& b) {
  return binary(graph::traits(fn).name, fn, a, b);
}

Tensor logical(const char* name, Fn fn, const Tensor& a, const Tensor& b) {
  return binary(name, fn, astype(a, bool_), astype(b, bool_));
}

/// `base` to a small whole power, by repeated squaring.
Tensor multiplied_out(const Tensor& base, int exponent) {
  if (exponent == 1) return base;
  const Tensor even = square(multiplied_out(base, exponent / 2));
  return exponent % 2 == 0 ? even : even * base;
}

}  // namespace

Tensor astype(const Tensor& x, DType dtype) { return detail::cast("astype", x, dtype); }

Tensor negative(const Tensor& x) { return unary(Fn::negate, x); }
Tensor abs(const Tensor& x) { return unary(Fn::abs, x); }
Tensor square(const Tensor& x) { return binary("square", Fn::multiply, x, x); }
Tensor sqrt(const Tensor& x) { return unary(Fn::sqrt, x); }
Tensor floor(const Tensor& x) { return is_floating(x.dtype()) ? unary(Fn::floor, x) : x; }
Tensor ceil(const Tensor& x) { return is_floating(x.dtype()) ? -floor(-x) : x; }
Tensor exp(const Tensor& x) { return unary(Fn::exp, x); }
Tensor expm1(const Tensor& x) { return unary(Fn::expm1, x); }
Tensor log(const Tensor& x) { return unary(Fn::log, x); }
Tensor log1p(const Tensor& x) { return unary(Fn::log1p, x); }
Tensor tanh(const Tensor& x) { return unary(Fn::tanh, x); }
Tensor sin(const Tensor& x) { return unary(Fn::sin, x); }
Tensor cos(const Tensor& x) { return unary(Fn::cos, x); }
Tensor erf(const Tensor& x) { return unary(Fn::erf, x); }
Tensor relu(const Tensor& x) { return unary(Fn::relu, x); }

Tensor sign(const Tensor& x) {
  // Zeros and NaN are their own sign, and must not pass a gradient on.
  const Tensor flat = detail::alias(x, Fn::stop_gradient);
  const Tensor capped = where(x > 0, 1, flat);
  return is_unsigned_integer(x.dtype()) ? capped : where(x < 0, -1, capped);
}

Tensor add(const Tensor& a, const Tensor& b) { return binary(Fn::add, a, b); }
Tensor subtract(const Tensor& a, const Tensor& b) { return binary(Fn::subtract, a, b); }
Tensor multiply(const Tensor& a, const Tensor& b) { return binary(Fn::multiply, a, b); }
Tensor divide(const Tensor& a, const Tensor& b) { return binary(Fn::divide, a, b); }
Tensor floor_divide(const Tensor& a, const Tensor& b) { return binary(Fn::floor_divide, a, b); }
Tensor remainder(const Tensor& a, const Tensor& b) { return binary(Fn::remainder, a, b); }
Tensor maximum(const Tensor& a, const Tensor& b) { return binary(Fn::maximum, a, b); }
Tensor minimum(const Tensor& a, const Tensor& b) { return binary(Fn::minimum, a, b); }

Tensor pow(const Tensor& base, const Tensor& exponent) {
  const detail::Node& node = detail::node_of(exponent);
  if (node.weak && node.is_literal() && !type_of(base).weak && base.dtype() != bool_) {
    const auto power = exponent.item<double>();
    if (power >= 0 && power <= kMaxExpandedPower && power == std::floor(power)) {
      const Tensor x = astype(base, detail::promote("pow", type_of(base), type_of(exponent)).dtype);
      return power == 0 ? ones_like(x) : multiplied_out(x, static_cast<int>(power));
    }
  }
  return binary(Fn::pow, base, exponent);
}

Tensor clip(const Tensor& x, const Tensor& low, const Tensor& high) {
  // Unlike maximum and minimum, this gives `x` the whole gradient at a bound.
  const Tensor raised = where(binary("clip", Fn::less, x, low) | isnan(low), low, x);
  return where(binary("clip", Fn::less, raised, high, Order::swapped) | isnan(high), high, raised);
}

Tensor equal(const Tensor& a, const Tensor& b) { return binary(Fn::equal, a, b); }
Tensor not_equal(const Tensor& a, const Tensor& b) { return binary(Fn::not_equal, a, b); }
Tensor less(const Tensor& a, const Tensor& b) { return binary(Fn::less, a, b); }
Tensor less_equal(const Tensor& a, const Tensor& b) { return binary(Fn::less_equal, a, b); }
Tensor greater(const Tensor& a, const Tensor& b) {
  return binary("greater", Fn::less, a, b, Order::swapped);
}
Tensor greater_equal(const Tensor& a, const Tensor& b) {
  return binary("greater_equal", Fn::less_equal, a, b, Order::swapped);
}

Tensor isnan(const Tensor& x) { return not_equal(x, x); }
Tensor isinf(const Tensor& x) {
  if (!is_floating(x.dtype())) return zeros(x.shape(), bool_);
  return abs(x) == std::numeric_limits<double>::infinity();
}
Tensor isfinite(const Tensor& x) {
  if (!is_floating(x.dtype())) return ones(x.shape(), bool_);
  return abs(x) < std::numeric_limits<double>::infinity();
}

Tensor logical_not(const Tensor& x) { return ~astype(x, bool_); }
Tensor logical_and(const Tensor& a, const Tensor& b) {
  return logical("logical_and", Fn::bit_and, a, b);
}
Tensor logical_or(const Tensor& a, const Tensor& b) {
  return logical("logical_or", Fn::bit_or, a, b);
}
Tensor logical_xor(const Tensor& a, const Tensor& b) {
  return logical("logical_xor", Fn::bit_xor, a, b);
}
Tensor bitwise_invert(const Tensor& x) { return unary(Fn::bit_not, x); }
Tensor bitwise_and(const Tensor& a, const Tensor& b) { return binary(Fn::bit_and, a, b); }
Tensor bitwise_or(const Tensor& a, const Tensor& b) { return binary(Fn::bit_or, a, b); }
Tensor bitwise_xor(const Tensor& a, const Tensor& b) { return binary(Fn::bit_xor, a, b); }
Tensor bitwise_left_shift(const Tensor& x, const Tensor& count) {
  return binary(Fn::shift_left, x, count);
}
Tensor bitwise_right_shift(const Tensor& x, const Tensor& count) {
  return binary(Fn::shift_right, x, count);
}

Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b) {
  if (condition.dtype() != bool_) {
    fail("where: the condition must be bool, not {}; compare it with something", condition.dtype());
  }
  Type type = detail::promote("where", type_of(a), type_of(b));
  const Shape shape =
      broadcast_shapes("where", condition.shape(), broadcast_shapes("where", a.shape(), b.shape()));
  if (!shape.empty()) type = {detail::settle(type), false};
  return detail::map(Fn::select,
                     {detail::broadcast(condition, shape), operand("where", a, type, shape),
                      operand("where", b, type, shape)},
                     type.dtype, type.weak);
}

}  // namespace jiffy
