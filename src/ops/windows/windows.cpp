#include "jiffy/ops/windows.hpp"

#include <array>
#include <string>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/windows/sliding.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using detail::Slide;

/// No tensor is this long, and a sum of several such lengths fits in int64.
constexpr std::int64_t kBeyondAnyExtent = std::int64_t{1} << 59;

void check_option(const char* operation, const char* option, std::int64_t value,
                  std::int64_t least) {
  if (value < least) fail("{}: {} must be at least {}, not {}", operation, option, least, value);
  if (value > kBeyondAnyExtent) fail("{}: {} of {} is too large", operation, option, value);
}

void set_borders(const char* operation, const PadWidth& width, std::span<Slide> slides) {
  if (width.pairs.size() != 1 && width.pairs.size() != slides.size()) {
    fail("{}: pad_width has {} pairs for {} axes; give one for each, or one for all", operation,
         width.pairs.size(), slides.size());
  }
  for (std::size_t at = 0; at < slides.size(); ++at) {
    const auto [before, after] = width.pairs[width.pairs.size() == 1 ? 0 : at];
    check_option(operation, "pad_width", before, 0);
    check_option(operation, "pad_width", after, 0);
    slides[at].before = before;
    slides[at].after = after;
  }
}

/// `x` with a border of its own elements along one axis.
Tensor extended(const Tensor& x, std::size_t axis, std::int64_t before, std::int64_t after,
                PadMode mode) {
  if (before + after == 0) return x;
  const std::int64_t extent = x.shape()[axis];
  const auto joined = [&](std::int64_t first_start, std::int64_t last_start, std::int64_t step) {
    return concat({detail::range_along(x, axis, first_start, before, step), x,
                   detail::range_along(x, axis, last_start, after, step)},
                  static_cast<std::int64_t>(axis));
  };
  if (mode == PadMode::edge || extent == 1) return joined(0, extent - 1, 0);
  const std::int64_t whole = mode == PadMode::wrap ? extent : extent - 1;
  if (before > whole || after > whole) {
    // A whole copy leaves the pattern as it was, and at least doubles what there is to copy from.
    const std::int64_t first = before > whole ? whole : 0;
    const std::int64_t last = after > whole ? whole : 0;
    return extended(extended(x, axis, first, last, mode), axis, before - first, after - last, mode);
  }
  return mode == PadMode::wrap ? joined(extent - before, 0, 1) : joined(before, extent - 2, -1);
}

}  // namespace

namespace detail {

std::int64_t stretched(std::int64_t count, std::int64_t step) {
  return count - 1 > kBeyondAnyExtent / step ? 4 * kBeyondAnyExtent : (count - 1) * step + 1;
}

std::int64_t Slide::reach() const { return stretched(size, dilation); }

PerAxis for_each_axis(const char* operation, const char* option, Dims given, std::size_t count,
                      std::int64_t least) {
  if (given.size() != 1 && given.size() != count) {
    fail("{}: {} is {}, for {} axes; give one number for each, or one for all", operation, option,
         Shape(given), count);
  }
  for (const std::int64_t value : given) check_option(operation, option, value, least);
  return given.size() == count ? PerAxis(given) : PerAxis(PerAxis::filled(count, given.front()));
}

std::vector<Slide> slides_of(const char* operation, const Tensor& x, Dims sizes, Dims stride,
                             Dims dilation, Dims padding) {
  const std::size_t count = sizes.size();
  const PerAxis strides = for_each_axis(operation, "stride", stride, count, 1);
  const PerAxis dilations = for_each_axis(operation, "dilation", dilation, count, 1);
  const PerAxis widths = for_each_axis(operation, "padding", padding, count, 0);
  std::vector<Slide> slides;
  for (std::size_t at = 0; at < count; ++at) {
    check_option(operation, "a window's extent", sizes[at], 1);
    slides.push_back({x.shape().size() - count + at, sizes[at], strides[at], dilations[at],
                      widths[at], widths[at]});
  }
  return slides;
}

void check_image(const char* operation, const Tensor& x, std::size_t count) {
  if (x.shape().size() != count + 1 && x.shape().size() != count + 2) {
    const auto names = std::to_array({"length", "height, width", "depth, height, width"});
    const std::string extents =
        count >= 1 && count <= names.size() ? names[count - 1] : fmt::format("{} extents", count);
    fail("{0}: the input must be [batch, channels, {1}] or [channels, {1}], not {2}", operation,
         extents, x.shape());
  }
}

void check_windows_fit(const char* operation, const Tensor& x, std::span<const Slide> slides) {
  for (const Slide& slide : slides) {
    if (slide.reach() <= slide.before + x.shape()[slide.axis] + slide.after) continue;
    fail(
        "{}: a window of {} with dilation {} does not fit along axis {} of shape {}, padded by {} "
        "and {}; pad it more",
        operation, slide.size, slide.dilation, slide.axis, x.shape(), slide.before, slide.after);
  }
}

Tensor padded(const char* operation, const Tensor& x, std::span<const Slide> slides,
              const PadOptions& border) {
  Shape shape = x.shape();
  graph::View inside = graph::View::identity(shape);
  for (const Slide& slide : slides) {
    if (border.mode != PadMode::constant && shape[slide.axis] == 0 &&
        slide.before + slide.after > 0) {
      fail("{}: axis {} of shape {} is empty, so only a constant can extend it", operation,
           slide.axis, x.shape());
    }
    shape[slide.axis] += slide.before + slide.after;
    inside.start[slide.axis] = slide.before;
  }
  check_shape(operation, shape);
  if (shape == x.shape()) return x;
  if (border.mode == PadMode::constant) {
    // Outside `jit` another number is an argument, and the compiler cannot know that it is zero.
    const Node& value = node_of(border.constant_value);
    const bool is_zero = value.is_literal() && value.value.literal == 0;
    return update(is_zero ? zeros(shape, x.dtype())
                          : broadcast(cast(operation, border.constant_value, x.dtype()), shape),
                  inside, x);
  }
  Tensor result = x;
  for (const Slide& slide : slides) {
    result = extended(result, slide.axis, slide.before, slide.after, border.mode);
  }
  return result;
}

Tensor windows_of(const char* operation, const Tensor& x, std::span<const Slide> slides) {
  Shape shape = x.shape();
  auto steps = Strides::filled(shape.size(), 1);
  for (const Slide& slide : slides) {
    shape[slide.axis] = (shape[slide.axis] - slide.reach()) / slide.stride + 1;
    steps[slide.axis] = slide.stride;
  }
  graph::View windows = graph::View::origin(shape.size());
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    windows.add_axis(shape[axis], axis, steps[axis]);
  }
  for (const Slide& slide : slides) {
    shape.push_back(slide.size);
    windows.add_axis(slide.size, slide.axis, slide.dilation);
  }
  check_shape(operation, shape);
  return view(x, windows, shape);
}

}  // namespace detail

Tensor pad(const Tensor& x, const PadWidth& pad_width, const PadOptions& options) {
  if (options.constant_value.ndim() != 0) {
    fail("pad: constant_value must be a scalar, not shape {}", options.constant_value.shape());
  }
  std::vector<Slide> slides(x.shape().size());
  for (std::size_t axis = 0; axis < slides.size(); ++axis) slides[axis].axis = axis;
  set_borders("pad", pad_width, slides);
  return detail::padded("pad", detail::strong(x), slides, options);
}

Tensor sliding_window_view(const Tensor& x, const Shape& window_shape,
                           const WindowOptions& options) {
  const char* name = "sliding_window_view";
  const std::size_t rank = x.shape().size();
  if (window_shape.size() > rank) {
    fail("{}: a window of shape {} has more axes than shape {}", name, window_shape, x.shape());
  }
  if (!options.axes.empty() && options.axes.size() != window_shape.size()) {
    fail("{}: a window of shape {} needs an axis for each extent, not axes {}", name, window_shape,
         options.axes);
  }
  normalize_axes(name, options.axes, rank);
  std::vector<Slide> slides =
      detail::slides_of(name, x, window_shape, options.stride, options.dilation, PerAxis(0));
  for (std::size_t at = 0; at < options.axes.size(); ++at) {
    slides[at].axis = normalize_axis(name, options.axes[at], rank);
  }
  set_borders(name, options.pad_width, slides);
  detail::check_windows_fit(name, x, slides);
  const Tensor whole = detail::padded(name, detail::strong(x), slides, {.mode = options.mode});
  return detail::windows_of(name, whole, slides);
}

}  // namespace jiffy
