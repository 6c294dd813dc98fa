// The elementwise functions that are defined on real numbers, or on a float's bits.

#include "base/half.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "ops/elementwise/operands.hpp"
#include "tensor/bundle.hpp"
#include "tensor/complex.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using detail::apply_binary;
using detail::apply_unary;
using graph::Fn;

/// A float's bits, as an unsigned integer.
Tensor float_bits(const Tensor& x) {
  const DType wide = x.dtype() == float32 ? uint32 : uint64;
  return detail::map(Fn::bitcast, {x}, is_half(x.dtype()) ? uint16 : wide);
}

/// A result that was computed in several steps, as a plain number if both operands were.
Tensor weak_if_both(const Tensor& result, const Tensor& a, const Tensor& b) {
  return detail::weak_if(detail::type_of(a).weak && detail::type_of(b).weak, result);
}

Tensor log_of_sum(const Tensor& a, const Tensor& b) {
  const auto [first, second] = detail::operands_for("logaddexp", Fn::divide, a, b);
  const Tensor x = detail::widened(first);
  const Tensor y = detail::widened(second);
  // With `maximum` and `abs`, the higher derivatives would be wrong where the two are equal.
  const Tensor rises = x < y;
  const Tensor gap = where((x == y) & isinf(x), 0, where(rises, x - y, y - x));
  return weak_if_both(astype(where(rises, y, x) + log1p(exp(gap)), first.dtype()), a, b);
}

}  // namespace

Tensor exp(const Tensor& x) { return apply_unary(Fn::exp, x); }
Tensor expm1(const Tensor& x) { return apply_unary(Fn::expm1, x); }
Tensor log(const Tensor& x) { return apply_unary(Fn::log, x); }
Tensor log1p(const Tensor& x) { return apply_unary(Fn::log1p, x); }
Tensor log2(const Tensor& x) { return apply_unary(Fn::log2, x); }
Tensor log10(const Tensor& x) { return apply_unary(Fn::log10, x); }
Tensor sin(const Tensor& x) { return apply_unary(Fn::sin, x); }
Tensor cos(const Tensor& x) { return apply_unary(Fn::cos, x); }
Tensor tan(const Tensor& x) { return apply_unary(Fn::tan, x); }
Tensor asin(const Tensor& x) { return apply_unary(Fn::asin, x); }
Tensor acos(const Tensor& x) { return apply_unary(Fn::acos, x); }
Tensor atan(const Tensor& x) { return apply_unary(Fn::atan, x); }
Tensor sinh(const Tensor& x) { return apply_unary(Fn::sinh, x); }
Tensor cosh(const Tensor& x) { return apply_unary(Fn::cosh, x); }
Tensor tanh(const Tensor& x) { return apply_unary(Fn::tanh, x); }
Tensor asinh(const Tensor& x) { return apply_unary(Fn::asinh, x); }
Tensor acosh(const Tensor& x) { return apply_unary(Fn::acosh, x); }
Tensor atanh(const Tensor& x) { return apply_unary(Fn::atanh, x); }
Tensor erf(const Tensor& x) { return apply_unary(Fn::erf, x); }
Tensor erfc(const Tensor& x) { return apply_unary(Fn::erfc, x); }
Tensor erfinv(const Tensor& x) { return apply_unary(Fn::erfinv, x); }

Tensor atan2(const Tensor& y, const Tensor& x) { return apply_binary(Fn::atan2, y, x); }
Tensor hypot(const Tensor& a, const Tensor& b) { return apply_binary(Fn::hypot, a, b); }
Tensor copysign(const Tensor& a, const Tensor& b) { return apply_binary(Fn::copysign, a, b); }

Tensor logaddexp(const Tensor& a, const Tensor& b) { return detail::bundled<log_of_sum>(a, b); }

Tensor signbit(const Tensor& x) {
  detail::refuse_complex("signbit", x.dtype());
  return is_floating(x.dtype()) ? float_bits(x) >= layout_of(x.dtype()).sign() : x < 0;
}

Tensor nextafter(const Tensor& a, const Tensor& b) {
  const auto [from, to] = detail::operands_for("nextafter", Fn::divide, a, b);
  // On bits, because arithmetic takes a subnormal for zero.
  const Bits sign = layout_of(from.dtype()).sign();
  const Tensor bits = float_bits(from);
  const Tensor goal = float_bits(to);
  const Tensor grows = ((bits ^ goal) < sign) & (bits < goal);
  const Tensor stepped =
      where((bits & (sign - 1)) == 0, (goal & sign) | 1, where(grows, bits + 1, bits - 1));
  const Tensor arrived = (bits == goal) | (((bits | goal) & (sign - 1)) == 0);
  const Tensor next = detail::map(Fn::bitcast, {where(arrived, goal, stepped)}, from.dtype());
  // Adding this zero gives the result a slope of 1, wherever it changes nothing else.
  const Tensor sloped = next + (from - detail::alias(from, Fn::stop_gradient));
  const Tensor result = where(float_bits(sloped) == float_bits(next), sloped, next);
  return weak_if_both(where(isnan(from) | isnan(to), from + to, result), a, b);
}

}  // namespace jiffy
