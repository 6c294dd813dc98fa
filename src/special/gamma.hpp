#pragma once

#include "jiffy/tensor/tensor.hpp"

// Parts of the gamma function, which keep their digits where the whole would cancel. They are for
// formulas, on positive float64 arguments of one shape.

namespace jiffy::special {

/// What Stirling's formula, `(x - 1/2) log(x) - x + log(2 pi) / 2`, lacks of `gammaln(x)`.
Tensor stirling_error(const Tensor& x);

/// `gammaln(1 + x)`.
Tensor log_factorial(const Tensor& x);

/// How unlikely a count `k` is from a Poisson distribution with this mean.
struct Deviance {
  /// `difference` is `mean - k`, with all its digits.
  Deviance(const Tensor& k, const Tensor& mean, const Tensor& difference);

  /// `difference / k`.
  Tensor excess;
  /// `k log(k / mean) + mean - k`.
  Tensor value;
  /// `value / difference^2`, for an excess from -2/3 to 2.
  Tensor curvature;
};

/// `gammaln(x + a) - gammaln(x)` is `a log(base) + rest`.
struct RisingFactorial {
  RisingFactorial(const Tensor& x, const Tensor& a);

  Tensor base;
  Tensor rest;
};

}  // namespace jiffy::special
