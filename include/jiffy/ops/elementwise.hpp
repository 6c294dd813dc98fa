#pragma once

#include <optional>

#include "jiffy/tensor/tensor.hpp"

// Functions of each element. Operands are broadcast together and promoted to one dtype. Those that
// are defined on real numbers give float32 for integers.

namespace jiffy {

/// Floats become integers by truncation, saturating at the ends of the range; NaN becomes 0. A
/// complex number can become only another, or a bool.
Tensor astype(const Tensor& x, DType dtype);

Tensor positive(const Tensor& x);
Tensor negative(const Tensor& x);
/// A real number is its own real part and conjugate, and has an imaginary part of 0.
Tensor real(const Tensor& x);
Tensor imag(const Tensor& x);
Tensor conj(const Tensor& x);
/// `atan2(imag(x), real(x))`.
Tensor angle(const Tensor& x);
/// The complex numbers with these parts: complex128 if they promote to float64, or else complex64.
Tensor make_complex(const Tensor& real, const Tensor& imag);
Tensor abs(const Tensor& x);
/// Of a complex number, `x / abs(x)`, or 0.
Tensor sign(const Tensor& x);
Tensor square(const Tensor& x);
Tensor reciprocal(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor floor(const Tensor& x);
Tensor ceil(const Tensor& x);
/// A tie goes to the even neighbour.
Tensor round(const Tensor& x);
Tensor trunc(const Tensor& x);
/// `maximum(0, x)`, with a gradient of 0 at 0.
Tensor relu(const Tensor& x);

Tensor add(const Tensor& a, const Tensor& b);
Tensor subtract(const Tensor& a, const Tensor& b);
Tensor multiply(const Tensor& a, const Tensor& b);
Tensor divide(const Tensor& a, const Tensor& b);
/// Rounds down. An integer divided by zero gives 0.
Tensor floor_divide(const Tensor& a, const Tensor& b);
/// Has the sign of `b`.
Tensor remainder(const Tensor& a, const Tensor& b);
/// An integer to a negative power is an error, unless the base is 1 or -1.
Tensor pow(const Tensor& base, const Tensor& exponent);
/// NaN if either is.
Tensor maximum(const Tensor& a, const Tensor& b);
Tensor minimum(const Tensor& a, const Tensor& b);
/// `{}` leaves a side open: `clip(x, {}, 1)`.
Tensor clip(const Tensor& x, const std::optional<Tensor>& min = {},
            const std::optional<Tensor>& max = {});

Tensor exp(const Tensor& x);
Tensor expm1(const Tensor& x);
Tensor log(const Tensor& x);
Tensor log1p(const Tensor& x);
Tensor log2(const Tensor& x);
Tensor log10(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor tan(const Tensor& x);
Tensor asin(const Tensor& x);
Tensor acos(const Tensor& x);
Tensor atan(const Tensor& x);
Tensor sinh(const Tensor& x);
Tensor cosh(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor asinh(const Tensor& x);
Tensor acosh(const Tensor& x);
Tensor atanh(const Tensor& x);
Tensor erf(const Tensor& x);
Tensor erfc(const Tensor& x);
Tensor erfinv(const Tensor& x);
/// The angle of the point (x, y), from -pi to pi.
Tensor atan2(const Tensor& y, const Tensor& x);
/// `sqrt(a * a + b * b)` and `log(exp(a) + exp(b))`, without overflow on the way.
Tensor hypot(const Tensor& a, const Tensor& b);
Tensor logaddexp(const Tensor& a, const Tensor& b);

/// Whether the sign is negative, even that of a zero or NaN.
Tensor signbit(const Tensor& x);
/// The size of `a` with the sign of `b`.
Tensor copysign(const Tensor& a, const Tensor& b);
/// The neighbour of `a` in the direction of `b`. It may be subnormal.
Tensor nextafter(const Tensor& a, const Tensor& b);

Tensor equal(const Tensor& a, const Tensor& b);
Tensor not_equal(const Tensor& a, const Tensor& b);
Tensor less(const Tensor& a, const Tensor& b);
Tensor less_equal(const Tensor& a, const Tensor& b);
Tensor greater(const Tensor& a, const Tensor& b);
Tensor greater_equal(const Tensor& a, const Tensor& b);
Tensor isnan(const Tensor& x);
Tensor isinf(const Tensor& x);
Tensor isfinite(const Tensor& x);

struct CloseOptions {
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};

/// Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself.
Tensor isclose(const Tensor& a, const Tensor& b, const CloseOptions& options = {});
/// Whether that holds everywhere, as a bool scalar.
Tensor allclose(const Tensor& a, const Tensor& b, const CloseOptions& options = {});

Tensor logical_not(const Tensor& x);
Tensor logical_and(const Tensor& a, const Tensor& b);
Tensor logical_or(const Tensor& a, const Tensor& b);
Tensor logical_xor(const Tensor& a, const Tensor& b);
Tensor bitwise_invert(const Tensor& x);
Tensor bitwise_and(const Tensor& a, const Tensor& b);
Tensor bitwise_or(const Tensor& a, const Tensor& b);
Tensor bitwise_xor(const Tensor& a, const Tensor& b);
/// A count that is negative, or the dtype's width or more, shifts every bit out.
Tensor bitwise_left_shift(const Tensor& x, const Tensor& count);
Tensor bitwise_right_shift(const Tensor& x, const Tensor& count);

/// `a` where the bool tensor `condition` holds, and `b` elsewhere.
Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b);

inline Tensor operator+(const Tensor& x) { return positive(x); }
inline Tensor operator-(const Tensor& x) { return negative(x); }
inline Tensor operator!(const Tensor& x) { return logical_not(x); }
inline Tensor operator~(const Tensor& x) { return bitwise_invert(x); }
inline Tensor operator+(const Tensor& a, const Tensor& b) { return add(a, b); }
inline Tensor operator-(const Tensor& a, const Tensor& b) { return subtract(a, b); }
inline Tensor operator*(const Tensor& a, const Tensor& b) { return multiply(a, b); }
inline Tensor operator/(const Tensor& a, const Tensor& b) { return divide(a, b); }
inline Tensor operator%(const Tensor& a, const Tensor& b) { return remainder(a, b); }
inline Tensor operator&(const Tensor& a, const Tensor& b) { return bitwise_and(a, b); }
inline Tensor operator|(const Tensor& a, const Tensor& b) { return bitwise_or(a, b); }
inline Tensor operator^(const Tensor& a, const Tensor& b) { return bitwise_xor(a, b); }
inline Tensor operator<<(const Tensor& a, const Tensor& b) { return bitwise_left_shift(a, b); }
inline Tensor operator>>(const Tensor& a, const Tensor& b) { return bitwise_right_shift(a, b); }
inline Tensor operator==(const Tensor& a, const Tensor& b) { return equal(a, b); }
inline Tensor operator!=(const Tensor& a, const Tensor& b) { return not_equal(a, b); }
inline Tensor operator<(const Tensor& a, const Tensor& b) { return less(a, b); }
inline Tensor operator<=(const Tensor& a, const Tensor& b) { return less_equal(a, b); }
inline Tensor operator>(const Tensor& a, const Tensor& b) { return greater(a, b); }
inline Tensor operator>=(const Tensor& a, const Tensor& b) { return greater_equal(a, b); }

/// `x += y` is `x = x + y`: it changes that handle alone.
inline Tensor& operator+=(Tensor& x, const Tensor& y) { return x = x + y; }
inline Tensor& operator-=(Tensor& x, const Tensor& y) { return x = x - y; }
inline Tensor& operator*=(Tensor& x, const Tensor& y) { return x = x * y; }
inline Tensor& operator/=(Tensor& x, const Tensor& y) { return x = x / y; }
inline Tensor& operator%=(Tensor& x, const Tensor& y) { return x = x % y; }
inline Tensor& operator&=(Tensor& x, const Tensor& y) { return x = x & y; }
inline Tensor& operator|=(Tensor& x, const Tensor& y) { return x = x | y; }
inline Tensor& operator^=(Tensor& x, const Tensor& y) { return x = x ^ y; }
inline Tensor& operator<<=(Tensor& x, const Tensor& y) { return x = x << y; }
inline Tensor& operator>>=(Tensor& x, const Tensor& y) { return x = x >> y; }

}  // namespace jiffy
