// The functions that rest on log.

#include <cmath>
#include <numbers>
#include <optional>

#include "kernel/math.hpp"
#include "kernel/math_parts.hpp"

namespace jiffy::kernel {
namespace {

constexpr ExtendedConstant kLog2OfE(std::numbers::log2e, 2.0355273740931033e-17);
constexpr ExtendedConstant kLog10OfE(std::numbers::log10e, 1.098319650216765e-17);
constexpr ExtendedConstant kLog10OfTwo(0.3010299956639812, -2.8037281277851704e-18);
constexpr ExtendedConstant kTwoThirds(2.0 / 3, 3.700743415417188e-17);
constexpr ExtendedConstant kHalfRootPi(0.886226925452758, -3.8332932499128993e-17);

/// Past this, 1 is lost beside a number, whose square is still finite.
constexpr double kDwarfsOne = 0x1p60;

/// A positive number as 2^n (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
struct Factored {
  Expression n;
  Expression f;
};

Factored factored(Expression x) {
  const FloatLayout layout = layout_of(x);
  const auto literal = [&](double value) {
    return graph::convert_bits(to_bits(value), float64, x.dtype());
  };
  const Bits low_end = literal(std::numbers::sqrt2 / 2);
  Expression bits = bits_of(x);
  Expression offset = x.like(rounder_of(x) + layout.bias());
  if (x.keeps_subnormals()) {
    // A subnormal has no exponent in its bits until it is scaled up.
    const Expression is_subnormal = x < std::ldexp(1.0, 1 - layout.bias());
    bits = bits_of(select(is_subnormal, x * std::ldexp(1.0, layout.fraction_bits), x));
    offset = select(is_subnormal, offset + layout.fraction_bits, offset);
  }
  const Expression moved = bits + (literal(1) - low_end);
  const Expression biased = (moved >> layout.fraction_bits) | literal(rounder_of(x));
  const Expression fraction = moved & (layout.smallest_normal() - 1);
  return {biased.bitcast(x.dtype()) - offset, (fraction + low_end).bitcast(x.dtype()) - 1};
}

/// log(1 + f) - f + more. The log is 2 atanh(s); summed as f less a small term, it keeps f's
/// digits.
Expression log_less_linear(Expression f, Expression more) {
  const Expression s = f / (f + 2);
  const Expression square = s * s;
  return fma(s, fma(square, evaluate(kLog, square), -f), more);
}

/// `usual`, or the log of `x` if that is not finite.
Expression with_log_limits(Expression x, Expression usual) {
  return select(x <= 0, select(x < 0, x.like(kNotANumber), -kInfinity),
                select(x < kInfinity, usual, x));
}

/// log(x) + correction, where the correction is far smaller.
Expression corrected_log(Expression x, std::optional<Expression> correction) {
  const auto [n, f] = factored(x);
  const Extended ln2 = short_ln2(x);
  const Expression low = correction ? fma(n, ln2.low, *correction) : n * ln2.low;
  return with_log_limits(x, fma(n, ln2.high, f + log_less_linear(f, low)));
}

/// log(1 + f) * factor + more.
Expression scaled_log(Expression f, Extended factor, Expression more) {
  const Expression small = fma(log_less_linear(f, f.like(0)), factor.high, more);
  return fma(f, factor.high, fma(f, factor.low, small));
}

/// log(x), with a dozen more bits, for a positive and finite `x`.
Extended log_extended(Expression x) {
  // log(1 + f) is 2 s + 2 s^3 / 3 + s^5 P(s^2). The first two terms are kept in two parts.
  const auto [n, f] = factored(x);
  const Extended divisor = exact_sum(x.like(2), f);
  const Expression inverse = 1 / divisor.high;
  const Expression s = f * inverse;
  const Expression s_low = fma(-s, divisor.low, fma(-s, divisor.high, f)) * inverse;
  const auto [square, square_low] = exact_product(s, s);
  const auto [cube, cube_low] = exact_product(square, s);
  const Extended factor = kTwoThirds.like(x);
  const auto [cubic, cubic_low] = exact_product(cube, factor.high);

  const Extended ln2 = short_ln2(x);
  const Extended first = exact_sum(n * ln2.high, s + s);
  const Extended second = exact_sum(first.high, cubic);
  Expression low = fma(cube, factor.low, first.low + second.low + cubic_low);
  low = fma(fma(square_low, s, cube_low), factor.high, low);
  // The slope of the whole series is 2 / (1 - s^2).
  low = fma(s_low + s_low, fma(square, square, square) + 1, low);
  low = fma(cube * square, evaluate(kLogFine, square), fma(n, ln2.low, low));
  return exact_sum(second.high, low);
}

/// log(1 + excess); or log(2 size) where the size is so large that the excess may have overflowed.
Expression log_of_root_sum(Expression size, Expression excess) {
  const Expression huge = kDwarfsOne < size;
  return log1p(select(huge, size, excess)) + select(huge, size.like(std::numbers::ln2), 0);
}

}  // namespace

Expression log(Expression x) { return corrected_log(x, std::nullopt); }

Expression log1p(Expression x) {
  const Expression sum = x + 1;
  return select(equal(sum, 1), x, corrected_log(sum, (x - (sum - 1)) / sum));
}

Expression log2(Expression x) {
  const auto [n, f] = factored(x);
  return with_log_limits(x, n + scaled_log(f, kLog2OfE.like(x), x.like(0)));
}

Expression log10(Expression x) {
  const auto [n, f] = factored(x);
  const Extended octave = kLog10OfTwo.like(x);
  return with_log_limits(x, fma(n, octave.high, scaled_log(f, kLog10OfE.like(x), n * octave.low)));
}

Expression asinh(Expression x) {
  const Expression size = abs(x);
  return times_sign_of(x, log_of_root_sum(size, size + x * x / (1 + sqrt(fma(x, x, 1)))));
}

Expression acosh(Expression x) {
  const Expression t = x - 1;
  return select(x < 1, kNotANumber, log_of_root_sum(x, t + sqrt(fma(t, t, t + t))));
}

Expression atanh(Expression x) {
  const Expression size = abs(x);
  return times_sign_of(x, log1p((size + size) / (1 - size)) * 0.5);
}

Expression erfinv(Expression x) {
  const Expression w = -log(fma(-x, x, 1));
  const Extended slope = kHalfRootPi.like(x);
  const Expression size = abs(x);
  const Expression near =
      fma(size, slope.high, size * fma(w, evaluate(kErfinvNear, w - 3), slope.low));
  const Expression root = sqrt(w);
  const Expression far = select(w < kInfinity, root + evaluate(kErfinvFar, root - 4), w);
  return times_sign_of(x, select(w < 6.25, near, size * far));
}

Expression pow(Expression x, Expression y) {
  // The log's error is multiplied by up to 710 on its way to the result.
  const Expression base = abs(x);
  const Extended logarithm = log_extended(base);
  const Expression limited =
      select(equal(base, 0), -kInfinity, select(base < kInfinity, logarithm.high, base));
  const auto [product, low] = exact_product(y, limited);
  const Expression size = exp_extended({product, fma(y, logarithm.low, low)});
  // Selections are nested, since joining masks costs more.
  const Expression magnitude = select(equal(y, 0), 1, select(equal(base, 1), 1, size));

  // 0 if y is even, 1 if it is odd, NaN if it is infinite, and otherwise between them.
  const Expression parity = abs(fma((y * 0.5).apply(Fn::round), -2, y));
  const Expression real = select(equal(parity, 1), times_sign_of(x, magnitude), magnitude);
  const Expression of_negative =
      select(0 < fma(-parity, parity, parity), kNotANumber, select(equal(y, y), real, y));
  // An infinite x makes this NaN.
  return select(fma(x, 0, x) < 0, of_negative, real);
}

}  // namespace jiffy::kernel
