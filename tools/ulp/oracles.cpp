// The true values, from the C library in a wider type. This file is compiled with -ffast-math, so
// it leaves infinities and NaN to that library.

#include "oracles.hpp"

#include <array>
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

template <double (*Wide)(double)>
void sweep(std::span<const float> inputs, std::span<double> results) {
  for (std::size_t at = 0; at < inputs.size(); ++at) results[at] = Wide(inputs[at]);
}

/// The C library is slow to reduce a huge angle. A run of them is evenly spaced, so each is the sum
/// of two angles out of a few, and only a result that cancels needs a call of its own.
template <double (*Wide)(double), double (*FromPoint)(double sine, double cosine)>
void sweep_angles(std::span<const float> inputs, std::span<double> results) {
  constexpr std::size_t kRun = 128;
  if (inputs.size() % kRun != 0 || std::abs(inputs[0]) < 0x1p20) {
    sweep<Wide>(inputs, results);
    return;
  }
  std::array<double, kRun> sines{};
  std::array<double, kRun> cosines{};
  for (std::size_t at = 0; at < kRun; ++at) {
    sines[at] = std::sin(double{inputs[at] - inputs[0]});
    cosines[at] = std::cos(double{inputs[at] - inputs[0]});
  }
  for (std::size_t start = 0; start < inputs.size(); start += kRun) {
    const double sine = std::sin(double{inputs[start]});
    const double cosine = std::cos(double{inputs[start]});
    for (std::size_t at = 0; at < kRun; ++at) {
      results[start + at] = FromPoint(sine * cosines[at] + cosine * sines[at],
                                      cosine * cosines[at] - sine * sines[at]);
    }
  }
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const double size = std::abs(results[at]);
    if (size < 0x1p-12 || size > 0x1p12) results[at] = Wide(inputs[at]);
  }
}

double height(double sine, double /*cosine*/) { return sine; }
double width(double /*sine*/, double cosine) { return cosine; }
double gradient(double sine, double cosine) { return sine / cosine; }

template <Tensor (*Computed)(const Tensor&)>
Tensor of_first(const Tensor& x, const Tensor& /*unused*/) {
  return Computed(x);
}

}  // namespace

std::vector<Function> functions() {
  return {
      {"exp", of_first<exp>, expl, sweep<::exp>},
      {"expm1", of_first<expm1>, expm1l, sweep<::expm1>},
      {"log", of_first<log>, logl, sweep<::log>},
      {"log1p", of_first<log1p>, log1pl, sweep<::log1p>},
      {"log2", of_first<log2>, log2l, sweep<::log2>},
      {"log10", of_first<log10>, log10l, sweep<::log10>},
      {"asin", of_first<asin>, asinl, sweep<::asin>},
      {"acos", of_first<acos>, acosl, sweep<::acos>},
      {"atan", of_first<atan>, atanl, sweep<::atan>},
      {"sinh", of_first<sinh>, sinhl, sweep<::sinh>},
      {"cosh", of_first<cosh>, coshl, sweep<::cosh>},
      {"tanh", of_first<tanh>, tanhl, sweep<::tanh>},
      {"asinh", of_first<asinh>, asinhl, sweep<::asinh>},
      {"acosh", of_first<acosh>, acoshl, sweep<::acosh>},
      {"atanh", of_first<atanh>, atanhl, sweep<::atanh>},
      {"erf", of_first<erf>, erfl, sweep<::erf>},
      {"erfc", of_first<erfc>, erfcl, sweep<::erfc>},
      {"erfinv", of_first<erfinv>, inverse_erf, sweep<inverse_erf>},
      {"sin", of_first<sin>, sinl, sweep_angles<::sin, height>},
      {"cos", of_first<cos>, cosl, sweep_angles<::cos, width>},
      {"tan", of_first<tan>, tanl, sweep_angles<::tan, gradient>},
      {.name = "pow", .computed = pow, .binary = powl},
      {.name = "atan2", .computed = atan2, .binary = atan2l},
      {.name = "hypot", .computed = hypot, .binary = hypotl},
  };
}

}  // namespace jiffy::ulp
