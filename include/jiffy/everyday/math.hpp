#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/tensor/fields.hpp"
#include "jiffy/tensor/tensor.hpp"

// More functions of each element, under the rules of `ops/elementwise.hpp`.

namespace jiffy {

Tensor cbrt(const Tensor& x);
Tensor exp2(const Tensor& x);
/// `log2(exp2(a) + exp2(b))`, without overflow on the way.
Tensor logaddexp2(const Tensor& a, const Tensor& b);
/// `pow`, in float64 or complex128.
Tensor float_power(const Tensor& base, const Tensor& exponent);
Tensor deg2rad(const Tensor& x);
Tensor rad2deg(const Tensor& x);
/// `sin(pi x) / (pi x)`, and 1 at 0.
Tensor sinc(const Tensor& x);
/// The modified Bessel function of order 0.
Tensor i0(const Tensor& x);
/// 0 below zero, and 1 above.
Tensor heaviside(const Tensor& x, const Tensor& at_zero);

/// NaN only if both are.
Tensor fmax(const Tensor& a, const Tensor& b);
Tensor fmin(const Tensor& a, const Tensor& b);
/// The remainder that has the sign of `a`, as in C.
Tensor fmod(const Tensor& a, const Tensor& b);

struct Modf {
  Tensor fraction;
  Tensor whole;
  JIFFY_FIELDS(fraction, whole);
};
/// Both parts have the sign of `x`.
Modf modf(const Tensor& x);

struct Frexp {
  /// Its size is from 0.5 up to 1. A zero, an infinity or NaN stays, with an exponent of 0.
  Tensor mantissa;
  /// In int32.
  Tensor exponent;
  JIFFY_FIELDS(mantissa, exponent);
};
Frexp frexp(const Tensor& x);
/// `x` times 2 to an integer power, rounded once.
Tensor ldexp(const Tensor& x, const Tensor& exponent);
/// The step to the next number away from zero.
Tensor spacing(const Tensor& x);

/// Replaces NaN and the infinities, by default with 0 and the dtype's largest and smallest numbers.
Tensor nan_to_num(const Tensor& x, const Tensor& for_nan = 0.0,
                  const std::optional<Tensor>& posinf = {},
                  const std::optional<Tensor>& neginf = {});
Tensor isposinf(const Tensor& x);
Tensor isneginf(const Tensor& x);
/// Whether the shapes and all the elements are equal, as a bool scalar.
Tensor array_equal(const Tensor& a, const Tensor& b, bool equal_nan = false);

// These are for integers, and ignore their signs.
Tensor gcd(const Tensor& a, const Tensor& b);
Tensor lcm(const Tensor& a, const Tensor& b);
/// How many bits are 1, in uint8.
Tensor bitwise_count(const Tensor& x);

/// Whether a byte's most or least significant bit comes first.
enum class BitOrder : std::uint8_t { big, little };

/// Whether each integer or bool is nonzero, eight to a uint8, along an axis or in row-major order.
Tensor packbits(const Tensor& x, std::optional<std::int64_t> axis = {},
                BitOrder order = BitOrder::big);
/// The bits of each uint8. `count` keeps so many, or if negative drops so many.
Tensor unpackbits(const Tensor& x, std::optional<std::int64_t> axis = {},
                  std::optional<std::int64_t> count = {}, BitOrder order = BitOrder::big);

}  // namespace jiffy
