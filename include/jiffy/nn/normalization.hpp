#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/nn/training.hpp"
#include "jiffy/ops/random.hpp"
#include "jiffy/tensor/tree.hpp"

// Each `weight` starts at one and each `bias` at zero. Half types are computed in float32.

namespace jiffy::nn {

struct LayerNormOptions {
  /// Added to the variance.
  double epsilon = 1e-5;
  /// Whether there are a weight and a bias at all.
  bool elementwise_affine = true;
  bool bias = true;
  DType dtype = float32;
};

/// Gives its input's last axes a mean of 0 and a variance of 1, and then scales and shifts them.
struct LayerNorm {
  std::optional<Tensor> weight;
  std::optional<Tensor> bias;
  /// The extents of those axes.
  Shape normalized_shape;
  double epsilon = 1e-5;
  JIFFY_FIELDS(weight, bias, normalized_shape, epsilon);

  LayerNorm() = default;
  LayerNorm(const Shape& shape, const LayerNormOptions& options = {});

  Tensor operator()(const Tensor& x) const;
};

struct RMSNormOptions {
  /// Added to the mean square. With none, it is `finfo(dtype).eps` for the dtype computed in.
  std::optional<double> epsilon = {};
  /// Whether there is a weight.
  bool elementwise_affine = true;
  DType dtype = float32;
};

/// Divides its input's last axes by their root mean square, and then scales them.
struct RMSNorm {
  std::optional<Tensor> weight;
  Shape normalized_shape;
  std::optional<double> epsilon;
  JIFFY_FIELDS(weight, normalized_shape, epsilon);

  RMSNorm() = default;
  RMSNorm(const Shape& shape, const RMSNormOptions& options = {});

  Tensor operator()(const Tensor& x) const;
};

struct GroupNormOptions {
  /// Added to the variance.
  double epsilon = 1e-5;
  /// Whether there are a weight and a bias.
  bool affine = true;
  DType dtype = float32;
};

/// Gives each group of channels of each sample of [batch, channels, extents...] a mean of 0 and a
/// variance of 1, and then scales and shifts each channel.
struct GroupNorm {
  std::optional<Tensor> weight;
  std::optional<Tensor> bias;
  std::int64_t num_groups = 1;
  std::int64_t num_channels = 1;
  double epsilon = 1e-5;
  JIFFY_FIELDS(weight, bias, num_groups, num_channels, epsilon);

  GroupNorm() = default;
  GroupNorm(std::int64_t groups, std::int64_t channels, const GroupNormOptions& options = {});

  Tensor operator()(const Tensor& x) const;
};

/// The share that each batch has in running statistics. With `std::nullopt`, all have equal shares.
struct Momentum {
  Momentum(double fixed) : share(fixed) {}
  Momentum(std::nullopt_t /*none*/) {}

  std::optional<double> share;

  template <class Self, class V>
  static void jiffy_walk(Self& self, V& visitor, bool /*frozen*/) {
    self.share ? detail::walk(*self.share, visitor) : detail::walk_text("none", visitor);
  }
};

struct BatchNormOptions {
  /// Added to the variance.
  double epsilon = 1e-5;
  Momentum momentum = 0.1;
  /// Whether there are a weight and a bias.
  bool affine = true;
  DType dtype = float32;
};

/// Normalises each channel: by the batch's statistics in training, and by the running ones
/// otherwise. The input is [batch, channels] or [batch, channels, length] for `BatchNorm1d`, and
/// has two extents after the channels for `BatchNorm2d`, and three for `BatchNorm3d`.
template <int Dimensions>
struct BatchNorm {
  std::optional<Tensor> weight;
  std::optional<Tensor> bias;
  Frozen<Tensor> running_mean;
  Frozen<Tensor> running_var;
  Frozen<Tensor> num_batches_tracked;
  double epsilon = 1e-5;
  Momentum momentum = 0.1;
  Training training;
  JIFFY_FIELDS(weight, bias, running_mean, running_var, num_batches_tracked, epsilon, momentum,
               training);

  BatchNorm() = default;
  BatchNorm(std::int64_t channels, const BatchNormOptions& options = {});

  /// In training it updates the running statistics.
  Tensor operator()(const Tensor& x);
  /// An error in training, since it could not update them.
  Tensor operator()(const Tensor& x) const;
};
using BatchNorm1d = BatchNorm<1>;
using BatchNorm2d = BatchNorm<2>;
using BatchNorm3d = BatchNorm<3>;

/// For `Sequential`. These two normalise the last axis.
struct LazyLayerNorm {
  LayerNormOptions options = {};

  LayerNorm build(const Tensor& example, Rng& rng) const;
};

struct LazyRMSNorm {
  RMSNormOptions options = {};

  RMSNorm build(const Tensor& example, Rng& rng) const;
};

/// For `Sequential`, which finds the number of channels.
struct LazyGroupNorm {
  std::int64_t groups = 1;
  GroupNormOptions options = {};

  GroupNorm build(const Tensor& example, Rng& rng) const;
};

template <int Dimensions>
struct LazyBatchNorm {
  BatchNormOptions options = {};

  BatchNorm<Dimensions> build(const Tensor& example, Rng& rng) const;
};
using LazyBatchNorm1d = LazyBatchNorm<1>;
using LazyBatchNorm2d = LazyBatchNorm<2>;
using LazyBatchNorm3d = LazyBatchNorm<3>;

}  // namespace jiffy::nn
