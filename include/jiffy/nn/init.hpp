#pragma once

#include <cstdint>
#include <numbers>

#include "jiffy/ops/random.hpp"

// First values for a weight of shape [outputs, inputs, kernel extents...]. Its fan in is `inputs`
// times the kernel's size, and its fan out is `outputs` times that.

namespace jiffy::nn::init {

struct GainOptions {
  /// Multiplies the values.
  double gain = 1;
  DType dtype = float32;
};

/// Glorot's: a variance of 2 / (fan in + fan out).
Tensor xavier_uniform(const Shape& shape, Rng& rng, const GainOptions& options = {});
Tensor xavier_normal(const Shape& shape, Rng& rng, const GainOptions& options = {});

/// As a matrix of `outputs` rows, it has orthonormal rows or columns, whichever are fewer.
Tensor orthogonal(const Shape& shape, Rng& rng, const GainOptions& options = {});

enum class Fan : std::uint8_t { in, out };

struct KaimingOptions {
  /// Multiplies the values. The default suits ReLU, and 1 gives LeCun's initialisation.
  double gain = std::numbers::sqrt2;
  Fan fan = Fan::in;
  DType dtype = float32;
};

/// He's: a variance of 1 / fan.
Tensor kaiming_uniform(const Shape& shape, Rng& rng, const KaimingOptions& options = {});
Tensor kaiming_normal(const Shape& shape, Rng& rng, const KaimingOptions& options = {});

}  // namespace jiffy::nn::init
