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

Tensor standardized(const Tensor& x, const Axes& axes, double epsilon) {
  const Tensor centred = x - mean(x, axes, true);
  return centred * (1 / sqrt(mean(square(centred), axes, true) + epsilon));
}

void check_groups(std::int64_t groups, std::int64_t channels) {
  if (groups >= 1 && channels % groups == 0) return;
  throw Error(fmt::format("GroupNorm: {} groups do not divide {} channels", groups, channels));
}

const char* batch_norm_name(int dimensions) {
  return dimensions == 1 ? "BatchNorm1d" : dimensions == 2 ? "BatchNorm2d" : "BatchNorm3d";
}

/// The shape that puts a vector along the channels of `x`.
Shape along_channels(int dimensions, const Tensor& x, std::int64_t channels) {
  const bool has_rank = x.ndim() == dimensions + 2 || (dimensions == 1 && x.ndim() == 2);
  if (!has_rank || x.shape(1) != channels) {
    const char* rest = dimensions == 1   ? "perhaps a length"
                       : dimensions == 2 ? "a height and a width"
                                         : "a depth, a height and a width";
    throw Error(fmt::format("{}: the input needs a batch axis, {} channels and {}, not shape {}",
                            batch_norm_name(dimensions), channels, rest, to_string(x.shape())));
  }
  Shape shape{channels};
  shape.resize(x.shape().size() - 1, 1);
  return shape;
}

/// `count` includes this batch.
void blend_into(Tensor& running, const Tensor& batch, Momentum momentum, const Tensor& count) {
  const Tensor latest = stop_gradient(flatten(batch));
  const auto blended = [&](const auto& share) {
    return (1 - share) * precise(running) + share * latest;
  };
  running =
      astype(momentum.share ? blended(*momentum.share) : blended(1 / astype(count, latest.dtype())),
             running.dtype());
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
  const Tensor y = standardized(precise_for(dtype, x), axes, epsilon);
  return astype(scaled_and_shifted(y, weight, bias, normalized_shape), dtype);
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

GroupNorm::GroupNorm(std::int64_t groups, std::int64_t channels, const GroupNormOptions& options)
    : num_groups(groups), num_channels(channels), epsilon(options.epsilon) {
  check_norm("GroupNorm", {channels}, epsilon, options.dtype);
  check_groups(groups, channels);
  if (!options.affine) return;
  weight = ones({channels}, options.dtype);
  bias = zeros({channels}, options.dtype);
}

Tensor GroupNorm::operator()(const Tensor& x) const {
  check_groups(num_groups, num_channels);
  if (x.ndim() < 2 || x.shape(1) != num_channels) {
    throw Error(fmt::format("GroupNorm: the input must be [batch, {}, extents...], not {}",
                            num_channels, to_string(x.shape())));
  }
  Shape grouped{x.shape(0), num_groups, num_channels / num_groups};
  Shape along_groups{num_groups, grouped.back()};
  Axes axes{2};
  for (std::int64_t axis = 2; axis < x.ndim(); ++axis) {
    grouped.push_back(x.shape(axis));
    along_groups.push_back(1);
    axes.push_back(axis + 1);
  }
  const DType dtype = normalized_dtype(x, weight);
  const Tensor y = standardized(precise_for(dtype, reshape(x, grouped)), axes, epsilon);
  return reshape(astype(scaled_and_shifted(y, weight, bias, along_groups), dtype), x.shape());
}

template <int Dimensions>
BatchNorm<Dimensions>::BatchNorm(std::int64_t channels, const BatchNormOptions& options)
    : epsilon(options.epsilon), momentum(options.momentum) {
  check_norm(batch_norm_name(Dimensions), {channels}, epsilon, options.dtype);
  check_between(batch_norm_name(Dimensions), "the momentum", momentum.share.value_or(0), 1);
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
  *num_batches_tracked += 1;
  blend_into(*running_mean, centre, momentum, *num_batches_tracked);
  blend_into(*running_var, variance * (count / (count - 1)), momentum, *num_batches_tracked);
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

GroupNorm LazyGroupNorm::build(const Tensor& example, Rng& /*rng*/) const {
  return {groups, example_extent("LazyGroupNorm", example, 1), options};
}

template <int Dimensions>
BatchNorm<Dimensions> LazyBatchNorm<Dimensions>::build(const Tensor& example, Rng& /*rng*/) const {
  return {example_extent("LazyBatchNorm", example, 1), options};
}

template struct BatchNorm<1>;
template struct BatchNorm<2>;
template struct BatchNorm<3>;
template struct LazyBatchNorm<1>;
template struct LazyBatchNorm<2>;
template struct LazyBatchNorm<3>;

}  // namespace jiffy::nn
