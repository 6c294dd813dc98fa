#pragma once

#include <cstdint>
#include <string_view>

#include "jiffy/ops/elementwise.hpp"

// None of these overflows, in its value or its derivatives, for any finite input. A half type is
// computed in float32, and rounded once.

namespace jiffy::nn {

/// What a layer applies to its hidden values: one of these functions, or a lambda that captures
/// nothing. A null pointer applies none.
using Activation = Tensor (*)(const Tensor&);

using jiffy::relu;
using jiffy::tanh;

Tensor leaky_relu(const Tensor& input, const Tensor& negative_slope = 0.01);
Tensor elu(const Tensor& input, const Tensor& alpha = 1.0);
/// The exact form, with `erf`.
Tensor gelu(const Tensor& input);
/// The approximation with `tanh`, as in GPT-2.
Tensor gelu_tanh(const Tensor& input);
Tensor relu6(const Tensor& input);
Tensor selu(const Tensor& input);
Tensor mish(const Tensor& input);
Tensor silu(const Tensor& input);
Tensor sigmoid(const Tensor& input);
Tensor log_sigmoid(const Tensor& input);
Tensor softplus(const Tensor& input);

Tensor softmax(const Tensor& input, const Axes& axes = -1);
Tensor log_softmax(const Tensor& input, const Axes& axes = -1);
/// Over every axis, or those given.
Tensor logsumexp(const Tensor& input);
Tensor logsumexp(const Tensor& input, const Axes& axes, bool keepdims = false);

/// One of the elementwise functions above, by its name, with any second parameter at its default.
Activation activation_named(std::string_view name);

}  // namespace jiffy::nn
