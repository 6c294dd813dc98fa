#include "graph/scalar.hpp"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <numbers>

#include "base/fail.hpp"
#include "base/half.hpp"
#include "graph/threefry.hpp"

namespace jiffy::graph {
namespace {

/// Adapts a lambda on one, two or three values of `T`. Its result is narrowed to `Result`.
template <class T, class Result = T, class Lambda>
ScalarFunction lift(Lambda /*lambda*/) {
  return [](Bits a, [[maybe_unused]] Bits b, [[maybe_unused]] Bits c) {
    if constexpr (std::invocable<Lambda, T>) {
      return to_bits(static_cast<Result>(Lambda{}(from_bits<T>(a))));
    } else if constexpr (std::invocable<Lambda, T, T>) {
      return to_bits(static_cast<Result>(Lambda{}(from_bits<T>(a), from_bits<T>(b))));
    } else {
      return to_bits(
          static_cast<Result>(Lambda{}(from_bits<T>(a), from_bits<T>(b), from_bits<T>(c))));
    }
  };
}

template <class To, class From>
To convert(From value) {
  if constexpr (std::floating_point<From> && detail::Integer<To>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(value);
}

template <std::floating_point T>
T float_remainder(T a, T b) {
  const T rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(T{0}, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

/// Agrees with `float_remainder`, where `floor(a / b)` would not: 1 // 0.1 is 9.
template <std::floating_point T>
T float_floor_divide(T a, T b) {
  if (b == 0 || std::isinf(a) || std::isinf(b)) return a / b;
  const T rest = std::fmod(a, b);
  const T whole = std::round((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  return whole == 0 ? std::copysign(T{0}, a / b) : whole;
}

template <class T>
constexpr bool is_negative(T value) {
  return std::is_signed_v<T> && static_cast<std::int64_t>(value) < 0;
}

// Integer arithmetic is done on Bits, where overflow wraps, and narrowed afterwards.
template <class T>
Bits integer_floor_divide(T a, T b) {
  if (b == 0) return 0;
  if (is_negative(b) && b == static_cast<T>(-1)) return -to_bits(a);
  return to_bits(a / b) - (a % b != 0 && is_negative(a) != is_negative(b) ? 1 : 0);
}

template <class T>
Bits integer_pow(T base, T exponent) {
  // The true result is a fraction, which truncates to 0, unless the base is 1 or -1.
  if (is_negative(exponent) && base != 1 && base != static_cast<T>(-1)) return 0;
  Bits result = 1;
  Bits factor = to_bits(base);
  for (Bits rest = to_bits(exponent); rest != 0; rest >>= 1, factor *= factor) {
    if ((rest & 1) != 0) result *= factor;
  }
  return result;
}

Bits random_bits(Bits key, Bits counter, Bits /*unused*/) {
  const auto [low, high] = threefry<std::uint32_t>(
      static_cast<std::uint32_t>(key), static_cast<std::uint32_t>(key >> 32),
      static_cast<std::uint32_t>(counter), static_cast<std::uint32_t>(counter >> 32));
  return Bits{high} << 32 | low;
}

/// Halley's method, from Winitzki's estimate.
double inverse_erf(double x) {
  const double size = std::abs(x);
  if (size == 1) return x * std::numeric_limits<double>::infinity();
  constexpr double kFit = 0.147;
  const double spread = -std::log((1 - size) * (1 + size));
  const double middle = 2 / (std::numbers::pi * kFit) - spread / 2;
  double y = std::sqrt(std::max(std::sqrt(middle * middle + spread / kFit) - middle, 0.0));
  for (int round = 0; round < 4; ++round) {
    const double excess = size < 0.5 ? std::erf(y) - size : (1 - size) - std::erfc(y);
    const double step = excess * std::exp(y * y) / (2 * std::numbers::inv_sqrtpi);
    y -= step / (1 + y * step);
  }
  return std::copysign(y, x);
}

/// Those of a float32 are computed in float64, and so are all but exact. The circular functions
/// are not: `native` calls them for huge angles, which take far longer to reduce in float64.
template <std::floating_point T>
ScalarFunction math_function(Fn fn) {
  if (fn == Fn::exp) return lift<T>([](double a) { return std::exp(a); });
  if (fn == Fn::expm1) return lift<T>([](double a) { return std::expm1(a); });
  if (fn == Fn::log) return lift<T>([](double a) { return std::log(a); });
  if (fn == Fn::log1p) return lift<T>([](double a) { return std::log1p(a); });
  if (fn == Fn::log2) return lift<T>([](double a) { return std::log2(a); });
  if (fn == Fn::log10) return lift<T>([](double a) { return std::log10(a); });
  if (fn == Fn::sin) return lift<T>([](T a) { return std::sin(a); });
  if (fn == Fn::cos) return lift<T>([](T a) { return std::cos(a); });
  if (fn == Fn::tan) return lift<T>([](T a) { return std::tan(a); });
  if (fn == Fn::asin) return lift<T>([](double a) { return std::asin(a); });
  if (fn == Fn::acos) return lift<T>([](double a) { return std::acos(a); });
  if (fn == Fn::atan) return lift<T>([](double a) { return std::atan(a); });
  if (fn == Fn::sinh) return lift<T>([](double a) { return std::sinh(a); });
  if (fn == Fn::cosh) return lift<T>([](double a) { return std::cosh(a); });
  if (fn == Fn::tanh) return lift<T>([](double a) { return std::tanh(a); });
  if (fn == Fn::asinh) return lift<T>([](double a) { return std::asinh(a); });
  if (fn == Fn::acosh) return lift<T>([](double a) { return std::acosh(a); });
  if (fn == Fn::atanh) return lift<T>([](double a) { return std::atanh(a); });
  if (fn == Fn::erf) return lift<T>([](double a) { return std::erf(a); });
  if (fn == Fn::erfc) return lift<T>([](double a) { return std::erfc(a); });
  if (fn == Fn::erfinv) return lift<T>([](double a) { return inverse_erf(a); });
  if (fn == Fn::pow) return lift<T>([](double a, double b) { return std::pow(a, b); });
  if (fn == Fn::atan2) return lift<T>([](double a, double b) { return std::atan2(a, b); });
  if (fn == Fn::hypot) return lift<T>([](double a, double b) { return std::hypot(a, b); });
  return nullptr;
}

template <std::floating_point T>
ScalarFunction arithmetic(Fn fn) {
  if (fn == Fn::negate) return lift<T>([](T a) { return -a; });
  if (fn == Fn::abs) return lift<T>([](T a) { return std::abs(a); });
  if (fn == Fn::sqrt) return lift<T>([](T a) { return std::sqrt(a); });
  if (fn == Fn::floor) return lift<T>([](T a) { return std::floor(a); });
  if (fn == Fn::round) return lift<T>([](T a) { return std::nearbyint(a); });
  if (fn == Fn::copysign) return lift<T>([](T a, T b) { return std::copysign(a, b); });
  if (fn == Fn::add) return lift<T>([](T a, T b) { return a + b; });
  if (fn == Fn::subtract) return lift<T>([](T a, T b) { return a - b; });
  if (fn == Fn::multiply) return lift<T>([](T a, T b) { return a * b; });
  if (fn == Fn::divide) return lift<T>([](T a, T b) { return a / b; });
  if (fn == Fn::floor_divide) return lift<T>([](T a, T b) { return float_floor_divide(a, b); });
  if (fn == Fn::remainder) return lift<T>([](T a, T b) { return float_remainder(a, b); });
  if (fn == Fn::fma) return lift<T>([](T a, T b, T c) { return std::fma(a, b, c); });
  return math_function<T>(fn);
}

template <detail::Integer T>
ScalarFunction arithmetic(Fn fn) {
  constexpr Bits kWidth = 8 * sizeof(T);
  if (fn == Fn::negate) return lift<T>([](T a) { return -to_bits(a); });
  if (fn == Fn::abs) return lift<T>([](T a) { return is_negative(a) ? -to_bits(a) : to_bits(a); });
  if (fn == Fn::bit_not) return lift<T>([](T a) { return ~to_bits(a); });
  if (fn == Fn::add) return lift<T>([](T a, T b) { return to_bits(a) + to_bits(b); });
  if (fn == Fn::subtract) return lift<T>([](T a, T b) { return to_bits(a) - to_bits(b); });
  if (fn == Fn::multiply) return lift<T>([](T a, T b) { return to_bits(a) * to_bits(b); });
  if (fn == Fn::floor_divide) return lift<T>([](T a, T b) { return integer_floor_divide(a, b); });
  if (fn == Fn::remainder) {
    return lift<T>(
        [](T a, T b) { return b == 0 ? 0 : to_bits(a) - integer_floor_divide(a, b) * to_bits(b); });
  }
  if (fn == Fn::pow) return lift<T>([](T a, T b) { return integer_pow(a, b); });
  if (fn == Fn::shift_left) {
    return lift<T>([](T a, T b) { return to_bits(b) < kWidth ? to_bits(a) << to_bits(b) : 0; });
  }
  if (fn == Fn::shift_right) {
    return lift<T>([](T a, T b) {
      if (to_bits(b) < kWidth) return to_bits(a >> b);
      return is_negative(a) ? ~Bits{0} : 0;
    });
  }
  return fn == Fn::threefry ? random_bits : nullptr;
}

template <std::same_as<bool> T>
ScalarFunction arithmetic(Fn fn) {
  return fn == Fn::bit_not ? lift<T>([](T a) { return !a; }) : nullptr;
}

template <class T>
constexpr bool is_nan(T value) {
  if constexpr (std::floating_point<T>) return std::isnan(value);
  return false;
}

template <class T>
ScalarFunction of_type(Fn fn, DType result) {
  if (fn == Fn::convert) {
    return with_type(result, []<class To>(To /*zero*/) {
      return lift<T, To>([](T a) { return convert<To>(a); });
    });
  }
  if (fn == Fn::copy || fn == Fn::stop_gradient || fn == Fn::bitcast) {
    return with_type(result,
                     []<class To>(To /*zero*/) { return lift<To>([](To a) { return a; }); });
  }
  if (fn == Fn::select) return [](Bits a, Bits b, Bits c) { return from_bits<bool>(a) ? b : c; };
  if (fn == Fn::relu) return lift<T>([](T a) { return T{0} > a ? T{0} : a; });
  if (fn == Fn::maximum) return lift<T>([](T a, T b) { return a > b || is_nan(a) ? a : b; });
  if (fn == Fn::minimum) return lift<T>([](T a, T b) { return a < b || is_nan(a) ? a : b; });
  if (fn == Fn::equal) return lift<T, bool>([](T a, T b) { return a == b; });
  if (fn == Fn::not_equal) return lift<T, bool>([](T a, T b) { return a != b; });
  if (fn == Fn::less) return lift<T, bool>([](T a, T b) { return a < b; });
  if (fn == Fn::less_equal) return lift<T, bool>([](T a, T b) { return a <= b; });
  if constexpr (std::integral<T>) {
    if (fn == Fn::bit_and) return lift<T>([](T a, T b) { return to_bits(a) & to_bits(b); });
    if (fn == Fn::bit_or) return lift<T>([](T a, T b) { return to_bits(a) | to_bits(b); });
    if (fn == Fn::bit_xor) return lift<T>([](T a, T b) { return to_bits(a) ^ to_bits(b); });
  }
  return arithmetic<T>(fn);
}

template <DType Half>
ScalarFunction rounding_to(DType from) {
  return with_type(from, []<class T>(T /*zero*/) -> ScalarFunction {
    return [](Bits a, Bits /*b*/, Bits /*c*/) {
      return round_to_half(to_bits(from_bits<T>(a)), dtype_of<T>, Half);
    };
  });
}

template <DType Half, DType Other>
ScalarFunction half_conversion(DType from, DType to) {
  if (from != Half) return rounding_to<Half>(from);
  if (to == Other) {
    return [](Bits a, Bits /*b*/, Bits /*c*/) { return round_to_half(a, Half, Other); };
  }
  return with_type(to, []<class To>(To /*zero*/) {
    return lift<std::uint16_t, To>([](Bits a) { return convert<To>(widen_half(a, Half)); });
  });
}

}  // namespace

ScalarFunction scalar_function(Fn fn, DType operand, DType result) {
  if (fn == Fn::convert && operand != result && (is_half(operand) || is_half(result))) {
    return (is_half(operand) ? operand : result) == float16
               ? half_conversion<float16, bfloat16>(operand, result)
               : half_conversion<bfloat16, float16>(operand, result);
  }
  const ScalarFunction function =
      with_type(operand, [&]<class T>(T /*zero*/) { return of_type<T>(fn, result); });
  JIFFY_ENSURE(function != nullptr);
  return function;
}

Bits identity_of(Fn combine, DType dtype) {
  if (combine == Fn::add) return 0;
  if (is_half(dtype)) return round_to_half(identity_of(combine, float32), float32, dtype);
  return with_type(dtype, [&]<class T>(T /*zero*/) {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity) {
      return to_bits(combine == Fn::maximum ? -Limits::infinity() : Limits::infinity());
    } else {
      return to_bits(combine == Fn::maximum ? Limits::min() : Limits::max());
    }
  });
}

}  // namespace jiffy::graph
