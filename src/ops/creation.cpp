#include "jiffy/ops/creation.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/fail.hpp"
#include "graph/scalar.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

void check_count(const char* operation, std::size_t count, const Shape& shape) {
  check_shape(operation, shape);
  if (count != static_cast<std::size_t>(element_count(shape))) {
    fail("{}: shape {} needs {} values, not {}", operation, shape, element_count(shape), count);
  }
}

Tensor filled(const char* operation, const Shape& shape, std::int64_t number, DType dtype) {
  check_shape(operation, shape);
  return detail::make_literal(graph::convert_bits(to_bits(number), int64, dtype), shape, dtype);
}

/// 0, 1, 2 and so on, in the narrower integers where they suffice, as those convert faster.
Tensor positions(const char* operation, std::int64_t count, DType dtype) {
  check_shape(operation, {count});
  return astype(detail::iota(count, dtype != int64 && count <= INT32_MAX ? int32 : int64), dtype);
}

Tensor integer_range(std::int64_t start, std::int64_t stop, std::int64_t step, DType dtype) {
  const bool empty = step > 0 ? stop <= start : stop >= start;
  // Unsigned, because the distance may not fit in int64.
  const Bits distance = step > 0 ? to_bits(stop) - to_bits(start) : to_bits(start) - to_bits(stop);
  const Bits count = empty ? 0 : (distance - 1) / (step > 0 ? to_bits(step) : -to_bits(step)) + 1;
  const auto extent = static_cast<std::int64_t>(std::min<Bits>(count, INT64_MAX));
  if (!empty) {
    detail::check_fits("arange", start, dtype);
    detail::check_fits(
        "arange", from_bits<std::int64_t>(to_bits(start) + (count - 1) * to_bits(step)), dtype);
  }
  if (start == 0 && step == 1) return positions("arange", extent, dtype);
  return astype(positions("arange", extent, int64) * step + start, dtype);
}

}  // namespace

Tensor detail::copy_elements(const void* data, std::size_t count, DType dtype, const Shape& shape) {
  check_count("asarray", count, shape);
  Value value = Value::allocate(shape, dtype);
  if (count > 0) std::memcpy(value.data, data, count * size_of(dtype));
  return make_ready(std::move(value), shape, dtype);
}

Tensor detail::borrow_elements(const void* data, std::size_t count, DType dtype,
                               const Shape& shape) {
  check_count("borrow", count, shape);
  if (count == 0) return zeros(shape, dtype);
  // A value without an owner is never written.
  auto* first = const_cast<std::byte*>(static_cast<const std::byte*>(data));
  return make_ready({.data = first, .strides = row_major(shape)}, shape, dtype);
}

Tensor from_bytes(std::span<const std::byte> bytes, const Shape& shape, DType dtype) {
  check_shape("from_bytes", shape);
  const auto count = static_cast<std::size_t>(element_count(shape));
  if (bytes.size() != count * size_of(dtype)) {
    fail("from_bytes: {}{} needs {} bytes, not {}", dtype, shape, count * size_of(dtype),
         bytes.size());
  }
  Tensor tensor = detail::copy_elements(bytes.data(), count, dtype, shape);
  if (dtype == bool_) {
    for (std::byte& flag : std::span(detail::node_of(tensor).value.data, count)) {
      flag = std::min(flag, std::byte{1});
    }
  }
  return tensor;
}

Tensor full(const Shape& shape, const Tensor& value, std::optional<DType> dtype) {
  check_shape("full", shape);
  if (broadcast_shapes("full", value.shape(), shape) != shape) {
    fail("full: a value of shape {} is larger than the result, {}", value.shape(), shape);
  }
  return detail::broadcast(
      detail::cast("full", value, dtype.value_or(detail::settle(detail::type_of(value)))), shape);
}

Tensor zeros(const Shape& shape, DType dtype) { return filled("zeros", shape, 0, dtype); }
Tensor ones(const Shape& shape, DType dtype) { return filled("ones", shape, 1, dtype); }

Tensor full_like(const Tensor& x, const Tensor& value) {
  return full(x.shape(), value, detail::settle(detail::type_of(x)));
}
Tensor zeros_like(const Tensor& x) { return full_like(x, 0); }
Tensor ones_like(const Tensor& x) { return full_like(x, 1); }

Tensor arange(const Tensor& stop, std::optional<DType> dtype) { return arange(0, stop, 1, dtype); }

Tensor arange(const Tensor& start, const Tensor& stop, const Tensor& step,
              std::optional<DType> dtype) {
  const auto first = start.item<double>();
  const auto stride = step.item<double>();
  if (stride == 0) fail("arange: the step cannot be 0");
  if (!is_floating(start.dtype()) && !is_floating(stop.dtype()) && !is_floating(step.dtype())) {
    return integer_range(start.item<std::int64_t>(), stop.item<std::int64_t>(),
                         step.item<std::int64_t>(), dtype.value_or(int64));
  }
  const double count = std::ceil((stop.item<double>() - first) / stride);
  if (!std::isfinite(count)) {
    fail("arange: from {} to {} by {} is no finite range", first, stop.item<double>(), stride);
  }
  const auto extent = static_cast<std::int64_t>(std::clamp(count, 0.0, 0x1p62));
  return astype(positions("arange", extent, float64) * stride + first, dtype.value_or(float32));
}

Tensor linspace(double start, double stop, std::int64_t count, DType dtype) {
  const Tensor at = positions("linspace", count, float64);
  if (count <= 1) return full({count}, start, dtype);
  const double step = (stop - start) / static_cast<double>(count - 1);
  return astype(where(at == count - 1, stop, at * step + start), dtype);
}

}  // namespace jiffy
