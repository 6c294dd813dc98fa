#include "jiffy/ops/elementwise.hpp"

#include <cmath>
#include <limits>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "ops/elementwise/complex.hpp"
#include "ops/elementwise/exact_integers.hpp"
#include "ops/elementwise/operands.hpp"
#include "tensor/complex.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using detail::apply_binary;
using detail::apply_unary;
using detail::as_operand;
using detail::Type;
using detail::type_of;
using graph::Fn;

/// Powers up to this are multiplied out. Each product rounds, so the limit keeps the error small.
constexpr int kMaxExpandedPower = 4;

/// `b` compared with `a`. Errors show the operands as the user wrote them.
Tensor compare_swapped(const char* name, Fn fn, const Tensor& a, const Tensor& b) {
  const auto [first, second] = detail::operands_for(name, fn, a, b);
  return detail::map(fn, {second, first}, bool_);
}

/// Whether rounding could change it. Only real numbers have an order to round by.
bool has_fractions(const char* name, const Tensor& x) {
  detail::refuse_complex(name, x.dtype());
  return is_floating(x.dtype());
}

Tensor logical(const char* name, Fn fn, const Tensor& a, const Tensor& b) {
  return apply_binary(name, fn, astype(a, bool_), astype(b, bool_));
}

/// `base` to a small whole power, by repeated squaring.
Tensor multiplied_out(const Tensor& base, int exponent) {
  if (exponent == 1) return base;
  const Tensor even = square(multiplied_out(base, exponent / 2));
  return exponent % 2 == 0 ? even : even * base;
}

}  // namespace

Tensor astype(const Tensor& x, DType dtype) {
  return type_of(x) == Type{dtype, false} ? x : detail::cast("astype", x, dtype);
}

Tensor positive(const Tensor& x) {
  detail::check_kind("positive", graph::kNumbers, real_dtype(x.dtype()));
  return x;
}
Tensor negative(const Tensor& x) { return apply_unary(Fn::negate, x); }
Tensor abs(const Tensor& x) { return apply_unary(Fn::abs, x); }
Tensor square(const Tensor& x) { return apply_binary("square", Fn::multiply, x, x); }
Tensor reciprocal(const Tensor& x) { return apply_binary("reciprocal", Fn::divide, 1, x); }
Tensor sqrt(const Tensor& x) { return apply_unary(Fn::sqrt, x); }
Tensor floor(const Tensor& x) { return has_fractions("floor", x) ? apply_unary(Fn::floor, x) : x; }
Tensor ceil(const Tensor& x) { return has_fractions("ceil", x) ? -floor(-x) : x; }
Tensor round(const Tensor& x) { return is_inexact(x.dtype()) ? apply_unary(Fn::round, x) : x; }
Tensor trunc(const Tensor& x) { return has_fractions("trunc", x) ? copysign(floor(abs(x)), x) : x; }
Tensor relu(const Tensor& x) { return apply_unary(Fn::relu, x); }

Tensor sign(const Tensor& x) {
  if (is_complex(x.dtype())) return detail::complex_sign(x);
  detail::check_kind("sign", graph::kNumbers, x.dtype());
  // What is left is a zero or NaN, which must not pass a gradient on.
  const Tensor capped = where(x > 0, 1, abs(detail::alias(x, Fn::stop_gradient)));
  return is_unsigned_integer(x.dtype()) ? capped : where(x < 0, -1, capped);
}

Tensor add(const Tensor& a, const Tensor& b) { return apply_binary(Fn::add, a, b); }
Tensor subtract(const Tensor& a, const Tensor& b) { return apply_binary(Fn::subtract, a, b); }
Tensor multiply(const Tensor& a, const Tensor& b) { return apply_binary(Fn::multiply, a, b); }
Tensor divide(const Tensor& a, const Tensor& b) { return apply_binary(Fn::divide, a, b); }
Tensor floor_divide(const Tensor& a, const Tensor& b) {
  return apply_binary(Fn::floor_divide, a, b);
}
Tensor remainder(const Tensor& a, const Tensor& b) { return apply_binary(Fn::remainder, a, b); }
Tensor maximum(const Tensor& a, const Tensor& b) { return apply_binary(Fn::maximum, a, b); }
Tensor minimum(const Tensor& a, const Tensor& b) { return apply_binary(Fn::minimum, a, b); }

Tensor pow(const Tensor& base, const Tensor& exponent) {
  const detail::Node& node = detail::node_of(exponent);
  const bool is_fixed = node.weak && node.is_literal() && !is_complex(node.dtype);
  if (is_fixed && !type_of(base).weak && base.dtype() != bool_) {
    const double power = node.dtype == float64
                             ? from_bits<double>(node.value.literal)
                             : static_cast<double>(from_bits<std::int64_t>(node.value.literal));
    if (power >= 0 && power <= kMaxExpandedPower && power == std::floor(power)) {
      const Tensor x = astype(base, detail::promote("pow", type_of(base), type_of(exponent)).dtype);
      if (power == 0) return ones_like(x);
      return astype(multiplied_out(detail::widened(x), static_cast<int>(power)), x.dtype());
    }
  }
  // Of plain integers, this is a plain fraction.
  if (is_fixed && type_of(base).weak && exponent.item<double>() < 0)
    return apply_binary(Fn::pow, base, exponent.item<double>());
  return detail::checked_integer_power(base, exponent, apply_binary(Fn::pow, base, exponent));
}

Tensor clip(const Tensor& x, const std::optional<Tensor>& min, const std::optional<Tensor>& max) {
  // Unlike maximum and minimum, this gives `x` the whole gradient at a bound.
  Tensor raised = min ? where(apply_binary("clip", Fn::less, x, *min) | isnan(*min), *min, x) : x;
  if (!max) return raised;
  return where(compare_swapped("clip", Fn::less, raised, *max) | isnan(*max), *max, raised);
}

Tensor equal(const Tensor& a, const Tensor& b) { return apply_binary(Fn::equal, a, b); }
Tensor not_equal(const Tensor& a, const Tensor& b) { return apply_binary(Fn::not_equal, a, b); }
Tensor less(const Tensor& a, const Tensor& b) { return apply_binary(Fn::less, a, b); }
Tensor less_equal(const Tensor& a, const Tensor& b) { return apply_binary(Fn::less_equal, a, b); }
Tensor greater(const Tensor& a, const Tensor& b) {
  return compare_swapped("greater", Fn::less, a, b);
}
Tensor greater_equal(const Tensor& a, const Tensor& b) {
  return compare_swapped("greater_equal", Fn::less_equal, a, b);
}

Tensor isnan(const Tensor& x) { return not_equal(x, x); }
Tensor isinf(const Tensor& x) {
  if (is_complex(x.dtype())) return isinf(real(x)) | isinf(imag(x));
  if (!is_floating(x.dtype())) return zeros(x.shape(), bool_);
  return abs(x) == std::numeric_limits<double>::infinity();
}
Tensor isfinite(const Tensor& x) {
  if (is_complex(x.dtype())) return isfinite(real(x)) & isfinite(imag(x));
  if (!is_floating(x.dtype())) return ones(x.shape(), bool_);
  return abs(x) < std::numeric_limits<double>::infinity();
}

Tensor isclose(const Tensor& a, const Tensor& b, const CloseOptions& options) {
  if (!(options.rtol >= 0 && options.atol >= 0)) {
    fail("isclose: rtol and atol must be at least 0, not {} and {}", options.rtol, options.atol);
  }
  const Type common = detail::promote("isclose", type_of(a), type_of(b));
  const Shape shape = detail::common_shape("isclose", a.shape(), b.shape());
  // A difference of integers would wrap.
  const DType dtype = is_inexact(common.dtype) ? arithmetic_type(common.dtype) : float64;
  const detail::AuxiliaryScope auxiliary(!is_inexact(common.dtype));
  const Tensor x = astype(as_operand("isclose", a, common, shape), dtype);
  const Tensor y = astype(as_operand("isclose", b, common, shape), dtype);
  const Tensor near = abs(x - y) <= options.atol + options.rtol * abs(y);
  const Tensor close = (x == y) | (near & isfinite(x) & isfinite(y));
  return options.equal_nan ? close | (isnan(x) & isnan(y)) : close;
}

Tensor allclose(const Tensor& a, const Tensor& b, const CloseOptions& options) {
  const Tensor close = isclose(a, b, options);
  return detail::reduce(Fn::minimum, close, all_axes(close.shape().size()));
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
Tensor bitwise_invert(const Tensor& x) { return apply_unary(Fn::bit_not, x); }
Tensor bitwise_and(const Tensor& a, const Tensor& b) { return apply_binary(Fn::bit_and, a, b); }
Tensor bitwise_or(const Tensor& a, const Tensor& b) { return apply_binary(Fn::bit_or, a, b); }
Tensor bitwise_xor(const Tensor& a, const Tensor& b) { return apply_binary(Fn::bit_xor, a, b); }
Tensor bitwise_left_shift(const Tensor& x, const Tensor& count) {
  return apply_binary(Fn::shift_left, x, count);
}
Tensor bitwise_right_shift(const Tensor& x, const Tensor& count) {
  return apply_binary(Fn::shift_right, x, count);
}

Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b) {
  if (condition.dtype() != bool_) {
    fail(Error::Kind::type, "where: the condition must be bool, not {}; compare it with something",
         condition.dtype());
  }
  Type type = detail::promote("where", type_of(a), type_of(b));
  const Shape shape = detail::common_shape("where", condition.shape(),
                                           detail::common_shape("where", a.shape(), b.shape()));
  if (!shape.empty()) type = {detail::settle(type), false};
  return detail::map(Fn::select,
                     {detail::broadcast(condition, shape), as_operand("where", a, type, shape),
                      as_operand("where", b, type, shape)},
                     type.dtype, type.weak);
}

}  // namespace jiffy
