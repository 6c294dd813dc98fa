#pragma once

#include <cstdint>

#include "jiffy/ops/random.hpp"
#include "jiffy/tensor/tree.hpp"

namespace jiffy::data {

/// Inputs and their targets, with one example at each position of the first axis.
struct Examples {
  Tensor x = {};
  Tensor y = {};
  JIFFY_FIELDS(x, y);
};

struct HalfMoonsOptions {
  /// The standard deviation of the normal noise on each coordinate.
  double noise = 0.1;
};

/// Points on two interleaved half circles of radius 1: `x` is float32 [count, 2], and `y` is int64
/// [count]. The classes alternate: 0 is the upper half around (0, 0), 1 the lower around (1, 0.5).
Examples half_moons(std::int64_t count, Rng& rng, const HalfMoonsOptions& options = {});

}  // namespace jiffy::data
