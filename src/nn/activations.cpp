#include "jiffy/nn/activations.hpp"

#include <numbers>

#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/grad.hpp"

namespace jiffy::nn {
namespace {

/// exp(-|x|). With `abs`, the derivatives at 0 would be wrong.
Tensor decay(const Tensor& x) { return exp(where(x < 0, x, -x)); }

Tensor real(const Tensor& x) { return is_floating(x.dtype()) ? x : astype(x, float32); }

/// What to subtract before `exp`, so that it cannot overflow.
Tensor peak(const Tensor& x, const Axes& axes) {
  return stop_gradient(x.size() == 0 ? sum(x, axes, true) : max(x, axes, true));
}

}  // namespace

Tensor leaky_relu(const Tensor& x, const Tensor& negative_slope) {
  return where(x > 0, x, negative_slope * x);
}

Tensor elu(const Tensor& x, const Tensor& alpha) {
  const Tensor positive = x > 0;
  return where(positive, x, alpha * expm1(where(positive, 0, x)));
}

Tensor gelu(const Tensor& x) { return 0.5 * x * (1 + erf(x * (1 / std::numbers::sqrt2))); }

Tensor silu(const Tensor& x) { return x * sigmoid(x); }

Tensor sigmoid(const Tensor& x) {
  const Tensor small = decay(real(x));
  return where(x < 0, small, 1) / (1 + small);
}

Tensor log_sigmoid(const Tensor& x) { return -softplus(-real(x)); }

Tensor softplus(const Tensor& x) { return where(x < 0, 0, x) + log1p(decay(real(x))); }

Tensor softmax(const Tensor& x, const Axes& axes) {
  const Tensor weights = exp(real(x) - peak(real(x), axes));
  return weights * (1 / sum(weights, axes, true));
}

Tensor log_softmax(const Tensor& x, const Axes& axes) {
  const Tensor shifted = real(x) - peak(real(x), axes);
  return shifted - log(sum(exp(shifted), axes, true));
}

Tensor logsumexp(const Tensor& x) { return logsumexp(reshape(x, {x.size()}), 0); }

Tensor logsumexp(const Tensor& x, const Axes& axes, bool keepdims) {
  const Tensor top = peak(real(x), axes);
  const Tensor shift = where(isfinite(top), top, 0);
  const Tensor total = log(sum(exp(x - shift), axes, true)) + shift;
  return keepdims ? total : squeeze(total, axes);
}

}  // namespace jiffy::nn
