// The circular functions, their inverses, and hypot.

#include <array>
#include <numbers>

#include "kernel/math.hpp"
#include "kernel/math_parts.hpp"

namespace jiffy::kernel {
namespace {

constexpr ExtendedConstant kHalfTurn(std::numbers::pi, 1.2246467991473532e-16);
constexpr ExtendedConstant kQuarterTurn(std::numbers::pi / 2, 6.123233995736766e-17);

/// pi / 2, in three parts, because an angle may lie very near a multiple of it.
// NOLINTBEGIN(modernize-use-std-numbers)
constexpr std::array kQuarterTurnParts32 = {0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50};
constexpr std::array kQuarterTurnParts64 = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                                            -0x1.f1976b7ed8fbcp-110};
// NOLINTEND(modernize-use-std-numbers)

/// The size of an angle, as a number of quarter turns and a rest of at most about pi / 4.
struct Quarters {
  /// In the low bits.
  Expression count;
  Expression rest;
  /// Where the angle is too large for this, and the scalar function must be asked.
  Expression too_large;
};

Quarters quarters_of(Expression x) {
  const auto [first, second, third] = for_dtype(x, kQuarterTurnParts32, kQuarterTurnParts64);
  const Expression size = abs(x);
  const Expression rounded = fma(size, 2 * std::numbers::inv_pi, rounder_of(x));
  const Expression n = rounded - rounder_of(x);
  const Expression rest = fma(n, -third, fma(n, -second, fma(n, -first, size)));
  return {bits_of(rounded), rest, for_dtype(x, 0x1p18, 0x1p44) < size};
}

Expression is_odd(Expression count) { return not_equal(count & 1, 0); }

/// The sine of `count` quarter turns plus `r`.
Expression sine(Expression count, Expression r) {
  const Expression square = r * r;
  const Expression value =
      select(is_odd(count), fma(square, evaluate(kCos, square), 1), evaluate_odd(kSin, r, square));
  return flip_sign(value, (count >> 1) << (layout_of(r).width - 1));
}

Expression subtracted_from(const ExtendedConstant& turn, Expression angle) {
  const auto [high, low] = turn.like(angle);
  return high - (angle - low);
}

/// asin(size) where the size is at most 1/2, and half of acos(size) elsewhere.
Expression folded_asin(Expression size, Expression is_small) {
  const Expression square = select(is_small, size * size, fma(size, -0.5, 0.5));
  return evaluate_odd(kAsin, select(is_small, size, sqrt(square)), square);
}

/// The angle whose tangent is `ratio`, which is at most 1; or where steep, its complement.
Expression unfolded_atan(Expression ratio, Expression is_steep) {
  const Expression angle = evaluate_odd(kAtan, ratio, ratio * ratio);
  return select(is_steep, subtracted_from(kQuarterTurn, angle), angle);
}

}  // namespace

Expression sin(Expression x) {
  const auto [count, rest, too_large] = quarters_of(x);
  return times_sign_of(x, sine(count, rest)).patched(Fn::sin, x, too_large);
}

Expression cos(Expression x) {
  const auto [count, rest, too_large] = quarters_of(x);
  return sine(count + 1, rest).patched(Fn::cos, x, too_large);
}

Expression tan(Expression x) {
  const auto [count, rest, too_large] = quarters_of(x);
  const Expression value = evaluate_odd(kTan, rest, rest * rest);
  return times_sign_of(x, select(is_odd(count), -1 / value, value)).patched(Fn::tan, x, too_large);
}

Expression asin(Expression x) {
  const Expression is_small = abs(x) <= 0.5;
  const Expression angle = folded_asin(abs(x), is_small);
  return times_sign_of(x, select(is_small, angle, subtracted_from(kQuarterTurn, angle + angle)));
}

Expression acos(Expression x) {
  const Expression is_small = abs(x) <= 0.5;
  const Expression angle = folded_asin(abs(x), is_small);
  const Expression twice = angle + angle;
  return select(is_small, subtracted_from(kQuarterTurn, times_sign_of(x, angle)),
                select(x < 0, subtracted_from(kHalfTurn, twice), twice));
}

Expression atan(Expression x) {
  const Expression size = abs(x);
  const Expression is_steep = 1 < size;
  return times_sign_of(x, unfolded_atan(select(is_steep, 1 / size, size), is_steep));
}

Expression atan2(Expression y, Expression x) {
  const Expression rise = abs(y);
  const Expression run = abs(x);
  const Expression is_steep = run < rise;
  const Expression quotient = select(is_steep, run, rise) / select(is_steep, rise, run);
  // Two zeros have an angle, and so have two infinities.
  const Expression ratio = select(equal(rise, run), select(0 < run, x.like(1), 0), quotient);
  const Expression angle = unfolded_atan(ratio, is_steep);
  return times_sign_of(y, select(has_sign_bit(x), subtracted_from(kHalfTurn, angle), angle));
}

Expression hypot(Expression x, Expression y) {
  // A power of two brings both to where the larger square is neither infinite nor nearly flushed.
  const double limit = for_dtype(x, 0x1p40, 0x1p400);
  const double factor = for_dtype(x, 0x1p90, 0x1p700);
  const Expression size = abs(x) + abs(y);
  const Expression is_large = limit < size;
  const Expression is_small = size < 1 / limit;
  const auto scale = [&](double if_large) {
    return select(is_large, if_large, select(is_small, 1 / if_large, x.like(1)));
  };
  const Expression inward = scale(1 / factor);
  const Expression a = x * inward;
  const Expression b = y * inward;
  const Expression is_infinite = equal(abs(x), kInfinity) | equal(abs(y), kInfinity);
  return select(is_infinite, kInfinity, sqrt(fma(a, a, b * b)) * scale(factor));
}

}  // namespace jiffy::kernel
