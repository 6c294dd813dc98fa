// The functions that rest on exp.

#include <numbers>

#include "kernel/math.hpp"
#include "kernel/math_parts.hpp"

namespace jiffy::kernel {
namespace {

/// exp overflows before the first and underflows before the second.
double exp_ceiling(Expression x) { return for_dtype(x, 89, 710); }
double exp_floor(Expression x) { return for_dtype(x, -104, -746); }
/// Past this, exp(-x) is lost beside 1.
double negligible(Expression x) { return for_dtype(x, 20, 40); }

/// exp(x), as 2^n (1 + rest).
struct Exponential {
  /// n plus the `offset` that was asked for, in the low bits.
  Expression exponent;
  Expression rest;
};

/// x, as n ln(2) + r. The high part of r is exact.
struct Octaves {
  Octaves(Expression x, int offset)
      : rounded(fma(x, std::numbers::log2e, rounder_of(x) + offset)),
        minus_n(rounder_of(x) + offset - rounded),
        r_high(fma(minus_n, short_ln2(x).high, x)) {}

  /// What r lacks, plus `more`.
  Expression r_low_plus(Expression more) const { return fma(minus_n, short_ln2(more).low, more); }

  Expression rounded;
  Expression minus_n;
  Expression r_high;
};

Exponential exponential(Expression x, int offset) {
  const Octaves octaves(x, offset);
  const Expression r = octaves.r_low_plus(octaves.r_high);
  return {bits_of(octaves.rounded), fma(r * r, evaluate(kExp, r), r)};
}

Exponential exponential(Extended x, int offset) {
  const Octaves octaves(x.high, offset);
  const Expression r_low = octaves.r_low_plus(x.low);
  const Expression r = octaves.r_high + r_low;
  return {bits_of(octaves.rounded), octaves.r_high + fma(r * r, evaluate(kExpFine, r), r_low)};
}

/// The float whose exponent field is the low bits of `biased`.
Expression power_of_two(Expression biased, Expression like) {
  return (biased << layout_of(like).fraction_bits).bitcast(like.dtype());
}

/// `value` times 2^n, where the exponent is n plus twice the bias. 2^n itself may be out of range
/// where the result is not, so it is applied in two halves.
Expression scaled(Expression value, Expression exponent) {
  const Expression half = exponent >> 1;
  return value * power_of_two(half, value) * power_of_two(exponent - half, value);
}

/// exp(size) / 2, which overflows later than exp does.
Expression half_exp(Expression size) {
  const auto [exponent, rest] =
      exponential(minimum(size, exp_ceiling(size) + 1), 2 * layout_of(size).bias() - 1);
  return scaled(rest + 1, exponent);
}

}  // namespace

Expression exp(Expression x) {
  const auto [exponent, rest] =
      exponential(clamp(x, exp_floor(x), exp_ceiling(x)), 2 * layout_of(x).bias());
  return scaled(rest + 1, exponent);
}

Expression exp_extended(Extended x) {
  const Expression high = clamp(x.high, exp_floor(x.high), exp_ceiling(x.high));
  const auto [exponent, rest] =
      exponential({high, select(equal(high, x.high), x.low, 0)}, 2 * layout_of(high).bias());
  return scaled(rest + 1, exponent);
}

Expression expm1(Expression x) {
  const auto [exponent, rest] =
      exponential(clamp(x, -negligible(x), exp_ceiling(x)), layout_of(x).bias() - 1);
  const Expression half_scale = power_of_two(exponent, x);
  return select(abs(x) < 0x1p-60, x, fma(rest, half_scale, half_scale - 0.5) * 2);
}

Expression sinh(Expression x) {
  const Expression size = abs(x);
  const Expression half = half_exp(size);
  return times_sign_of(x, select(size < 1, evaluate_odd(kSinh, size, x * x), half - 0.25 / half));
}

Expression cosh(Expression x) {
  const Expression half = half_exp(abs(x));
  return half + 0.25 / half;
}

Expression tanh(Expression x) {
  const auto [exponent, rest] =
      exponential(minimum(abs(x) * 2, negligible(x)), layout_of(x).bias());
  const Expression scale = power_of_two(exponent, x);
  const Expression grown = fma(rest, scale, scale - 1);
  return times_sign_of(x, grown / (grown + 2));
}

Expression erf(Expression x) {
  const Expression size = minimum(abs(x), for_dtype(x, 4, 6));
  const Expression near = fma(size, evaluate(kErf, size * size), size);
  const auto [exponent, rest] = exponential(evaluate(kLogErfc, size - 1), layout_of(x).bias());
  const Expression scale = power_of_two(exponent, x);
  return times_sign_of(x, select(size < 1, near, 1 - fma(rest, scale, scale)));
}

Expression erfc(Expression x) {
  // It is exp(-x^2) (1 + excess) / (1 + 2 x), where the excess is small and varies slowly.
  const Expression size = minimum(abs(x), for_dtype(x, 10.1, 28.0));
  const Expression t = size / (size + 2);
  const Expression excess = t * evaluate(kErfc, fma(t, 2, -1));
  const auto [exponent, rest] = exponential(exact_product(-size, size), 2 * layout_of(x).bias());
  const Expression above_one = fma(excess, rest, excess) + rest;

  // Neither the numerator nor the denominator is rounded, as the quotient is corrected for both.
  const Expression denominator = fma(size, 2, 1);
  const Expression inverse = 1 / denominator;
  const Expression rough = fma(above_one, inverse, inverse);
  const Expression missing =
      fma(-rough, fma(size, 2, 1 - denominator), fma(-rough, denominator, 1) + above_one);
  const Expression tail = scaled(fma(missing, inverse, rough), exponent);
  return select(x < 0, 2 - tail, tail);
}

}  // namespace jiffy::kernel
