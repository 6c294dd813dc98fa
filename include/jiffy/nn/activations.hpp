#pragma once

#include <cstdint>

#include "jiffy/ops/elementwise.hpp"

// None of these overflows, in its value or its derivatives, for any finite input.

namespace jiffy::nn {

using jiffy::relu;
using jiffy::tanh;

Tensor leaky_relu(const Tensor& x, const Tensor& negative_slope = 0.01);
Tensor elu(const Tensor& x, const Tensor& alpha = 1.0);
/// The exact form, with `erf`.
Tensor gelu(const Tensor& x);
Tensor silu(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor log_sigmoid(const Tensor& x);
Tensor softplus(const Tensor& x);

Tensor softmax(const Tensor& x, const Axes& axes = -1);
Tensor log_softmax(const Tensor& x, const Axes& axes = -1);
/// Over every axis, or those given.
Tensor logsumexp(const Tensor& x);
Tensor logsumexp(const Tensor& x, const Axes& axes, bool keepdims = false);

}  // namespace jiffy::nn
