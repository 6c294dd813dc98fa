#include "jiffy/ops/creation.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/fail.hpp"
#include "graph/scalar.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "ops/indexing/along_axis.hpp"
#include "tensor/complex.hpp"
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
  return detail::make_literal(graph::convert_bits(to_bits(number), int64, real_dtype(dtype)), shape,
                              dtype);
}

/// 0, 1, 2 and so on.
Tensor positions(const char* operation, std::int64_t count, DType dtype) {
  check_shape(operation, {count});
  return astype(dtype == int64 ? detail::iota(count, int64) : detail::narrow_iota(count), dtype);
}

Tensor filled_with(const char* operation, const Shape& shape, const Tensor& value, DType dtype) {
  check_shape(operation, shape);
  if (broadcast_shapes(operation, value.shape(), shape) != shape) {
    fail("{}: a value of shape {} is larger than the result, {}", operation, value.shape(), shape);
  }
  return detail::broadcast(detail::cast(operation, value, dtype), shape);
}

DType given_or_own(std::optional<DType> dtype, const Tensor& x) {
  return dtype.value_or(detail::settle(detail::type_of(x)));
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

Tensor asarray(const Tensor& x, std::optional<DType> dtype) {
  return detail::cast("asarray", x, given_or_own(dtype, x));
}

Tensor detail::write_bytes(const Shape& shape, DType dtype,
                           const std::function<void(std::span<std::byte>)>& write) {
  check_shape("from_bytes", shape);
  Value value = Value::allocate(shape, dtype);
  const std::span bytes(value.data,
                        static_cast<std::size_t>(element_count(shape)) * size_of(dtype));
  write(bytes);
  if (dtype == bool_) {
    for (std::byte& flag : bytes) flag = std::min(flag, std::byte{1});
  }
  return make_ready(std::move(value), shape, dtype);
}

Tensor from_bytes(std::span<const std::byte> bytes, const Shape& shape, DType dtype) {
  check_shape("from_bytes", shape);
  const auto needed = static_cast<std::size_t>(element_count(shape)) * size_of(dtype);
  if (bytes.size() != needed) {
    fail("from_bytes: {}{} needs {} bytes, not {}", dtype, shape, needed, bytes.size());
  }
  return detail::write_bytes(
      shape, dtype, [&](std::span<std::byte> own) { std::ranges::copy(bytes, own.begin()); });
}

Tensor full(const Shape& shape, const Tensor& value, std::optional<DType> dtype) {
  return filled_with("full", shape, value, given_or_own(dtype, value));
}
Tensor zeros(const Shape& shape, DType dtype) { return filled("zeros", shape, 0, dtype); }
Tensor ones(const Shape& shape, DType dtype) { return filled("ones", shape, 1, dtype); }
Tensor empty(const Shape& shape, DType dtype) { return filled("empty", shape, 0, dtype); }

Tensor full_like(const Tensor& x, const Tensor& value, std::optional<DType> dtype) {
  return filled_with("full_like", x.shape(), value, given_or_own(dtype, x));
}
Tensor zeros_like(const Tensor& x, std::optional<DType> dtype) { return full_like(x, 0, dtype); }
Tensor ones_like(const Tensor& x, std::optional<DType> dtype) { return full_like(x, 1, dtype); }
Tensor empty_like(const Tensor& x, std::optional<DType> dtype) { return zeros_like(x, dtype); }

Tensor arange(const Tensor& stop, std::optional<DType> dtype) { return arange(0, stop, 1, dtype); }

Tensor arange(const Tensor& start, const Tensor& stop, const Tensor& step,
              std::optional<DType> dtype) {
  for (const Tensor& x : {start, stop, step}) detail::refuse_complex("arange", x.dtype());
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
  const detail::AuxiliaryScope auxiliary(real_dtype(dtype.value_or(float32)) != float64);
  return astype(positions("arange", extent, float64) * stride + first, dtype.value_or(float32));
}

Tensor linspace(double start, double stop, std::int64_t count, DType dtype, bool endpoint) {
  const detail::AuxiliaryScope auxiliary(real_dtype(dtype) != float64);
  const Tensor at = positions("linspace", count, float64);
  const std::int64_t gaps = endpoint ? count - 1 : count;
  Tensor points = full({count}, start, float64);
  if (count > 1) {
    points = at * ((stop - start) / static_cast<double>(gaps)) + start;
    if (endpoint) points = where(at == gaps, stop, points);
  }
  return astype(is_integer(dtype) ? floor(points) : points, dtype);
}

Tensor detail::complex_linspace(const Tensor& start, const Tensor& stop, std::int64_t count,
                                DType dtype, bool endpoint) {
  if (!is_complex(dtype))
    fail(Error::Kind::type, "linspace: complex ends need a complex dtype, not {}", dtype);
  const auto line = [&](Tensor (*part)(const Tensor&)) {
    return linspace(part(start).item<double>(), part(stop).item<double>(), count, real_dtype(dtype),
                    endpoint);
  };
  return make_complex(line(real), line(imag));
}

std::vector<Tensor> meshgrid(const std::vector<Tensor>& vectors, GridIndexing indexing) {
  const std::size_t rank = vectors.size();
  const auto axis_of = [&](std::size_t at) {
    return indexing == GridIndexing::xy && rank > 1 && at < 2 ? 1 - at : at;
  };
  Shape shape;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Tensor& vector = vectors[axis_of(axis)];
    if (vector.ndim() != 1) fail("meshgrid: shape {} is not a vector; flatten it", vector.shape());
    shape.push_back(vector.size());
  }
  check_shape("meshgrid", shape);
  std::vector<Tensor> grids;
  grids.reserve(rank);
  for (std::size_t at = 0; at < rank; ++at) {
    grids.push_back(detail::broadcast(detail::laid_along(vectors[at], axis_of(at), rank), shape));
  }
  return grids;
}

}  // namespace jiffy
