#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy {

/// A number for each axis that a window slides along, `{2, 1}`, or one number for all of them.
using PerAxis = detail::IntegerList<struct PerAxisTag>;

/// How many elements to add, in NumPy's forms: `1` at both ends of every axis, `{1, 2}` before and
/// after every axis, or `{{1, 2}, {0, 0}}` before and after each.
struct PadWidth {
  using Pair = std::pair<std::int64_t, std::int64_t>;

  PadWidth(std::int64_t both) : PadWidth(both, both) {}
  PadWidth(std::int64_t before, std::int64_t after) : pairs{Pair(before, after)} {}
  PadWidth(std::initializer_list<Pair> each) : pairs(each) {}
  PadWidth(std::vector<Pair> each) : pairs(std::move(each)) {}

  std::vector<Pair> pairs;
};

/// What lies beyond the ends. Each comment shows `a b c` with two more on each side.
enum class PadMode : std::uint8_t {
  /// `0 0 a b c 0 0`
  constant,
  /// `a a a b c c c`
  edge,
  /// `c b a b c b a`
  reflect,
  /// `b c a b c a b`
  wrap,
};

struct PadOptions {
  PadMode mode = PadMode::constant;
  /// A scalar, which is converted to the tensor's dtype.
  Tensor constant_value = 0;
};

/// `x` with a border, which may be wider than `x` is.
Tensor pad(const Tensor& x, const PadWidth& pad_width, const PadOptions& options = {});

struct WindowOptions {
  /// One for each of the window's extents. With none, they are the last axes.
  Axes axes = {};
  /// The distance between neighbouring windows.
  PerAxis stride = 1;
  /// The distance between a window's neighbouring elements.
  PerAxis dilation = 1;
  /// A border for those axes, in their order, as `pad` adds it. A constant one is zero.
  PadWidth pad_width = 0;
  PadMode mode = PadMode::constant;
};

/// Every window of this shape. Each axis that it slides along comes to count the window's
/// positions, and the window's own axes are added last. Without a border, it copies nothing.
Tensor sliding_window_view(const Tensor& x, const Shape& window_shape,
                           const WindowOptions& options = {});

}  // namespace jiffy
