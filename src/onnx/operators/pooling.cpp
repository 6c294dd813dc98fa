#include <algorithm>

#include "jiffy/ops/convolution.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/debug.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "onnx/operators/operator.hpp"
#include "onnx/operators/windows.hpp"

namespace jiffy::onnx {
namespace {

struct Pool : Sliding {
  Integers extents;
  /// The borders, and as much more as `ceil_mode` needs for a last window.
  Borders reached;

  explicit Pool(const Call& call)
      : Sliding(call, call.integers("kernel_shape"), image_extents(call[0])),
        extents(image_extents(call[0])),
        reached(borders) {
    if (!call.flag("ceil_mode") || automatic_padding(call).starts_with("SAME")) return;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const std::int64_t end = borders[axis].first + extents[axis];
      const std::int64_t room = end + borders[axis].second - reach(axis) + strides[axis] - 1;
      // No window may start in the border after the data.
      const std::int64_t last_start = std::min(room, end - 1) / strides[axis] * strides[axis];
      if (room >= 0)
        reached[axis].second = std::max<std::int64_t>(last_start + reach(axis) - end, 0);
    }
  }

  Tensor windows(const Tensor& x, const Tensor& border = 0) const {
    return windows_of(with_borders(x, reached, {.constant_value = border}));
  }
};

Tensor average_pool(const Call& call) {
  const Pool pool(call);
  const Tensor sums = sum(pool.windows(call[0]), pool.kernel_axes());
  const bool counts_borders = call.flag("count_include_pad");
  if (pool.reached == (counts_borders ? pool.borders : Borders(pool.borders.size())))
    return sums / product_of(pool.kernel);
  // Along each axis, how many of each window's elements count.
  Tensor divisor = ones({}, sums.dtype());
  for (std::size_t axis = 0; axis < pool.extents.size(); ++axis) {
    const auto [before, after] = pool.borders[axis];
    const std::int64_t low = counts_borders ? 0 : before;
    const std::int64_t high = before + pool.extents[axis] + (counts_borders ? after : 0);
    const std::int64_t step = pool.dilations[axis];
    if (counts_borders && step > 1 && pool.reached[axis].second > after) {
      reject(
          "with dilations, ceil_mode and count_include_pad, the standard and ONNX Runtime "
          "disagree on a window that reaches past the padding");
    }
    const Tensor starts = arange(sums.shape()[axis + 2]) * pool.strides[axis];
    const auto count_below = [&](std::int64_t limit) {
      return clip(floor_divide(limit - starts + step - 1, step), 0, pool.kernel[axis]);
    };
    divisor = expand_dims(divisor, -1) * astype(count_below(high) - count_below(low), sums.dtype());
  }
  return sums / divisor;
}

Tensor norm_pool(const Call& call) {
  const Pool pool(call);
  return vector_norm(pool.windows(call[0]), pool.kernel_axes(), false,
                     static_cast<double>(call.count("p", 2)));
}

/// Where each window's first maximum lies, in the flattened input.
Tensor maximum_positions(const Call& call, const Pool& pool, const Tensor& maxima) {
  const Tensor x = call[0];
  const std::int64_t pixels = product_of(pool.extents);
  const Tensor values = pool.windows(x, lowest_of(x.dtype()));
  const Tensor places = pool.windows(reshape(arange(pixels), pool.extents), pixels);
  const Tensor is_maximum = (values == expand_dims(maxima, pool.kernel_axes())) | isnan(values);
  Tensor found = min(where(is_maximum, places, pixels), pool.kernel_axes());
  if (call.flag("storage_order")) {
    const Integers backwards(pool.extents.rbegin(), pool.extents.rend());
    found = flatten(transpose(reshape(arange(pixels), backwards)))(found);
  }
  const Tensor planes = reshape(arange(x.shape(0) * x.shape(1)), extents_of(x, 0, 2));
  return found + expand_dims(planes * pixels, pool.kernel_axes());
}

Values maximum_pool(const Call& call) {
  const Pool pool(call);
  const Tensor x =
      with_borders(call[0], pool.reached, {.constant_value = lowest_of(call[0].dtype())});
  constexpr std::array kByRank = {max_pool1d, max_pool2d, max_pool3d};
  const Tensor maxima =
      pool.kernel.size() > kByRank.size()
          ? max(pool.windows_of(x), pool.kernel_axes())
          : kByRank[pool.kernel.size() - 1](x, pool.kernel,
                                            {.stride = pool.strides, .dilation = pool.dilations});
  if (!call.wants(1)) return {maxima};
  return {maxima, maximum_positions(call, pool, maxima)};
}

Tensor unpooled(const Call& call) {
  const Tensor x = call[0];
  Integers extents = image_extents(x);
  const Sliding sliding(call, call.integers("kernel_shape"), extents);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const auto [before, after] = sliding.borders[axis];
    extents[axis] =
        (extents[axis] - 1) * sliding.strides[axis] + sliding.reach(axis) - before - after;
  }
  const Tensor image =
      zeros(call.has(2) ? call.known_integers(2) : joined(extents_of(x, 0, 2), extents), x.dtype());
  const Tensor places = astype(call[1], int64);
  Tensor flat = flatten(image);
  flat.at(check(places, places >= 0, "onnx: MaxUnpool: an index is negative")) = x;
  return reshape(flat, image.shape());
}

Integers image_axes(const Tensor& x) { return axes_between(2, x.ndim()); }

Tensor global_norm_pool(const Call& call) {
  return vector_norm(call[0], image_axes(call[0]), true, static_cast<double>(call.count("p", 2)));
}

constexpr auto kPooling = std::to_array<Operator>({
    {"AveragePool", "X", &average_pool,
     "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides", Trait::widens},
    {"GlobalAveragePool", "X", +[](const Tensor& x) { return mean(x, image_axes(x), true); }, "",
     Trait::widens},
    {"GlobalLpPool", "X", &global_norm_pool, "p", Trait::widens},
    {"GlobalMaxPool", "X", +[](const Tensor& x) { return max(x, image_axes(x), true); }},
    {"LpPool", "X", &norm_pool, "auto_pad ceil_mode dilations kernel_shape p pads strides",
     Trait::widens},
    {"MaxPool", "X", &maximum_pool,
     "auto_pad ceil_mode dilations kernel_shape pads storage_order strides"},
    {"MaxUnpool", "XCc", &unpooled, "kernel_shape pads strides"},
});

}  // namespace

Operators pooling_operators() { return kPooling; }

}  // namespace jiffy::onnx
