#pragma once

#include <cstdint>

#include "jiffy/data/examples.hpp"
#include "jiffy/ops/random.hpp"

namespace jiffy::data {

struct HalfMoonsOptions {
  /// The standard deviation of the normal noise on each coordinate.
  double noise = 0.1;
};

/// Points on two interleaved half circles of radius 1: `x` is float32 [count, 2], and `y` is int64
/// [count]. The classes alternate: 0 is the upper half around (0, 0), 1 the lower around (1, 0.5).
Examples half_moons(std::int64_t count, Rng& rng, const HalfMoonsOptions& options = {});

}  // namespace jiffy::data
