#include "jiffy/nn/activations.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <numbers>
#include <set>
#include <string>
#include <utility>

#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/special/special.hpp"
#include "jiffy/transform/grad.hpp"
#include "nn/precision.hpp"

namespace jiffy::nn {
namespace {

/// exp(-|x|). With `abs`, the derivatives at 0 would be wrong.
Tensor decay(const Tensor& x) { return exp(where(x < 0, x, -x)); }

void check_axes(const char* operation, const Axes& axes, std::int64_t rank) {
  std::set<std::int64_t> seen;
  for (const std::int64_t axis : axes) {
    if (axis < -rank || axis >= rank) {
      throw Error(fmt::format("{}: axis {} is out of range for {} axes", operation, axis, rank));
    }
    if (!seen.insert(axis < 0 ? axis + rank : axis).second) {
      throw Error(fmt::format("{}: axes {} name one axis twice", operation, to_string(axes)));
    }
  }
}

/// What to subtract before `exp`, so that it cannot overflow.
Tensor peak(const char* operation, const Tensor& x, const Axes& axes) {
  check_axes(operation, axes, x.ndim());
  return stop_gradient(x.size() == 0 ? sum(x, axes, true) : max(x, axes, true));
}

}  // namespace

Tensor leaky_relu(const Tensor& input, const Tensor& negative_slope) {
  const Tensor x = is_floating(input.dtype()) ? precise(input) : input;
  return rounded_to(input.dtype(), where(x > 0, x, negative_slope * x));
}

Tensor elu(const Tensor& input, const Tensor& alpha) {
  const Tensor x = precise(input);
  const Tensor rises = x > 0;
  return rounded_to(input.dtype(), where(rises, x, alpha * expm1(where(rises, 0, x))));
}

Tensor gelu(const Tensor& input) {
  const Tensor x = precise(input);
  return rounded_to(input.dtype(), 0.5 * x * (1 + erf(x * (1 / std::numbers::sqrt2))));
}

Tensor gelu_tanh(const Tensor& input) {
  const Tensor x = precise(input);
  // The gate has long been 0 or 1 out there, and the cube could overflow.
  const Tensor near = clip(x, -30, 30);
  const double slope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return rounded_to(input.dtype(), x * sigmoid(slope * near * (1 + 0.044715 * square(near))));
}

Tensor relu6(const Tensor& input) { return where(input >= 6, 6, relu(input)); }

Tensor selu(const Tensor& input) {
  return rounded_to(input.dtype(), 1.0507009873554805 * elu(precise(input), 1.6732632423543772));
}

Tensor mish(const Tensor& input) {
  const Tensor x = precise(input);
  return rounded_to(input.dtype(), x * tanh(softplus(x)));
}

Tensor silu(const Tensor& input) {
  const Tensor x = precise(input);
  return rounded_to(input.dtype(), x * sigmoid(x));
}

Tensor sigmoid(const Tensor& input) {
  return rounded_to(input.dtype(), special::expit(precise(input)));
}

Tensor log_sigmoid(const Tensor& input) {
  return rounded_to(input.dtype(), -softplus(-precise(input)));
}

Tensor softplus(const Tensor& input) {
  const Tensor x = precise(input);
  return rounded_to(input.dtype(), where(x < 0, 0, x) + log1p(decay(x)));
}

Tensor softmax(const Tensor& input, const Axes& axes) {
  const Tensor x = precise(input);
  const Tensor weights = exp(x - peak("softmax", x, axes));
  return rounded_to(input.dtype(), weights * (1 / sum(weights, axes, true)));
}

Tensor log_softmax(const Tensor& input, const Axes& axes) {
  const Tensor x = precise(input);
  const Tensor shifted = x - peak("log_softmax", x, axes);
  return rounded_to(input.dtype(), shifted - log(sum(exp(shifted), axes, true)));
}

Tensor logsumexp(const Tensor& input) { return logsumexp(reshape(input, {input.size()}), 0); }

Tensor logsumexp(const Tensor& input, const Axes& axes, bool keepdims) {
  const Tensor x = precise(input);
  const Tensor top = peak("logsumexp", x, axes);
  const Tensor shift = where(isfinite(top), top, 0);
  const Tensor weight = sum(exp(x - shift), axes, true);
  // The log's slope at 0 would turn even a cotangent of 0 into NaN.
  const Tensor is_void = weight == 0;
  const Tensor total = where(is_void, -HUGE_VAL, log(where(is_void, 1, weight)) + shift);
  return rounded_to(input.dtype(), keepdims ? total : squeeze(total, axes));
}

Activation activation_named(std::string_view name) {
  const std::initializer_list<std::pair<std::string_view, Activation>> all = {
      {"elu", [](const Tensor& x) { return elu(x); }},
      {"gelu", gelu},
      {"gelu_tanh", gelu_tanh},
      {"leaky_relu", [](const Tensor& x) { return leaky_relu(x); }},
      {"log_sigmoid", log_sigmoid},
      {"mish", mish},
      {"relu", relu},
      {"relu6", relu6},
      {"selu", selu},
      {"sigmoid", sigmoid},
      {"silu", silu},
      {"softplus", softplus},
      {"tanh", tanh}};
  std::string names;
  for (const auto& [known, function] : all) {
    if (known == name) return function;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", known);
  }
  throw Error(fmt::format(R"(there is no activation "{}"; the names are {})", name, names));
}

}  // namespace jiffy::nn
