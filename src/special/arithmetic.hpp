#pragma once

#include <numbers>
#include <span>

#include "jiffy/ops/constants.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "kernel/polynomials.hpp"
#include "ops/elementwise/operands.hpp"
#include "tensor/record.hpp"

// What the formulas are written in, besides the elementwise functions.

namespace jiffy::special {

inline constexpr double kRootOfTwoPi = std::numbers::sqrt2 / std::numbers::inv_sqrtpi;
inline constexpr double kLogRootOfTwoPi = 0.91893853320467274178;

/// `a * b + c`, rounded once. The others may be plain numbers, or else are like `a`.
inline Tensor fused(const Tensor& a, const Tensor& b, const Tensor& c) {
  const auto like_a = [&](const Tensor& x) {
    return detail::as_operand("fma", x, {a.dtype(), false}, a.shape());
  };
  return detail::map(graph::Fn::fma, {a, like_a(b), like_a(c)}, a.dtype());
}

/// The highest power comes first. With one coefficient, the result is a plain number.
inline Tensor polynomial(std::span<const double> coefficients, const Tensor& x) {
  Tensor sum = coefficients.front();
  for (const double coefficient : coefficients.subspan(1)) sum = fused(x, sum, coefficient);
  return sum;
}

inline Tensor polynomial(const kernel::Polynomial& fit, const Tensor& x) {
  return polynomial(x.dtype() == float32 ? fit.float32 : fit.float64, x);
}

/// `abs(x)`, with the derivatives from the right at 0.
inline Tensor magnitude(const Tensor& x) { return where(x < 0, -x, x); }

}  // namespace jiffy::special
