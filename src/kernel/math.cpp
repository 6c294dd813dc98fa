// Each function reduces its argument exactly, or nearly so, and evaluates a polynomial. The
// polynomials are Chebyshev interpolants, highest power first, over the ranges that their comments
// give. Subnormals are flushed to zero when these run, so none needs a case.

#include "kernel/math.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>

namespace jiffy::kernel {
namespace {

using Polynomial = std::span<const double>;

// (exp(r) - 1 - r) / r^2, for |r| up to ln(2) / 2.
constexpr std::array kExp32 = {0.0013926184, 0.008363179, 0.041666556, 0.16666576, 0.5};
constexpr std::array kExp64 = {
    2.510038549551032e-08,  2.7620088445409746e-07, 2.7557268459997064e-06, 2.4801521295954376e-05,
    0.00019841269863053618, 0.0013888888917213717,  0.008333333333330062,   0.04166666666662413,
    0.16666666666666669,    0.5000000000000001};
// (2 atanh(s) / s - 2) / s^2 in s^2, for |s| up to 3 - 2 sqrt(2).
constexpr std::array kLog32 = {0.2957995, 0.3998878, 0.66666687};
constexpr std::array kLog64 = {0.14616449685043406, 0.15331721600556042, 0.18182889125261723,
                               0.2222221113479508,  0.28571428625975487, 0.39999999999899505,
                               0.666666666666667};
// erf(x) / x - 1 in x^2, for |x| up to 1; and log(erfc(x)) in x - 1, from 1 to 4.
constexpr std::array kErfNear = {7.875875e-05, -0.00080168643, 0.0051890872, -0.026854211,
                                 0.11283594,   -0.37612626,    0.12837917};
constexpr std::array kErfFar = {1.6371514e-06, -3.296083e-05, 0.00032023957,
                                -0.0020543009, 0.010077808,   -0.04157574,
                                -0.8431047,    -2.6389678,    -1.8496056};

/// What differs between float32 and float64.
struct Format {
  /// The unsigned integer of the same size.
  DType bits;
  int fraction_bits;
  int bias;
  /// ln(2) in two parts. The first is short, so that its product with an exponent is exact.
  double ln2_high;
  double ln2_low;
  /// exp overflows before the first and underflows before the second.
  double exp_high;
  double exp_low;
  /// Past this, exp(-x) is lost beside 1.
  double negligible;
  Polynomial exp;
  Polynomial log;

  /// Adding this to a small number rounds it to an integer, which lands in the low bits.
  double rounder() const { return std::ldexp(1.5, fraction_bits); }
};

// NOLINTBEGIN(modernize-use-std-numbers): ln(2) is cut short on purpose.
constexpr Format kFloat32{uint32, 23,  127, 0x1.62ep-1, 3.1946184945309415e-05,
                          89,     -88, 20,  kExp32,     kLog32};
constexpr Format kFloat64{uint64, 52,   1023, 0x1.62e42fefap-1, 1.6465949582897082e-12,
                          710,    -709, 40,   kExp64,           kLog64};
// NOLINTEND(modernize-use-std-numbers)

constexpr double kInfinity = std::numeric_limits<double>::infinity();

const Format& format_of(Expression x) { return x.dtype() == float32 ? kFloat32 : kFloat64; }

Expression evaluate(Polynomial coefficients, Expression x) {
  Expression sum = x.like(coefficients.front());
  for (const double coefficient : coefficients.subspan(1)) sum = fma(sum, x, coefficient);
  return sum;
}

Expression clamp(Expression x, double low, double high) { return minimum(maximum(x, low), high); }

/// `size`, which is not negative, with the sign of `x`.
Expression with_sign_of(Expression x, Expression size) {
  const DType bits = format_of(x).bits;
  const Expression sign = x.bitcast(bits) & x.like(-0.0).bitcast(bits);
  return (size.bitcast(bits) | sign).bitcast(x.dtype());
}

/// exp(x), as 2^n (1 + rest).
struct Exponential {
  /// n plus the `offset` that was asked for, in the low bits.
  Expression exponent;
  Expression rest;
};

Exponential exponential(Expression x, int offset) {
  const Format& format = format_of(x);
  const double rounder = format.rounder() + offset;
  const Expression rounded = fma(x, std::numbers::log2e, rounder);
  const Expression n = rounded - rounder;
  const Expression r = fma(n, -format.ln2_low, fma(n, -format.ln2_high, x));
  return {rounded.bitcast(format.bits), fma(r * r, evaluate(format.exp, r), r)};
}

/// The float whose exponent field is the low bits of `biased`.
Expression power_of_two(Expression biased, Expression like) {
  return (biased << format_of(like).fraction_bits).bitcast(like.dtype());
}

Expression exp(Expression x) {
  const Format& format = format_of(x);
  const auto [exponent, rest] =
      exponential(clamp(x, format.exp_low, format.exp_high), 2 * format.bias);
  // 2^n itself may be out of range where the result is not, so it is applied in two halves.
  const Expression half = exponent >> 1;
  const Expression scale = power_of_two(half, x);
  return fma(rest, scale, scale) * power_of_two(exponent - half, x);
}

Expression expm1(Expression x) {
  const Format& format = format_of(x);
  const auto [exponent, rest] =
      exponential(clamp(x, -format.negligible, format.exp_high), format.bias - 1);
  const Expression half_scale = power_of_two(exponent, x);
  return select(x.apply(Fn::abs) < 0x1p-60, x, fma(rest, half_scale, half_scale - 0.5) * 2);
}

Expression tanh(Expression x) {
  const Format& format = format_of(x);
  const auto [exponent, rest] =
      exponential(minimum(x.apply(Fn::abs) * 2, format.negligible), format.bias);
  const Expression scale = power_of_two(exponent, x);
  const Expression grown = fma(rest, scale, scale - 1);
  return with_sign_of(x, grown / (grown + 2));
}

/// log(x) + correction, where the correction is far smaller.
Expression log(Expression x, std::optional<Expression> correction = std::nullopt) {
  const Format& format = format_of(x);
  const auto bits_of = [&](double value) {
    return graph::convert_bits(to_bits(value), float64, x.dtype());
  };
  // x is 2^n (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  const Bits low_end = bits_of(std::numbers::sqrt2 / 2);
  const Expression moved = x.bitcast(format.bits) + (bits_of(1) - low_end);
  const Expression biased = (moved >> format.fraction_bits) | bits_of(format.rounder());
  const Expression n = biased.bitcast(x.dtype()) - (format.rounder() + format.bias);
  const Expression fraction = moved & ((Bits{1} << format.fraction_bits) - 1);
  const Expression f = (fraction + low_end).bitcast(x.dtype()) - 1;

  // log(1 + f) is 2 atanh(s). It is summed as f less a small term, which keeps f's digits.
  const Expression s = f / (f + 2);
  const Expression square = s * s;
  const Expression low = correction ? fma(n, format.ln2_low, *correction) : n * format.ln2_low;
  const Expression small = fma(s, fma(square, evaluate(format.log, square), -f), low);
  const Expression usual = select(x < kInfinity, fma(n, format.ln2_high, f + small), x);
  return select(x <= 0, select(x < 0, x.like(std::nan("")), -kInfinity), usual);
}

Expression log1p(Expression x) {
  const Expression sum = x + 1;
  return select(equal(sum, 1), x, log(sum, (x - (sum - 1)) / sum));
}

Expression erf(Expression x) {
  const Expression size = minimum(x.apply(Fn::abs), 4);
  const Expression near = fma(size, evaluate(kErfNear, size * size), size);
  const auto [exponent, rest] = exponential(evaluate(kErfFar, size - 1), kFloat32.bias);
  const Expression scale = power_of_two(exponent, x);
  return with_sign_of(x, select(size < 1, near, 1 - fma(rest, scale, scale)));
}

}  // namespace

std::optional<Expression> expand_math(Fn fn, Expression x) {
  if (fn == Fn::exp) return exp(x);
  if (fn == Fn::expm1) return expm1(x);
  if (fn == Fn::log) return log(x);
  if (fn == Fn::log1p) return log1p(x);
  if (fn == Fn::tanh) return tanh(x);
  if (fn == Fn::erf && x.dtype() == float32) return erf(x);
  return std::nullopt;
}

}  // namespace jiffy::kernel
