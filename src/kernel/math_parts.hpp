#pragma once

#include <cmath>
#include <limits>
#include <span>

#include "base/half.hpp"
#include "kernel/expression.hpp"
#include "kernel/polynomials.hpp"

// What the math functions are built from. Each works on float32 and float64 alike.

namespace jiffy::kernel {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

/// Whichever is meant for the dtype of `x`.
template <class T>
T for_dtype(Expression x, T for_float32, T for_float64) {
  return x.dtype() == float32 ? for_float32 : for_float64;
}

inline FloatLayout layout_of(Expression x) { return jiffy::layout_of(x.dtype()); }
inline Expression bits_of(Expression x) { return x.bitcast(for_dtype(x, uint32, uint64)); }

/// Adding this to a small number rounds it to an integer, which lands in the low bits.
inline double rounder_of(Expression x) { return std::ldexp(1.5, layout_of(x).fraction_bits); }

inline Expression sign_bit_of(Expression x) { return bits_of(x) & layout_of(x).sign(); }
inline Expression has_sign_bit(Expression x) { return x.bitcast(for_dtype(x, int32, int64)) < 0; }
inline Expression flip_sign(Expression value, Expression sign_bit) {
  return (bits_of(value) ^ sign_bit).bitcast(value.dtype());
}
inline Expression times_sign_of(Expression x, Expression value) {
  return flip_sign(value, sign_bit_of(x));
}

inline Expression clamp(Expression x, double low, double high) {
  return minimum(maximum(x, low), high);
}

inline Expression evaluate(const Polynomial& polynomial, Expression x) {
  const std::span<const double> coefficients = for_dtype(x, polynomial.float32, polynomial.float64);
  Expression sum = x.like(coefficients.front());
  for (const double coefficient : coefficients.subspan(1)) sum = fma(sum, x, coefficient);
  return sum;
}

/// x + x^3 P(x^2).
inline Expression evaluate_odd(const Polynomial& polynomial, Expression x, Expression square) {
  return fma(x * square, evaluate(polynomial, square), x);
}

/// A number with more digits than its dtype has: the sum of two, of which `low` is far smaller.
struct Extended {
  Expression high;
  Expression low;
};

/// `larger` is 0, or at least as large in size as `smaller`.
inline Extended exact_sum(Expression larger, Expression smaller) {
  const Expression sum = larger + smaller;
  return {sum, smaller - (sum - larger)};
}

inline Extended exact_product(Expression a, Expression b) {
  const Expression product = a * b;
  return {product, fma(a, b, -product)};
}

/// A constant, split while compiling so that the caller's rounding mode has no say in it.
class ExtendedConstant {
 public:
  /// The nearest double, and what that lacks. A `long double` is no wider on Apple's CPUs, and
  /// libc++ gives its constants no more digits on any.
  consteval ExtendedConstant(double high, double low)
      : high32_(static_cast<float>(high)),
        high64_(high),
        low32_(high - high32_ + low),
        low64_(low) {}

  Extended like(Expression x) const {
    return {x.like(for_dtype(x, high32_, high64_)), x.like(for_dtype(x, low32_, low64_))};
  }

 private:
  double high32_;
  double high64_;
  double low32_;
  double low64_;
};

/// The high part is short, so that its product with an exponent is exact.
inline Extended short_ln2(Expression x) {
  // NOLINTNEXTLINE(modernize-use-std-numbers): it is cut short on purpose.
  return {x.like(for_dtype(x, 0x1.62ep-1, 0x1.62e42fefap-1)),
          x.like(for_dtype(x, 3.1946184945309415e-05, 1.6465949582897082e-12))};
}

/// exp(x), to within half an ulp where that is a number of the dtype: exact powers come out exact.
Expression exp_extended(Extended x);

}  // namespace jiffy::kernel
