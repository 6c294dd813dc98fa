#include "onnx/operators/activations.hpp"

#include <algorithm>

#include "jiffy/nn/activations.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/grad.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

template <Tensor (*Function)(const Tensor&)>
Tensor without_settings(const Tensor& x, double /*alpha*/, double /*beta*/) {
  return Function(x);
}

Tensor hard_gate(const Tensor& x, double alpha, double beta) {
  return clip(alpha * x + beta, 0, 1);
}

constexpr auto kActivationFunctions = std::to_array<Activation>({
    {"Affine", [](const Tensor& x, double alpha, double beta) { return alpha * x + beta; }, 1, 0},
    {"Elu", [](const Tensor& x, double alpha, double) { return nn::elu(x, alpha); }, 1},
    {"HardSigmoid", hard_gate, 0.2, 0.5},
    {"LeakyRelu", [](const Tensor& x, double alpha, double) { return nn::leaky_relu(x, alpha); },
     0.01},
    {"Relu", without_settings<relu>},
    {"ScaledTanh",
     [](const Tensor& x, double alpha, double beta) { return alpha * tanh(beta * x); }, 1, 1},
    {"Sigmoid", without_settings<nn::sigmoid>},
    {"Softplus", without_settings<nn::softplus>},
    {"Softsign", [](const Tensor& x, double, double) { return x / (1 + abs(x)); }},
    {"Tanh", without_settings<tanh>},
    {"ThresholdedRelu",
     [](const Tensor& x, double alpha, double) { return where(x > alpha, x, 0); }, 1},
});

Tensor activated(const Call& call) {
  const Activation& function = find_activation(call.operator_name());
  return function.apply(call[0], call.real("alpha", function.alpha.value_or(0)),
                        call.real("beta", function.beta.value_or(0)));
}

Tensor continuous_elu(const Call& call) {
  const double alpha = call.real("alpha", 1);
  const Tensor rises = call[0] > 0;
  return where(rises, call[0], alpha * expm1(where(rises, 0, call[0]) / alpha));
}

Tensor scaled_elu(const Call& call) {
  return call.real("gamma", 1.0507009873554805) *
         nn::elu(call[0], call.real("alpha", 1.6732632423543772));
}

Tensor gaussian_unit(const Call& call) {
  return call.choice("approximate", {"none", "tanh"}) == "none" ? nn::gelu(call[0])
                                                                : nn::gelu_tanh(call[0]);
}

Tensor swish_unit(const Call& call) {
  return call[0] * nn::sigmoid(call.real("alpha", 1) * call[0]);
}

Tensor shrunk(const Call& call) {
  const Tensor x = call[0];
  const double edge = call.real("lambd", 0.5);
  const double bias = call.real("bias", 0);
  return astype(where(x < -edge, x + bias, where(x > edge, x - bias, 0)), x.dtype());
}

/// Before opset 13, the axes from `axis` on are taken as one, and the default is 1.
Integers softmax_axes(const Call& call) {
  const std::int64_t rank = call[0].ndim();
  return call.opset() < 13 ? axes_between(call.axis(rank, 1), rank) : Integers{call.axis(rank, -1)};
}

/// For numbers whose largest is 0. Each of those gives its 1 to a count, which is exact.
Tensor log_sum_exp_below_zero(const Tensor& x, const Axes& axes) {
  const Tensor is_top = astype(x == 0, x.dtype());
  return log1p(sum(exp(x) - is_top, axes, true) + (sum(is_top, axes, true) - 1));
}

/// A half type rounds each step, as the standard's definition does, but its total cannot overflow.
Tensor soft_maximum(const Call& call) {
  const Tensor x = call[0];
  const Axes axes = softmax_axes(call);
  if (size_of(x.dtype()) > 2 || x.size() == 0) return nn::softmax(x, axes);
  const Tensor weights = widened(exp(x - stop_gradient(max(x, axes, true))));
  const Tensor total = sum(weights, axes, true);
  const Tensor rounded = widened(astype(total, x.dtype()));
  return astype(weights / where(isfinite(rounded), rounded, total), x.dtype());
}

Tensor hard_maximum(const Call& call) {
  const Integers axes = softmax_axes(call);
  const std::int64_t axis = axes.front();
  if (call[0].size() == 0) return call[0];
  const Tensor x = flatten(call[0], axis, axes.back());
  const Tensor is_first =
      laid_along(arange(x.shape(axis)), axis, x.ndim()) == argmax(x, axis, true);
  return reshape(astype(is_first, x.dtype()), call[0].shape());
}

constexpr auto kActivations = std::to_array<Operator>({
    {"Celu", "X", &continuous_elu, "alpha", Trait::widens},
    {"Elu", "X", &activated, "alpha"},
    {"GeGLU", "XX", +[](const Call& call) { return gaussian_unit(call) * call[1]; }, "approximate",
     Trait::widens},
    {"Gelu", "X", &gaussian_unit, "approximate"},
    {"HardSigmoid", "X", &activated, "alpha beta", Trait::widens},
    {"HardSwish", "X", +[](const Tensor& x) { return x * hard_gate(x, 1.0 / 6, 0.5); }, "",
     Trait::widens},
    {"Hardmax", "X", &hard_maximum, "axis"},
    {"LeakyRelu", "X", &activated, "alpha"},
    {"LogSoftmax", "X",
     +[](const Call& call) { return fine_log_softmax(call[0], softmax_axes(call)); }, "axis",
     Trait::widens},
    {"Mish", "X", &nn::mish},
    {"PRelu", "XW",
     +[](const Tensor& x, const Tensor& slope) { return where(x > 0, x, slope * x); }, "",
     Trait::none, 7},
    {"Relu", "X", &relu},
    {"Selu", "X", &scaled_elu, "alpha gamma", Trait::widens, 6},
    {"Shrink", "X", &shrunk, "lambd bias"},
    {"Sigmoid", "X", &nn::sigmoid},
    {"Softmax", "X", &soft_maximum, "axis"},
    {"Softplus", "X", &nn::softplus},
    {"Softsign", "X", &activated, "", Trait::widens},
    {"SwiGLU", "XX", +[](const Call& call) { return swish_unit(call) * call[1]; }, "alpha",
     Trait::widens},
    {"Swish", "X", &swish_unit, "alpha", Trait::widens},
    {"Tanh", "X", &tanh},
    {"ThresholdedRelu", "X", &activated, "alpha"},
});

}  // namespace

Tensor fine_log_sum_exp(const Tensor& x, const Axes& axes) {
  if (x.size() == 0) return nn::logsumexp(x, axes, true);
  const Tensor top = stop_gradient(max(x, axes, true));
  const Tensor is_finite = isfinite(top);
  return top + where(is_finite, log_sum_exp_below_zero(where(is_finite, x - top, 0), axes), 0);
}

Tensor fine_log_softmax(const Tensor& x, const Axes& axes) {
  if (x.size() == 0) return x;
  const Tensor shifted = x - stop_gradient(max(x, axes, true));
  return shifted - log_sum_exp_below_zero(shifted, axes);
}

const Activation& find_activation(std::string_view name) {
  const auto is_same_letter = [](char a, char b) { return (a | ' ') == (b | ' '); };
  for (const Activation& function : kActivationFunctions) {
    if (std::ranges::equal(function.name, name, is_same_letter)) return function;
  }
  reject("{} is not an activation", io::quote(name));
}

Operators activation_operators() { return kActivations; }

}  // namespace jiffy::onnx
