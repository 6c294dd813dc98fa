#include "base/dims.hpp"

#include <algorithm>
#include <cstring>

#include "base/bits.hpp"
#include "base/fail.hpp"

namespace jiffy {
namespace {

constexpr std::int64_t kMaxElements = std::int64_t{1} << 56;

std::string bracketed(Dims items) {
  std::string result = "[";
  for (const std::int64_t item : items) {
    if (result.size() > 1) result += ", ";
    result += std::to_string(item);
  }
  return result + "]";
}

}  // namespace

std::string to_string(const Shape& shape) { return bracketed(shape); }
std::string to_string(const Axes& axes) { return bracketed(axes); }

void check_shape(const char* operation, const Shape& shape) {
  if (shape.size() > kMaxRank) {
    fail("{}: a tensor has at most {} axes, not {}", operation, kMaxRank, shape.size());
  }
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail("{}: shape {} has a negative extent", operation, shape);
    if (__builtin_mul_overflow(count, std::max<std::int64_t>(extent, 1), &count) ||
        count > kMaxElements) {
      fail("{}: shape {} has more than 2^56 elements", operation, shape);
    }
  }
}

std::size_t normalize_axis(const char* operation, std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) {
    fail(Error::Kind::axis, "{}: axis {} is out of range for {} axes", operation, axis, rank);
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

AxisSet normalize_axes(const char* operation, const Axes& axes, std::size_t rank) {
  if (rank > kMaxRank) fail("{}: a tensor has at most {} axes, not {}", operation, kMaxRank, rank);
  AxisSet set = 0;
  for (const std::int64_t given : axes) {
    const std::size_t axis = normalize_axis(operation, given, rank);
    if (has_axis(set, axis)) fail("{}: axes {} name axis {} twice", operation, axes, axis);
    set |= axis_bit(axis);
  }
  return set;
}

Shape without_axes(Dims shape, AxisSet axes) {
  Shape result;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!has_axis(axes, axis)) result.push_back(shape[axis]);
  }
  return result;
}

Shape broadcast_shapes(const char* operation, const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  const std::size_t lead = result.size() - shorter.size();
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& extent = result[lead + axis];
    if (extent == 1) extent = shorter[axis];
    if (extent != shorter[axis] && shorter[axis] != 1) {
      fail(
          "{}: shapes {} and {} do not broadcast: counted from the end, extents must match or be 1",
          operation, a, b);
    }
  }
  check_shape(operation, result);
  return result;
}

Strides row_major(Dims shape) {
  auto strides = Strides::filled(shape.size(), 0);
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1) strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

bool is_row_major(Dims shape, Dims strides) {
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != stride) return false;
    stride *= shape[axis];
  }
  return true;
}

Reach reach_of(Dims shape, Dims strides, DType dtype) {
  if (element_count(shape) == 0) return {};
  Reach reach{0, bytes_of(dtype)};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t span = (shape[axis] - 1) * strides[axis] * bytes_of(dtype);
    reach.before -= std::min<std::int64_t>(span, 0);
    reach.bytes += std::max(span, -span);
  }
  return reach;
}

std::optional<Strides> reshaped_strides(Dims shape, Dims strides, Dims new_shape) {
  if (element_count(shape) == 0) return row_major(new_shape);
  auto result = Strides::filled(new_shape.size(), 0);
  // From the innermost axis outwards, new axes are cut from a run of evenly spaced elements. The
  // run takes in the next old axis whenever it is too short, which that axis's stride must allow.
  std::size_t old_axis = shape.size();
  std::int64_t run = 1;
  std::int64_t stride = 0;
  for (std::size_t axis = new_shape.size(); axis-- > 0;) {
    if (new_shape[axis] == 1) continue;
    while (run % new_shape[axis] != 0) {
      --old_axis;
      if (shape[old_axis] == 1) continue;
      if (run == 1) stride = strides[old_axis];
      if (strides[old_axis] != run * stride) return std::nullopt;
      run *= shape[old_axis];
    }
    result[axis] = stride;
    stride *= new_shape[axis];
    run /= new_shape[axis];
  }
  return result;
}

void copy_to_row_major(std::byte* destination, const std::byte* source, Dims shape, Dims strides,
                       DType dtype) {
  std::size_t outer = shape.size();
  while (outer > 0 && is_row_major(shape.subspan(outer - 1), strides.subspan(outer - 1))) --outer;
  const std::int64_t run = element_count(shape.subspan(outer)) * bytes_of(dtype);
  if (run == 0) return;
  if (!is_complex(dtype) &&
      std::ranges::all_of(strides, [](std::int64_t stride) { return stride == 0; })) {
    with_type(dtype, [&]<class T>(T value) {
      std::memcpy(&value, source, sizeof value);
      std::fill_n(reinterpret_cast<T*>(destination), element_count(shape), value);
    });
    return;
  }
  for_each_offset(shape.first(outer), strides.first(outer), [&](std::int64_t offset) {
    std::memcpy(destination, source + offset * bytes_of(dtype), static_cast<std::size_t>(run));
    destination += run;
  });
}

}  // namespace jiffy
