#pragma once

#include <cstdint>

#include "jiffy/tensor/tensor.hpp"

// Special functions of each element, with SciPy's names. Operands are real, and are broadcast
// together and promoted to one dtype; integers give float32. Outside a function's domain the result
// is NaN. Each has derivatives of any order, in all its tensors.

namespace jiffy::special {

/// `log(abs(gamma(x)))`.
Tensor gammaln(const Tensor& x);
/// The derivative of `gammaln`.
Tensor digamma(const Tensor& x);
/// The derivative of `digamma` of order `n`, which is from 0 to 100.
Tensor polygamma(std::int64_t n, const Tensor& x);
/// `gammaln(a) + gammaln(b) - gammaln(a + b)`, with its digits where those cancel.
Tensor betaln(const Tensor& a, const Tensor& b);

/// The regularised lower incomplete gamma function: the gamma distribution's probability of less
/// than `x`.
Tensor gammainc(const Tensor& a, const Tensor& x);
/// `1 - gammainc(a, x)`, with its digits where that is small.
Tensor gammaincc(const Tensor& a, const Tensor& x);
/// The regularised incomplete beta function: the beta distribution's probability of less than `x`.
Tensor betainc(const Tensor& a, const Tensor& b, const Tensor& x);

/// `x * log(y)` and `x * log1p(y)`, but 0 where `x` is 0 and `y` is not NaN.
Tensor xlogy(const Tensor& x, const Tensor& y);
Tensor xlog1py(const Tensor& x, const Tensor& y);
/// `1 / (1 + exp(-x))`, and its inverse.
Tensor expit(const Tensor& x);
Tensor logit(const Tensor& p);

/// The standard normal distribution's probability of less than `x`; its logarithm; and its inverse.
Tensor ndtr(const Tensor& x);
Tensor log_ndtr(const Tensor& x);
Tensor ndtri(const Tensor& p);

/// The modified Bessel functions of orders 0 and 1, times `exp(-abs(x))`.
Tensor i0e(const Tensor& x);
Tensor i1e(const Tensor& x);

}  // namespace jiffy::special
