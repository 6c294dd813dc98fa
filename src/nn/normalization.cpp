#include "jiffy/nn/normalization.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/grad.hpp"
#include "nn/building.hpp"
#include "nn/precision.hpp"

namespace jiffy::nn {
namespace {

void check_norm(const char* layer, const Shape& shape, double epsilon, DType dtype) {
  if (shape.empty()) throw Error(fmt::format("{}: needs an axis to normalise, not []", layer));
  for (const std::int64_t extent : shape) check_size(layer, "an extent", extent);
  check_between(layer, "epsilon", epsilon, HUGE_VAL);
  check_floating(layer, dtype);
}

/// The last axes of `x`, which must have these extents.
Axes trailing_axes(const char* layer, const Tensor& x, const Shape& extents) {
  if (extents.empty())
    throw Error(fmt::format("{}: it has no shape; construct it with one", layer));
  const std::span<const std::int64_t> shape = x.shape();
  if (shape.size() < extents.size() || !std::ranges::equal(shape.last(extents.size()), extents)) {
    throw Error(fmt::format("{}: the input's shape must end in {}, but it is {}", layer,
                            to_string(extents), to_string(x.shape())));
  }
  Axes axes;
  for (std::int64_t axis = -std::ssize(extents); axis < 0; ++axis) axes.push_back(axis);
  return axes;
}

/// The dtype of a normalised input.
DType normalized_dtype(const Tensor& x, const std::optional<Tensor>& weight) {
  return result_type(x, weight.value_or(1.0));
}

Tensor scaled_and_shifted(Tensor x, const std::optional<Tensor>& weight,
                          const std::optional<Tensor>& bias, const Shape& shape) {
  if (weight) x *= reshape(*weight, shape);
  if (bias) x += reshape(*bias, shape);
  return x;
}

const char* batch_norm_name(int dimensions) {
  return dimensions == 1 ? "BatchNorm1d" : "BatchNorm2d";
}

/// The shape that puts a vector along the channels of `x`.
Shape along_channels(int dimensions, const Tensor& x, std::int64_t channels) {
  const bool has_rank = x.ndim() == dimensions + 2 || (dimensions == 1 && x.ndim() == 2);
  if (!has_rank || x.shape(1) != channels) {
    const char* rest = dimensions == 1 ? "perhaps a length" : "a height and a width";
    throw Error(fmt::format("{}: the input needs a batch axis, {} channels and {}, not shape {}",
                            batch_norm_name(dimensions), channels, rest, to_string(x.shape())));
  }
  Shape shape{channels};
  shape.resize(x.shape().size() - 1, 1);
  return shape;
}

void blend_into(Tensor& running, const Tensor& batch, double momentum) {
  const Tensor latest = stop_gradient(flatten(batch));
  running = astype((1 - momentum) * precise(running) + momentum * latest, running.dtype());
}

}  // namespace

LayerNorm::LayerNorm(const Shape& shape, const LayerNormOptions& options)
    : normalized_shape(shape), epsilon(options.epsilon) {
  check_norm("LayerNorm", shape, epsilon, options.dtype);
  if (options.elementwise_affine) weight = ones(shape, options.dtype);
  if (options.elementwise_affine && options.bias) bias = zeros(shape, options.dtype);
}

Tensor LayerNorm::operator()(const Tensor& x) const {
  const Axes axes = trailing_axes("LayerNorm", x, normalized_shape);
  const DType dtype = normalized_dtype(x, weight);
  const Tensor wide = precise_for(dtype, x);
  const Tensor centred = wide - mean(wide, axes, true);
  const Tensor scale = 1 / sqrt(mean(square(centred), axes, true) + epsilon);
  return astype(scaled_and_shifted(centred * scale, weight, bias, normalized_shape), dtype);
}

RMSNorm::RMSNorm(const Shape& shape, const RMSNormOptions& options)
    : normalized_shape(shape), epsilon(options.epsilon) {
  check_norm("RMSNorm", shape, epsilon.value_or(0), options.dtype);
  if (options.elementwise_affine) weight = ones(shape, options.dtype);
}

Tensor RMSNorm::operator()(const Tensor& x) const {
  const Axes axes = trailing_axes("RMSNorm", x, normalized_shape);
  const DType dtype = normalized_dtype(x, weight);
  const Tensor wide = precise_for(dtype, x);
  const double least = epsilon.value_or(finfo(wide.dtype()).eps);
  const Tensor scale = 1 / sqrt(mean(square(wide), axes, true) + least);
  return astype(scaled_and_shifted(wide * scale, weight, {}, normalized_shape), dtype);
}

template <int Dimensions>
BatchNorm<Dimensions>::BatchNorm(std::int64_t channels, const BatchNormOptions& options)
    : epsilon(options.epsilon), momentum(options.momentum) {
  check_norm(batch_norm_name(Dimensions), {channels}, epsilon, options.dtype);
  check_between(batch_norm_name(Dimensions), "the momentum", momentum, 1);
  *running_mean = zeros({channels}, options.dtype);
  *running_var = ones({channels}, options.dtype);
  *num_batches_tracked = zeros({}, int64);
  if (!options.affine) return;
  weight = *running_var;
  bias = *running_mean;
}

template <int Dimensions>
Tensor BatchNorm<Dimensions>::operator()(const Tensor& x) {
  if (!training) return std::as_const(*this)(x);
  const Shape shape = along_channels(Dimensions, x, running_mean->size());
  if (x.size() <= shape[0]) {
    throw Error(
        fmt::format("{}: training needs at least 2 values for each channel, not shape {}; "
                    "use a larger batch, or evaluate after nn::set_training(model, false)",
                    batch_norm_name(Dimensions), to_string(x.shape())));
  }
  Axes axes{0};
  for (std::int64_t axis = 2; axis < x.ndim(); ++axis) axes.push_back(axis);
  const DType dtype = normalized_dtype(x, weight);
  const Tensor wide = precise_for(dtype, x);
  const Tensor centre = mean(wide, axes, true);
  const Tensor centred = wide - centre;
  const Tensor variance = mean(square(centred), axes, true);
  const Tensor y =
      scaled_and_shifted(centred * (1 / sqrt(variance + epsilon)), weight, bias, shape);

  const double count = static_cast<double>(x.size()) / static_cast<double>(shape[0]);
  blend_into(*running_mean, centre, momentum);
  blend_into(*running_var, variance * (count / (count - 1)), momentum);
  *num_batches_tracked += 1;
  return astype(y, dtype);
}

template <int Dimensions>
Tensor BatchNorm<Dimensions>::operator()(const Tensor& x) const {
  if (training) {
    throw Error(
        fmt::format("{}: in training it updates its running statistics; take the model by "
                    "non-const reference, or evaluate after nn::set_training(model, false)",
                    batch_norm_name(Dimensions)));
  }
  const Shape shape = along_channels(Dimensions, x, running_mean->size());
  const DType dtype = normalized_dtype(x, weight);
  const Tensor centred = precise_for(dtype, x) - precise_for(dtype, reshape(*running_mean, shape));
  const Tensor scale = 1 / sqrt(precise_for(dtype, reshape(*running_var, shape)) + epsilon);
  return astype(scaled_and_shifted(centred * scale, weight, bias, shape), dtype);
}

LayerNorm LazyLayerNorm::build(const Tensor& example, Rng& /*rng*/) const {
  return {example_extent("LazyLayerNorm", example, -1), options};
}

RMSNorm LazyRMSNorm::build(const Tensor& example, Rng& /*rng*/) const {
  return {example_extent("LazyRMSNorm", example, -1), options};
}

template <int Dimensions>
BatchNorm<Dimensions> LazyBatchNorm<Dimensions>::build(const Tensor& example, Rng& /*rng*/) const {
  return {example_extent("LazyBatchNorm", example, 1), options};
}

template struct BatchNorm<1>;
template struct BatchNorm<2>;
template struct LazyBatchNorm<1>;
template struct LazyBatchNorm<2>;

}  // namespace jiffy::nn
