// No CPU divides vectors of integers, or takes their floats' remainders. So a division of floats
// estimates the quotient, and an exact remainder puts it right.

#include "kernel/division.hpp"

#include <bit>
#include <cmath>
#include <optional>

#include "kernel/math_parts.hpp"

namespace jiffy::kernel {
namespace {

struct Division {
  Expression quotient;
  Expression remainder;

  /// The other is left unused, and no back end computes that.
  Expression of(Fn fn) const { return fn == Fn::remainder ? remainder : quotient; }
};

Expression divide_floats(Fn fn, Expression a, Expression b) {
  const int digits = layout_of(a).fraction_bits + 1;
  const Expression divisor = abs(b);
  const Expression ratio = abs(a) / divisor;
  // If the ratio was rounded up to a whole number, that is one too many. The rest is exact anyway.
  const Expression estimate = floor(ratio);
  const Expression left = fma(-estimate, divisor, abs(a));
  const Expression is_over = left < 0;
  const Expression whole = select(is_over, estimate - 1, estimate);
  const Expression rest = select(is_over, left + divisor, left);

  const Expression sign = sign_bit_of(a) ^ sign_bit_of(b);
  const Expression goes_on = not_equal(sign, 0) & (0 < rest);
  const Division fast{flip_sign(select(goes_on, whole + 1, whole), sign),
                      times_sign_of(b, select(goes_on, divisor - rest, rest))};

  // The scalar quotient rounds twice, which shows in a long one. The rest of a tiny divisor may be
  // subnormal. NaN fails each test.
  const double longest = std::ldexp(1.0, fn == Fn::remainder ? digits : digits - 2);
  const double tiny = std::ldexp(for_dtype(a, 0x1p-126, 0x1p-1022), digits + 1);
  const Expression is_usual = (ratio < longest) & (tiny <= divisor) & (divisor < kInfinity);
  const Expression is_rare = is_usual.apply(Fn::bit_not);
  return select(is_rare, b, fast.of(fn)).patched(fn, a, is_rare);
}

/// For uint32 or uint64, and a divisor that is not 0. Each of two steps takes away a multiple of
/// the divisor that is never too large, and the second falls short by at most one.
Division divide_unsigned(Expression a, Expression b) {
  const Expression divisor = b.convert(size_of(a.dtype()) == 4 ? float32 : float64);
  const int fraction_bits = layout_of(divisor).fraction_bits;
  const int other_bits = static_cast<int>(8 * size_of(a.dtype())) - fraction_bits;
  // Its margin is twice what the four roundings in an estimate can add.
  const Expression inverse = (1 - std::ldexp(4.0, -fraction_bits)) / divisor;
  // Adding this to a whole number below it leaves that number in the fraction's bits.
  const Expression unit = divisor.like(std::ldexp(1.0, fraction_bits));
  const auto times_inverse = [&](Expression x) {
    return bits_of(floor(x * inverse) + unit) ^ bits_of(unit);
  };

  const Expression leading = ((a >> other_bits) | bits_of(unit)).bitcast(unit.dtype()) - unit;
  const Expression first = times_inverse(leading) << other_bits;
  const Expression left = a - first * b;
  const Expression second = times_inverse(left.convert(unit.dtype()));
  const Expression rest = left - second * b;
  const Expression is_done = rest < b;
  const Expression quotient = first + second;
  return {select(is_done, quotient, quotient + 1), select(is_done, rest, rest - b)};
}

/// For a positive divisor. A negative `a` is `~n` for some n that is not, and `~n // b = ~(n //
/// b)`.
Division divide_signed(Expression a, Expression is_negative, Expression b) {
  const DType bits = size_of(a.dtype()) == 4 ? uint32 : uint64;
  const Expression flip = select(is_negative, a.like(-1), 0);
  const Division sizes = divide_unsigned((a ^ flip).bitcast(bits), b.bitcast(bits));
  return {sizes.quotient.bitcast(a.dtype()) ^ flip,
          (sizes.remainder.bitcast(a.dtype()) ^ flip) + (b & flip)};
}

/// A float32 has digits to spare, so its quotient is never rounded up to a whole number.
Division divide_narrow(Expression a, Expression b) {
  const Expression ratio = floor(a.convert(float32) / b.convert(float32));
  const Expression quotient = bits_of(ratio + rounder_of(ratio)).convert(a.dtype());
  return {quotient, a - quotient * b};
}

constexpr Bits kMostSmallDivisor = 1 << 12;

/// For int32, and a divisor from 3 up to that. A first estimate, to the nearest 512, leaves so
/// little that float32 divides it exactly.
Division divide_by_small(Expression a, Bits divisor) {
  const auto size = static_cast<double>(divisor);
  const Expression real = a.convert(float32);
  const auto rounder = static_cast<float>(rounder_of(real));
  const auto whole = [&](Expression sum) { return sum.bitcast(int32) - to_bits(rounder); };
  const Expression first = whole(fma(real, 0x1p-9 / size, rounder)) << 9;
  const Expression left = (a - first * divisor).convert(float32);
  // Each quotient's dividends are centred on it, so the nearest is the floor.
  const Expression centred = fma(left, 1 / size, (1 - size) / (2 * size));
  const Expression quotient = first + whole(centred + rounder);
  return {quotient, a - quotient * divisor};
}

constexpr Bits kMostFoldedDivisor = 1 << 18;

/// For 64 bits, and a divisor up to that. The halves fold into a number of about 50 bits with the
/// same remainder, which float64 divides exactly.
Expression folded_remainder(Expression a, Bits divisor) {
  constexpr Bits kSign = Bits{1} << 63;
  constexpr double kUnit = 0x1p52;
  const bool is_signed = is_signed_integer(a.dtype());
  const Expression bits = is_signed ? a.bitcast(uint64) ^ kSign : a;
  const auto above_unit = [](Expression half) { return (half | to_bits(kUnit)).bitcast(float64); };
  const auto modulus = static_cast<double>(divisor);
  // Flipping the sign added 2^63, which this takes away again.
  const auto mend = static_cast<double>(is_signed ? divisor - kSign % divisor : 0);
  const Expression high = above_unit(bits >> 32) - kUnit;
  const Expression low = above_unit(bits & Bits{0xffff'ffff}) - (kUnit - mend);
  const Expression folded = fma(high, static_cast<double>((Bits{1} << 32) % divisor), low);
  const Expression quotient = floor(fma(folded, 1 / modulus, 0.5 / modulus));
  const Expression rest = fma(quotient, -modulus, folded + kUnit);
  return (bits_of(rest) ^ to_bits(kUnit)).bitcast(a.dtype());
}

/// For a divisor that is not 0.
Division divide_integers(Expression a, Expression b, bool is_known_positive) {
  if (size_of(a.dtype()) < 4) return divide_narrow(a, b);
  if (!is_signed_integer(a.dtype())) return divide_unsigned(a, b);
  if (is_known_positive) return divide_signed(a, a < 0, b);
  // Negating both leaves the quotient alone. The lowest number then stands for its size.
  const Expression turns = b < 0;
  const Expression is_negative = select(turns, 0 < a, a < 0);
  const Division turned = divide_signed(select(turns, -a, a), is_negative, select(turns, -b, b));
  return {turned.quotient, select(turns, -turned.remainder, turned.remainder)};
}

}  // namespace

Expression expand_division(Fn fn, Expression a, Expression b) {
  if (is_floating(a.dtype())) return divide_floats(fn, a, b);
  const std::optional<Bits> known = b.constant();
  if (!known || from_bits<std::int64_t>(*known) <= 0)
    return select(equal(b, 0), 0, divide_integers(a, b, false).of(fn));
  if (std::has_single_bit(*known))
    return fn == Fn::remainder ? a & (*known - 1) : a >> std::countr_zero(*known);
  if (a.dtype() == int32 && *known <= kMostSmallDivisor) return divide_by_small(a, *known).of(fn);
  if (fn == Fn::remainder && size_of(a.dtype()) == 8 && *known <= kMostFoldedDivisor)
    return folded_remainder(a, *known);
  return divide_integers(a, b, true).of(fn);
}

}  // namespace jiffy::kernel
