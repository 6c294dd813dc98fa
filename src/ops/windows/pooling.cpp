#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/ops/convolution.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/windows/sliding.hpp"
#include "tensor/bundle.hpp"
#include "tensor/complex.hpp"
#include "tensor/composite.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using detail::Slide;

void check_has_elements(const char* operation, const Tensor& x, std::size_t axis) {
  if (x.shape()[axis] == 0)
    fail("{}: axis {} of shape {} holds no elements to pool", operation, axis, x.shape());
}

/// Each slide's `after` is as much border as its last window needs.
std::vector<Slide> pooling_slides(const char* operation, std::size_t count, const Tensor& x,
                                  const PerAxis& kernel_size, const MaxPoolOptions& options) {
  detail::check_image(operation, x, count);
  const PerAxis sizes = detail::for_each_axis(operation, "kernel_size", kernel_size, count, 1);
  const PerAxis& stride = options.stride.empty() ? sizes : options.stride;
  std::vector<Slide> slides =
      detail::slides_of(operation, x, sizes, stride, options.dilation, options.padding);
  for (Slide& slide : slides) {
    if (slide.before > slide.size / 2) {
      fail("{}: padding must be at most half the kernel_size of {}, not {}", operation, slide.size,
           slide.before);
    }
    check_has_elements(operation, x, slide.axis);
    const std::int64_t end = slide.before + x.shape()[slide.axis];
    const std::int64_t room =
        end + slide.after - slide.reach() + (options.ceil_mode ? slide.stride - 1 : 0);
    if (room < 0) continue;
    // No window may start in the border after the data.
    const std::int64_t last_start = std::min(room, end - 1) / slide.stride * slide.stride;
    slide.after = std::max<std::int64_t>(last_start + slide.reach() - end, 0);
  }
  detail::check_windows_fit(operation, x, slides);
  return slides;
}

Tensor lowest_value(DType dtype) {
  if (is_floating(dtype)) return -std::numeric_limits<double>::infinity();
  return iinfo(dtype).min;
}

Tensor first_greater(const Tensor& first, const Tensor& second) {
  return where((first >= second) | isnan(first), first, second);
}

/// From this many elements, a window is worth a reduction with the lanes along it.
constexpr std::int64_t kLongWindow = 24;

AxisSet last_axis_of(const Tensor& x) { return axis_bit(x.shape().size() - 1); }

std::vector<Tensor> expand_row_maximum(std::span<const Tensor> arguments, Dims /*settings*/) {
  return {detail::reduce(graph::Fn::maximum, arguments[0], last_axis_of(arguments[0]))};
}

std::vector<Tensor> push_row_maximum(const detail::Application& use,
                                     std::span<const Tensor> tangents) {
  const Tensor& x = use.arguments[0];
  const Tensor places = detail::narrow_iota(x.shape(-1));
  const Tensor wins = (x == expand_dims(use.results[0], -1)) | isnan(x);
  const Tensor first = min(where(wins, places, x.shape(-1)), -1, true);
  return {sum(where(places == first, tangents[0], 0), -1)};
}

/// The maximum along the last axis, with the derivative of the first element that has it.
constexpr detail::Composite kRowMaximum{
    .name = "max_pool", .expand = expand_row_maximum, .push_forward = push_row_maximum};

Tensor reduced_maximum(const Tensor& x, const Slide& slide) {
  const Tensor windows = detail::windows_of("max_pool", x, {&slide, 1});
  return detail::apply_composite(kRowMaximum, {&windows, 1})[0];
}

/// The maximum of each window along one axis. A short one's is by a tournament of neighbours that
/// the earlier wins on a tie. Unlike `max`, it gives the winner the whole gradient.
Tensor first_maximum(const Tensor& x, const Slide& slide) {
  if (slide.size >= kLongWindow) return reduced_maximum(x, slide);
  Shape shape = x.shape();
  shape[slide.axis] = (shape[slide.axis] - slide.reach()) / slide.stride + 1;
  // Each window's elements at some places, along a new first axis. They are straight views of `x`,
  // so their gradients go straight to it.
  const auto places = [&](std::int64_t first, std::int64_t count) {
    graph::View view = graph::View::origin(shape.size());
    view.start[slide.axis] = first * slide.dilation;
    view.add_axis(count, slide.axis, 2 * slide.dilation);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      view.add_axis(shape[axis], axis, axis == slide.axis ? slide.stride : 1);
    }
    Shape listed{count};
    listed.append(shape);
    check_shape("max_pool", listed);
    return detail::view(x, view, listed);
  };
  if (slide.size == 1) return places(0, 1)(0);
  const std::int64_t pairs = slide.size / 2;
  const Tensor best = first_maximum(first_greater(places(0, pairs), places(1, pairs)),
                                    {.axis = 0, .size = pairs})(0);
  return slide.size % 2 == 0 ? best : first_greater(best, places(slide.size - 1, 1)(0));
}

/// Likewise with the slide's border. A long row is not copied for the sake of a few windows.
Tensor bordered_maximum(const char* operation, const Tensor& x, const Slide& slide) {
  constexpr std::int64_t kLongRow = 96;
  const std::int64_t extent = x.shape()[slide.axis];
  const bool is_long_row = slide.axis + 1 == x.shape().size() && extent >= kLongRow + slide.size;
  if (!is_long_row || slide.dilation > 1 || slide.before + slide.after == 0 ||
      std::max(slide.before, slide.after) > 2 * slide.stride) {
    const PadOptions lowest{.constant_value = lowest_value(x.dtype())};
    return first_maximum(detail::padded(operation, x, {&slide, 1}, lowest), slide);
  }
  std::vector<Tensor> parts;
  for (std::int64_t start = -slide.before; start + slide.size <= extent + slide.after;) {
    const std::int64_t first = std::max<std::int64_t>(start, 0);
    const std::int64_t size = std::min(start + slide.size, extent) - first;
    const std::int64_t count = size < slide.size ? 1 : (extent - start - size) / slide.stride + 1;
    const Tensor row = detail::range_along(x, slide.axis, first, (count - 1) * slide.stride + size);
    parts.push_back(first_maximum(row, {slide.axis, size, slide.stride}));
    start += count * slide.stride;
  }
  return concat(parts, -1);
}

void check_ordered(const char* operation, DType dtype) {
  detail::refuse_complex(operation, dtype);
  if (dtype == bool_)
    fail(Error::Kind::type, "{}: not defined for bool; convert with astype", operation);
}

Tensor max_pool(const char* operation, std::size_t count, const Tensor& x,
                const PerAxis& kernel_size, const PerAxis& stride, const PerAxis& padding,
                const PerAxis& dilation, bool ceil_mode) {
  check_ordered(operation, x.dtype());
  const std::vector<Slide> slides =
      pooling_slides(operation, count, x, kernel_size, {stride, padding, dilation, ceil_mode});
  Tensor best = x;
  // One axis at a time does less work. With the last one first, ties go by row-major order.
  for (std::size_t at = count; at-- > 0;) best = bordered_maximum(operation, best, slides[at]);
  return best;
}

/// How many of each window's elements lie from `low` up to `high`, in the padded input.
Tensor counts_within(const Slide& slide, std::int64_t windows, std::int64_t low,
                     std::int64_t high) {
  if (low == 0 && (windows - 1) * slide.stride + slide.size <= high) return slide.size;
  const Tensor starts = arange(windows) * slide.stride;
  return minimum(starts + slide.size, high) - maximum(starts, low);
}

Tensor avg_pool(const char* operation, std::size_t count, const Tensor& x,
                const PerAxis& kernel_size, const PerAxis& stride, const PerAxis& padding,
                bool ceil_mode, bool count_include_pad) {
  const std::vector<Slide> slides =
      pooling_slides(operation, count, x, kernel_size, {stride, padding, 1, ceil_mode});
  const DType dtype = is_inexact(x.dtype()) ? x.dtype() : float32;
  const Tensor whole = detail::padded(operation, detail::widened(astype(x, dtype)), slides);
  const Tensor sums = detail::reduce(graph::Fn::add, detail::windows_of(operation, whole, slides),
                                     all_axes(count) << whole.shape().size());
  Tensor divisor = 1;
  for (const Slide& slide : slides) {
    const std::int64_t end = slide.before + x.shape()[slide.axis];
    const std::int64_t counted = count_include_pad ? slide.before : 0;
    if (divisor.ndim() > 0) divisor = expand_dims(divisor, -1);
    divisor *=
        counts_within(slide, sums.shape()[slide.axis], slide.before - counted, end + counted);
  }
  return astype(sums / divisor, dtype);
}

/// The windows of an adaptive pool along one axis.
class AdaptiveWindows {
 public:
  AdaptiveWindows(const char* operation, const Tensor& x, std::size_t axis, std::int64_t count)
      : axis_(axis) {
    check_has_elements(operation, x, axis);
    const std::int64_t extent = x.shape()[axis];
    check_shape(operation, {extent, count});
    for (std::int64_t at = 0; at < count; ++at) {
      starts_.push_back(at * extent / count);
      sizes_.push_back(ceil_div((at + 1) * extent, count) - starts_.back());
    }
  }

  /// Nothing, unless the windows are alike and evenly spaced.
  std::optional<Slide> as_slide() const {
    const std::int64_t stride = starts_.size() > 1 ? starts_[1] : sizes_[0];
    for (std::size_t at = 0; at < starts_.size(); ++at) {
      if (stride == 0 || starts_[at] != static_cast<std::int64_t>(at) * stride ||
          sizes_[at] != sizes_[0])
        return std::nullopt;
    }
    return Slide{axis_, sizes_[0], stride};
  }

  /// The axis becomes two: a window's elements, and the windows. A short one repeats its last.
  Tensor elements_of(const Tensor& x) const {
    const std::int64_t longest = std::ranges::max(sizes_);
    std::vector<std::int64_t> places;
    places.reserve(starts_.size() * static_cast<std::size_t>(longest));
    for (std::int64_t element = 0; element < longest; ++element) {
      for (std::size_t at = 0; at < starts_.size(); ++at)
        places.push_back(starts_[at] + std::min(element, sizes_[at] - 1));
    }
    return take(x, asarray(places, {longest, starts_.size()}), static_cast<std::int64_t>(axis_));
  }

  /// Whether each window can repay a launch of its own.
  bool are_few(const Tensor& x) const {
    return starts_.size() <= 16 && x.size() >= 1024 * std::ssize(starts_);
  }

  /// Joins what `pool` makes of each window, which keeps the axis.
  template <class Pool>
  Tensor one_by_one(const Tensor& x, Pool pool) const {
    std::vector<Tensor> all;
    all.reserve(starts_.size());
    for (std::size_t at = 0; at < starts_.size(); ++at)
      all.push_back(pool(detail::range_along(x, axis_, starts_[at], sizes_[at])));
    return concat(all, axis_);
  }

  Tensor maxima(const Tensor& x) const {
    if (const std::optional<Slide> slide = as_slide()) return first_maximum(x, *slide);
    if (are_few(x) && sizes_[0] >= kLongWindow / 3) {
      return one_by_one(x, [&](const Tensor& window) {
        return reduced_maximum(window, {axis_, window.shape()[axis_]});
      });
    }
    const Tensor elements = elements_of(x);
    return detail::position_along(first_maximum(elements, {axis_, elements.shape()[axis_]}), axis_,
                                  0);
  }

  Tensor means(const Tensor& x) const {
    if (are_few(x))
      return one_by_one(x, [&](const Tensor& window) { return mean(window, axis_, true); });
    const Tensor elements = elements_of(x);
    const std::size_t rank = x.shape().size();
    const Tensor sizes = detail::laid_along(astype(asarray(sizes_), int32), axis_, rank);
    const Tensor counter =
        detail::laid_along(detail::narrow_iota(elements.shape()[axis_]), axis_, rank + 1);
    return detail::reduce(graph::Fn::add, where(counter < sizes, elements, 0), axis_bit(axis_)) /
           astype(sizes, x.dtype());
  }

 private:
  std::size_t axis_;
  std::vector<std::int64_t> starts_;
  std::vector<std::int64_t> sizes_;
};

std::vector<AdaptiveWindows> adaptive_windows(const char* operation, std::size_t count,
                                              const Tensor& x, const PerAxis& output_size) {
  detail::check_image(operation, x, count);
  std::vector<AdaptiveWindows> all;
  all.reserve(count);
  for (const std::int64_t size :
       detail::for_each_axis(operation, "output_size", output_size, count, 1))
    all.emplace_back(operation, x, x.shape().size() - count + all.size(), size);
  return all;
}

Tensor adaptive_max_pool(const char* operation, std::size_t count, const Tensor& x,
                         const PerAxis& output_size) {
  check_ordered(operation, x.dtype());
  const std::vector<AdaptiveWindows> windows = adaptive_windows(operation, count, x, output_size);
  if (std::ranges::max(output_size) == 1) {
    const std::size_t first = x.shape().size() - count;
    const Tensor rows = flatten(x, static_cast<std::int64_t>(first));
    Shape shape(Dims(x.shape()).first(first));
    shape.resize(x.shape().size(), 1);
    return detail::reshape(first_maximum(rows, {first, rows.shape(-1)}), shape);
  }
  Tensor best = x;
  for (std::size_t at = count; at-- > 0;) best = windows[at].maxima(best);
  return best;
}

}  // namespace

Tensor detail::adaptive_avg_pool(const char* operation, std::size_t count, const Tensor& x,
                                 const PerAxis& output_size) {
  const DType dtype = is_inexact(x.dtype()) ? x.dtype() : float32;
  const std::vector<AdaptiveWindows> windows = adaptive_windows(operation, count, x, output_size);
  PerAxis sizes;
  PerAxis strides;
  for (const AdaptiveWindows& each : windows) {
    const Slide slide = each.as_slide().value_or(Slide{});
    sizes.push_back(slide.size);
    strides.push_back(slide.stride);
  }
  Tensor means = widened(astype(x, dtype));
  if (element_count(sizes) > 1)
    means = avg_pool(operation, count, means, sizes, strides, 0, false, true);
  for (const AdaptiveWindows& each : windows) {
    if (!each.as_slide()) means = each.means(means);
  }
  return astype(means, dtype);
}

Tensor max_pool1d(const Tensor& x, const PerAxis& kernel_size, const MaxPoolOptions& options) {
  return detail::bundled<max_pool>("max_pool1d", 1, x, kernel_size, options.stride, options.padding,
                                   options.dilation, options.ceil_mode);
}

Tensor max_pool2d(const Tensor& x, const PerAxis& kernel_size, const MaxPoolOptions& options) {
  return detail::bundled<max_pool>("max_pool2d", 2, x, kernel_size, options.stride, options.padding,
                                   options.dilation, options.ceil_mode);
}

Tensor max_pool3d(const Tensor& x, const PerAxis& kernel_size, const MaxPoolOptions& options) {
  return detail::bundled<max_pool>("max_pool3d", 3, x, kernel_size, options.stride, options.padding,
                                   options.dilation, options.ceil_mode);
}

Tensor avg_pool1d(const Tensor& x, const PerAxis& kernel_size, const AvgPoolOptions& options) {
  return detail::bundled<avg_pool>("avg_pool1d", 1, x, kernel_size, options.stride, options.padding,
                                   options.ceil_mode, options.count_include_pad);
}

Tensor avg_pool2d(const Tensor& x, const PerAxis& kernel_size, const AvgPoolOptions& options) {
  return detail::bundled<avg_pool>("avg_pool2d", 2, x, kernel_size, options.stride, options.padding,
                                   options.ceil_mode, options.count_include_pad);
}

Tensor avg_pool3d(const Tensor& x, const PerAxis& kernel_size, const AvgPoolOptions& options) {
  return detail::bundled<avg_pool>("avg_pool3d", 3, x, kernel_size, options.stride, options.padding,
                                   options.ceil_mode, options.count_include_pad);
}

Tensor adaptive_max_pool1d(const Tensor& x, const PerAxis& output_size) {
  return detail::bundled<adaptive_max_pool>("adaptive_max_pool1d", 1, x, output_size);
}

Tensor adaptive_max_pool2d(const Tensor& x, const PerAxis& output_size) {
  return detail::bundled<adaptive_max_pool>("adaptive_max_pool2d", 2, x, output_size);
}

Tensor adaptive_max_pool3d(const Tensor& x, const PerAxis& output_size) {
  return detail::bundled<adaptive_max_pool>("adaptive_max_pool3d", 3, x, output_size);
}

Tensor adaptive_avg_pool1d(const Tensor& x, const PerAxis& output_size) {
  return detail::bundled<detail::adaptive_avg_pool>("adaptive_avg_pool1d", 1, x, output_size);
}

Tensor adaptive_avg_pool2d(const Tensor& x, const PerAxis& output_size) {
  return detail::bundled<detail::adaptive_avg_pool>("adaptive_avg_pool2d", 2, x, output_size);
}

Tensor adaptive_avg_pool3d(const Tensor& x, const PerAxis& output_size) {
  return detail::bundled<detail::adaptive_avg_pool>("adaptive_avg_pool3d", 3, x, output_size);
}

}  // namespace jiffy
