// The true values, from the C library in a wider type. This file is compiled with -ffast-math, so
// it leaves infinities and NaN to that library.

#include "oracles.hpp"

#include <cmath>
#include <cstddef>
#include <numbers>

namespace jiffy::ulp {
namespace {

/// Newton's method on -log(erfc(y)), which is convex, from above the root.
template <class T>
T inverse_erf(T x) {
  const T size = std::abs(x);
  const T slope = 2 * std::numbers::inv_sqrtpi_v<T>;
  if (size < T{0x1p-16}) return x / slope * (1 + x * x / (3 * slope * slope));
  if (size >= 1) return x * std::atanh(size);
  const T goal = -std::log1p(-size);
  T y = std::sqrt(goal - std::log1p(size));
  for (T step = y; std::abs(step) > y * T{0x1p-32}; y -= step) {
    const T tail = std::erfc(y);
    step = (std::log1p(std::erf(y) / tail) - goal) * tail * std::exp(y * y) / slope;
  }
  return std::copysign(y, x);
}

template <Tensor (*Computed)(const Tensor&), double (*Wide)(double)>
Function of_one(const char* name, long double (*exact)(long double)) {
  return {name, [](const Tensor& x, const Tensor& /*unused*/) { return Computed(x); }, exact,
          [](std::span<const float> inputs, std::span<double> results) {
            for (std::size_t at = 0; at < inputs.size(); ++at) results[at] = Wide(inputs[at]);
          }};
}

}  // namespace

std::vector<Function> functions() {
  return {
      of_one<exp, ::exp>("exp", expl),
      of_one<expm1, ::expm1>("expm1", expm1l),
      of_one<log, ::log>("log", logl),
      of_one<log1p, ::log1p>("log1p", log1pl),
      of_one<log2, ::log2>("log2", log2l),
      of_one<log10, ::log10>("log10", log10l),
      of_one<asin, ::asin>("asin", asinl),
      of_one<acos, ::acos>("acos", acosl),
      of_one<atan, ::atan>("atan", atanl),
      of_one<sinh, ::sinh>("sinh", sinhl),
      of_one<cosh, ::cosh>("cosh", coshl),
      of_one<tanh, ::tanh>("tanh", tanhl),
      of_one<asinh, ::asinh>("asinh", asinhl),
      of_one<acosh, ::acosh>("acosh", acoshl),
      of_one<atanh, ::atanh>("atanh", atanhl),
      of_one<erf, ::erf>("erf", erfl),
      of_one<erfc, ::erfc>("erfc", erfcl),
      of_one<erfinv, inverse_erf>("erfinv", inverse_erf),
      of_one<sin, ::sin>("sin", sinl),
      of_one<cos, ::cos>("cos", cosl),
      of_one<tan, ::tan>("tan", tanl),
      {.name = "pow", .computed = pow, .binary = powl},
      {.name = "atan2", .computed = atan2, .binary = atan2l},
      {.name = "hypot", .computed = hypot, .binary = hypotl},
  };
}

}  // namespace jiffy::ulp
