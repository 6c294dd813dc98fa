// The roots and the inverse functions use the identities in Kahan's "Branch cuts for complex
// elementary functions", and division is Smith's. Each computes all its cases, and selects one.

#include "ops/elementwise/complex_formulas.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "tensor/record.hpp"

namespace jiffy::detail {
namespace {

using graph::Fn;
using std::numbers::ln2;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
constexpr double kRightAngle = std::numbers::pi / 2;

Parts over_i(const Parts& z) { return {z.imag, -z.real}; }

/// NaN only if both are.
Tensor exceeds(const Parts& z, double limit) {
  return (abs(z.real) > limit) | (abs(z.imag) > limit);
}

/// Whether 1 is lost beside it.
Tensor dwarfs_one(const Parts& z) { return exceeds(z, 1 / finfo(z.real.dtype()).eps); }

/// `e^x` as `first * second`, to be multiplied in one after the other: the product with a sine may
/// be finite although `e^x` is not.
struct Growth {
  explicit Growth(const Tensor& x)
      : is_large(x > std::log(finfo(x.dtype()).max) - 1),
        first(exp(where(is_large, x / 2, x))),
        second(where(is_large, first, 1)) {}

  Tensor is_large;
  Tensor first;
  Tensor second;
};

/// The cosine of the imaginary part; but an infinite real part stays infinite whatever the angle.
Tensor cosine_of(const Parts& z) {
  return where(isinf(z.real) & ~isfinite(z.imag), 1, cos(z.imag));
}

/// A product in which a zero wins over an infinity or a NaN.
Tensor product_or_zero(const Tensor& a, const Tensor& b) {
  return where((a == 0) | (b == 0), copysign(0, a) * copysign(1, b), a * b);
}

Parts quotient(const Parts& top, const Parts& bottom) {
  const Tensor top_scale = safe_scale(top);
  const Tensor bottom_scale = safe_scale(bottom);
  const Tensor is_steep = abs(bottom.real) < abs(bottom.imag);
  const Tensor larger = where(is_steep, bottom.imag, bottom.real) * bottom_scale;
  const Tensor smaller = where(is_steep, bottom.real, bottom.imag) * bottom_scale;
  const Tensor u = where(is_steep, top.imag, top.real) * top_scale;
  const Tensor v = where(is_steep, top.real, top.imag) * top_scale;
  const Tensor is_zero = (bottom.real == 0) & (bottom.imag == 0);
  const Tensor ratio = where(is_zero, 0, smaller / larger);
  const Tensor divisor = where(is_zero, 0, larger + smaller * ratio);
  const Tensor unscale = bottom_scale / top_scale;
  const Tensor turned = product_or_zero(u, ratio);
  return {(u + product_or_zero(v, ratio)) / divisor * unscale,
          where(is_steep, turned - v, v - turned) / divisor * unscale};
}

Parts square_root(const Parts& z) {
  const auto& [x, y] = z;
  const Tensor scale = safe_scale(z);
  const Tensor root = sqrt((abs(x * scale) + hypot(x * scale, y * scale)) / 2) / sqrt(scale);
  const Tensor larger = where(isinf(y), kInfinity, root);
  const Tensor smaller = where(isinf(y) | (larger == 0), larger, abs(y) / (2 * larger));
  return {where(x < 0, smaller, larger), copysign(where(x < 0, larger, smaller), y)};
}

Parts exponential(const Parts& z) {
  const auto& [x, y] = z;
  const Growth growth(x);
  const Tensor sine = where((x == -kInfinity) & ~isfinite(y), copysign(0, y), sin(y));
  return {growth.first * cosine_of(z) * growth.second,
          where(y == 0, y, growth.first * sine * growth.second)};
}

Parts exponential_less_one(const Parts& z) {
  const auto& [x, y] = z;
  const Parts whole = exponential(z);
  const Tensor near_zero = expm1(x) * cos(y) - 2 * square(sin(y / 2)) + 0;
  return {where(abs(x) < 1, near_zero, whole.real - 1), whole.imag};
}

/// `log(abs(z))`, by a real logarithm to any base.
Tensor log_of_size(const Parts& z, Tensor (*logarithm)(const Tensor&) = log) {
  const Tensor scale = safe_scale(z);
  return logarithm(hypot(z.real * scale, z.imag * scale)) - logarithm(scale);
}

/// `unit` is the logarithm of e.
Parts logarithm(const Parts& z, Tensor (*of_real)(const Tensor&) = log, double unit = 1) {
  const Tensor larger = maximum(abs(z.real), abs(z.imag));
  const Tensor smaller = minimum(abs(z.real), abs(z.imag));
  const Tensor near_one = log1p((larger - 1) * (larger + 1) + square(smaller)) * (unit / 2);
  return {where((larger > 0.7) & (larger < 1.4), near_one, log_of_size(z, of_real)),
          atan2(z.imag, z.real) * unit};
}

Parts logarithm_of_one_more(const Parts& z) {
  const auto& [x, y] = z;
  const Tensor is_small = (abs(x) < 0.5) & (abs(y) < 0.5);
  const Parts whole = logarithm({x + 1, y});
  return {where(is_small, log1p(x * (2 + x) + square(y)) / 2, whole.real), whole.imag};
}

/// `sinh` if it `is_odd`, and otherwise `cosh`.
Parts hyperbolic(const Parts& z, bool is_odd) {
  const auto& [x, y] = z;
  const Growth growth(abs(x));
  const Tensor even = where(growth.is_large, growth.first / 2, cosh(x));
  const Tensor odd = where(growth.is_large, copysign(growth.first / 2, x), sinh(x));
  const auto scaled = [&](const Tensor& size, const Tensor& wave) {
    return product_or_zero(product_or_zero(size, wave), growth.second);
  };
  return {scaled(is_odd ? odd : even, cosine_of(z)), scaled(is_odd ? even : odd, sin(y))};
}

Parts hyperbolic_tangent(const Parts& z) {
  const auto& [x, y] = z;
  const Tensor slope = tan(y);
  const Tensor secant_squared = 1 + square(slope);
  const Tensor odd = sinh(x);
  const Tensor divisor = 1 + secant_squared * square(odd);
  const Tensor is_far = abs(x) > 2 - std::log(finfo(x.dtype()).eps) / 2;
  const Tensor real = where(is_far, where(isinf(x) | isfinite(y), copysign(1, x), kNotANumber),
                            secant_squared * sqrt(1 + square(odd)) * odd / divisor);
  const Tensor imag = where(is_far, 4 * slope / secant_squared * exp(-2 * abs(x)), slope / divisor);
  return {where(x == 0, x, real), where((y == 0) | isinf(x), copysign(0, y), imag)};
}

Parts inverse_cosine(const Parts& z) {
  const auto& [x, y] = z;
  const Parts below = square_root({1 - x, -y});
  const Parts above = square_root({1 + x, y});
  const Tensor is_large = dwarfs_one(z);
  const Tensor real = where(is_large, atan2(abs(y), x), 2 * atan2(below.real, above.real));
  return {where(x == 0, kRightAngle, real),
          where(is_large, -copysign(log_of_size(z) + ln2, y),
                asinh(above.real * below.imag - above.imag * below.real))};
}

Parts inverse_hyperbolic_cosine(const Parts& z) {
  const Parts turned = inverse_cosine(z);
  return {abs(turned.imag), copysign(turned.real, z.imag)};
}

Parts inverse_hyperbolic_sine(const Parts& z) {
  const auto& [x, y] = z;
  const Parts above = square_root({1 + y, -x});
  const Parts below = square_root({1 - y, x});
  const Tensor is_large = dwarfs_one(z);
  const Tensor across = where(is_large, abs(x), above.real * below.real - above.imag * below.imag);
  return {where(is_large, copysign(log_of_size(z) + ln2, x),
                asinh(above.real * below.imag - below.real * above.imag)),
          where(y == 0, y, atan2(y, across))};
}

Parts inverse_hyperbolic_tangent(const Parts& z) {
  const auto& [x, y] = z;
  const Tensor a = abs(x);
  const Tensor is_large = dwarfs_one(z);
  const Tensor half_size = hypot(a / 2, y / 2);
  const Tensor far = where(isinf(half_size), 0, a / 4 / half_size / half_size);
  const Tensor is_at_pole = (a == 1) & (abs(y) < finfo(x.dtype()).eps);
  const Tensor near =
      where(is_at_pole, (ln2 - log(abs(y))) / 2, log1p(4 * a / (square(1 - a) + square(y))) / 4);
  const Tensor is_unknown = isnan(y) | (isnan(x) & ~isinf(y));
  const Tensor imag = where(is_large & ~is_unknown, copysign(kRightAngle, y),
                            atan2(2 * y, (1 - a) * (1 + a) - square(y)) / 2);
  return {where(x == 0, x, copysign(where(is_large, far, near), x)), imag};
}

Parts power(const Parts& z, const Parts& b) {
  const Parts log_z = logarithm(z);
  const Tensor phase = product_or_zero(b.real, log_z.imag) + product_or_zero(b.imag, log_z.real);
  const Parts general = exponential(
      {product_or_zero(b.real, log_z.real) - product_or_zero(b.imag, log_z.imag), phase});
  // The exponential multiplies the logarithm's error by its size, which a real power does not.
  const Tensor size = pow(hypot(z.real, z.imag), b.real);
  const Tensor is_direct = (b.imag == 0) & isfinite(size) & (size > 0) & (abs(log_z.real) > 1);
  return {where(is_direct, size * cos(phase), general.real),
          where(is_direct, size * sin(phase), general.imag)};
}

}  // namespace

Parts times_i(const Parts& z) { return {-z.imag, z.real}; }

Tensor safe_scale(const Parts& z) {
  const FloatInfo info = finfo(z.real.dtype());
  const Tensor larger = maximum(abs(z.real), abs(z.imag));
  const Tensor one = weak_if(node_of(larger).weak, ones({}, info.dtype));
  return where(larger > info.max / 4, 0.25,
               where(larger < info.smallest_normal / info.eps, 1 / (info.eps * info.eps), one));
}

Parts complex_formula(Fn fn, const Parts& z, const Parts& b) {
  switch (fn) {
    case Fn::sqrt: return square_root(z);
    case Fn::exp: return exponential(z);
    case Fn::expm1: return exponential_less_one(z);
    case Fn::log: return logarithm(z);
    case Fn::log1p: return logarithm_of_one_more(z);
    case Fn::log2: return logarithm(z, log2, std::numbers::log2e);
    case Fn::log10: return logarithm(z, log10, std::numbers::log10e);
    case Fn::sin: return over_i(hyperbolic(times_i(z), true));
    case Fn::cos: return hyperbolic(times_i(z), false);
    case Fn::tan: return over_i(hyperbolic_tangent(times_i(z)));
    case Fn::asin: return over_i(inverse_hyperbolic_sine(times_i(z)));
    case Fn::acos: return inverse_cosine(z);
    case Fn::atan: return over_i(inverse_hyperbolic_tangent(times_i(z)));
    case Fn::sinh: return hyperbolic(z, true);
    case Fn::cosh: return hyperbolic(z, false);
    case Fn::tanh: return hyperbolic_tangent(z);
    case Fn::asinh: return inverse_hyperbolic_sine(z);
    case Fn::acosh: return inverse_hyperbolic_cosine(z);
    case Fn::atanh: return inverse_hyperbolic_tangent(z);
    case Fn::divide: return quotient(z, b);
    case Fn::pow: return power(z, b);
    default: fail_internally("the function is analytic", __FILE__, __LINE__);
  }
}

}  // namespace jiffy::detail
