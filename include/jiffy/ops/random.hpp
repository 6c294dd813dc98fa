#pragma once

#include <cstdint>

#include "jiffy/tensor/tensor.hpp"
#include "jiffy/tensor/tree.hpp"

namespace jiffy {

/// A counter-based source of random numbers (Threefry-2x32-20): a seed gives the same bits on every
/// back end. It is a tree, so a jitted function takes it by non-const reference.
class Rng {
 public:
  explicit Rng(std::uint64_t seed);

  /// uint64 values whose bits are all random.
  Tensor bits(const Shape& shape);
  /// Uniform on [low, high).
  Tensor uniform(const Shape& shape, const Tensor& low = 0.0, const Tensor& high = 1.0,
                 DType dtype = float32);
  Tensor normal(const Shape& shape, const Tensor& mean = 0.0, const Tensor& deviation = 1.0,
                DType dtype = float32);
  /// int64 values, uniform on [low, high).
  Tensor integers(const Shape& shape, std::int64_t low, std::int64_t high);

 private:
  // These names are stored in files, so they go without the usual underscore.
  Tensor key;      // NOLINT(readability-identifier-naming)
  Tensor counter;  // NOLINT(readability-identifier-naming)

 public:
  JIFFY_FIELDS(key, counter);
};

}  // namespace jiffy
