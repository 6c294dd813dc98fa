#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "jiffy/base/dtype.hpp"
#include "jiffy/base/shape.hpp"

// Arithmetic on extents and strides.

namespace jiffy {

using detail::SmallVector;

/// A number for each axis, borrowed.
using Dims = std::span<const std::int64_t>;

/// The distance between neighbours along each axis, in elements. It is 0 where the extent is 1, so
/// that equal layouts compare equal.
using Strides = SmallVector<std::int64_t, 6>;

/// A set of axes, one bit each.
using AxisSet = std::uint64_t;

inline constexpr std::size_t kMaxRank = 32;

constexpr AxisSet axis_bit(std::size_t axis) { return AxisSet{1} << axis; }
constexpr bool has_axis(AxisSet set, std::size_t axis) { return ((set >> axis) & 1) != 0; }
constexpr AxisSet all_axes(std::size_t rank) { return axis_bit(rank) - 1; }

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

inline std::int64_t element_count(Dims shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

/// Throws unless a tensor can have this shape. After that, no product of its extents overflows.
void check_shape(const char* operation, const Shape& shape);

/// An axis counted from the front. Throws if it is out of range.
std::size_t normalize_axis(const char* operation, std::int64_t axis, std::size_t rank);
/// Throws if an axis is out of range or repeated.
AxisSet normalize_axes(const char* operation, const Axes& axes, std::size_t rank);

Shape without_axes(Dims shape, AxisSet axes);

/// The shape that both broadcast to. Throws if there is none.
Shape broadcast_shapes(const char* operation, const Shape& a, const Shape& b);

Strides row_major(Dims shape);
bool is_row_major(Dims shape, Dims strides);

/// The bytes from an array's lowest element to the end of its highest, and how many of them come
/// before its first.
struct Reach {
  std::int64_t before = 0;
  std::int64_t bytes = 0;
};
Reach reach_of(Dims shape, Dims strides, DType dtype);

/// The strides that show the same elements, in row-major order, in another shape, if any do.
std::optional<Strides> reshaped_strides(Dims shape, Dims strides, Dims new_shape);

/// Calls `function(offset)` with the offset of each element, in row-major order.
template <class Function>
void for_each_offset(Dims shape, Dims strides, Function function) {
  if (element_count(shape) == 0) return;
  auto index = Strides::filled(shape.size(), 0);
  for (std::int64_t offset = 0;;) {
    function(offset);
    std::size_t axis = shape.size();
    for (; axis > 0 && ++index[axis - 1] == shape[axis - 1]; --axis) {
      offset -= (shape[axis - 1] - 1) * strides[axis - 1];
      index[axis - 1] = 0;
    }
    if (axis == 0) return;
    offset += strides[axis - 1];
  }
}

/// Copies strided elements to row-major order.
void copy_to_row_major(std::byte* destination, const std::byte* source, Dims shape, Dims strides,
                       DType dtype);

}  // namespace jiffy
