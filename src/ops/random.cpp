#include "jiffy/ops/random.hpp"

#include <numbers>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

void check_floating(const char* operation, DType dtype) {
  if (!is_floating(dtype)) fail("{}: the dtype must be floating-point, not {}", operation, dtype);
}

/// Evenly spaced values in [0, 1), from the top bits.
Tensor unit_interval(const Tensor& bits, DType dtype) {
  if (dtype == float32)
    return astype(astype(bitwise_right_shift(bits, 40), int32), float32) * 0x1p-24;
  const Tensor one_to_two = bitwise_right_shift(bits, 12) | to_bits(1.0);
  return detail::map(graph::Fn::bitcast, {one_to_two}, float64) - 1;
}

/// A distribution's parameter, which must not enlarge the result.
Tensor parameter(const char* operation, const Tensor& x, const Shape& shape, DType dtype) {
  if (broadcast_shapes(operation, x.shape(), shape) != shape) {
    fail("{}: a parameter of shape {} is larger than the result, {}", operation, x.shape(), shape);
  }
  return astype(x, dtype);
}

}  // namespace

Rng::Rng(std::uint64_t seed)
    : key(asarray<std::uint64_t>({seed}, {})), counter(asarray<std::uint64_t>({0}, {})) {}

Tensor Rng::bits(const Shape& shape) {
  check_shape("Rng", shape);
  const std::int64_t count = element_count(shape);
  const Tensor positions = astype(detail::iota(count, int64), uint64) + counter;
  const Tensor flat =
      detail::map(graph::Fn::threefry, {detail::broadcast(key, {count}), positions}, uint64);
  counter += count;
  return detail::reshape(flat, shape);
}

Tensor Rng::uniform(const Shape& shape, const Tensor& low, const Tensor& high, DType dtype) {
  check_floating("uniform", dtype);
  const Tensor from = parameter("uniform", low, shape, dtype);
  const Tensor to = parameter("uniform", high, shape, dtype);
  const Tensor value = from + (to - from) * unit_interval(bits(shape), dtype);
  // Rounding can reach the open end.
  return where(value == to, from, value);
}

Tensor Rng::normal(const Shape& shape, const Tensor& mean, const Tensor& deviation, DType dtype) {
  check_floating("normal", dtype);
  const Tensor centre = parameter("normal", mean, shape, dtype);
  const Tensor spread = parameter("normal", deviation, shape, dtype);
  // The Box-Muller transform.
  const Tensor radius = sqrt(-2 * log(1 - unit_interval(bits(shape), dtype)));
  const Tensor angle = 2 * std::numbers::pi * unit_interval(bits(shape), dtype);
  return centre + spread * (radius * cos(angle));
}

Tensor Rng::integers(const Shape& shape, std::int64_t low, std::int64_t high) {
  if (low >= high) fail("integers: there are none from {} up to {}", low, high);
  // The remainder favours some values by at most the range over 2^64.
  return astype(bits(shape) % (to_bits(high) - to_bits(low)), int64) + low;
}

}  // namespace jiffy
