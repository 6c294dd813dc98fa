#include "ops/random/draws.hpp"

#include "base/fail.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "tensor/complex.hpp"
#include "tensor/record.hpp"

namespace jiffy::detail {

void check_floating(const char* operation, DType dtype) {
  if (!is_floating(dtype))
    fail(Error::Kind::type, "{}: the dtype must be floating-point, not {}", operation, dtype);
}

Tensor unit_interval(const Tensor& bits, DType dtype) {
  if (dtype == float32)
    return astype(astype(bitwise_right_shift(bits, 40), int32), float32) * 0x1p-24;
  const Tensor one_to_two = bitwise_right_shift(bits, 12) | to_bits(1.0);
  return map(graph::Fn::bitcast, {one_to_two}, float64) - 1;
}

Tensor open_unit_interval(const Tensor& bits) { return unit_interval(bits, float64) + 0x1p-53; }

Tensor parameter(const char* operation, const Tensor& x, const Shape& shape, DType dtype) {
  check_shape(operation, shape);
  refuse_complex(operation, x.dtype());
  if (broadcast_shapes(operation, x.shape(), shape) != shape) {
    fail("{}: a parameter of shape {} is larger than the result, {}", operation, x.shape(), shape);
  }
  return astype(x, dtype);
}

}  // namespace jiffy::detail
