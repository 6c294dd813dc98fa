#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/ops/convolution.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/windows/sliding.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// The weight of an element at this distance from the point that is wanted.
double weight_at(double distance, Interpolation mode) {
  if (mode == Interpolation::linear) return 1 - distance;
  constexpr double kSlope = -0.75;
  if (distance <= 1) return ((kSlope + 2) * distance - (kSlope + 3)) * distance * distance + 1;
  return kSlope * (((distance - 5) * distance + 8) * distance - 4);
}

/// How many elements on each side of a point have a weight.
std::int64_t support_of(Interpolation mode) { return mode == Interpolation::linear ? 1 : 2; }

/// Resizes one axis.
struct Resizing {
  std::size_t axis;
  std::int64_t from;
  std::int64_t to;
  /// The input's elements for each of the result's.
  double step;

  Tensor picked(const Tensor& x, Interpolation mode) const {
    std::vector<std::int64_t> places(static_cast<std::size_t>(to));
    bool repeats_evenly = to % from == 0;
    for (std::int64_t at = 0; std::int64_t& place : places) {
      // PyTorch rounds to float32 here, which decides the elements that start on a boundary.
      const double start = static_cast<double>(at) + (mode == Interpolation::nearest ? 0 : 0.5);
      const auto point = static_cast<float>(start * static_cast<float>(step));
      place = std::min(static_cast<std::int64_t>(point), from - 1);
      repeats_evenly = repeats_evenly && place == at / (to / from);
      ++at;
    }
    if (!repeats_evenly) return take(x, asarray(places), static_cast<std::int64_t>(axis));
    const Tensor apart = expand_dims(x, axis + 1);
    Shape shape = x.shape();
    shape[axis] = to;
    return detail::reshape(detail::range_along(apart, axis + 1, 0, to / from, 0), shape);
  }

  /// Where an element of the result lies among the input's.
  double point_of(std::int64_t at, bool align_corners) const {
    const auto index = static_cast<double>(at);
    if (!align_corners) return (index + 0.5) * step - 0.5;
    return to > 1 ? index * static_cast<double>(from - 1) / static_cast<double>(to - 1) : 0;
  }

  /// Whether each of the input's elements gives the same number of results, in the same way.
  bool is_periodic(const InterpolateOptions& options) const {
    const std::int64_t factor = to / from;
    return !options.align_corners && factor > 1 && to % from == 0 &&
           step == 1 / static_cast<double>(factor);
  }

  /// If it is periodic, `x` has a border of `support_of(mode)` copies of its edges.
  Tensor blended(const Tensor& x, const InterpolateOptions& options) const {
    const bool is_linear = options.mode == Interpolation::linear;
    if (is_linear && from == to) return x;
    const bool repeats = is_periodic(options);
    const std::int64_t count = repeats ? to / from : to;
    const Tensor source = repeats ? expand_dims(x, axis + 1) : x;
    const auto laid = [&](const Tensor& vector) {
      return detail::laid_along(vector, repeats ? axis + 1 : axis, source.shape().size());
    };
    const std::int64_t reach = support_of(options.mode);
    Tensor total;
    for (std::int64_t offset = 1 - reach; offset <= reach; ++offset) {
      std::vector<std::int64_t> places(static_cast<std::size_t>(count));
      std::vector<double> weights(places.size());
      for (std::size_t at = 0; at < places.size(); ++at) {
        double point = point_of(static_cast<std::int64_t>(at), options.align_corners);
        if (is_linear && !repeats) point = std::max(point, 0.0);
        const double place = std::floor(point) + static_cast<double>(offset);
        places[at] = std::clamp<std::int64_t>(static_cast<std::int64_t>(place), 0, from - 1);
        weights[at] = weight_at(std::abs(point - place), options.mode);
      }
      // The first half of a period lies before its element's centre.
      const Tensor elements =
          repeats ? where(laid(detail::narrow_iota(count) < count / 2),
                          detail::range_along(source, axis, reach + offset - 1, from),
                          detail::range_along(source, axis, reach + offset, from))
                  : take(x, asarray(places), static_cast<std::int64_t>(axis));
      const Tensor term = elements * laid(astype(asarray(weights), real_dtype(x.dtype())));
      total = total.has_value() ? total + term : term;
    }
    Shape shape = x.shape();
    shape[axis] = to;
    return detail::reshape(total, shape);
  }
};

std::vector<Resizing> resizings_of(const Tensor& x, const InterpolateOptions& options) {
  const char* name = "interpolate";
  if (x.ndim() < 3)
    fail("{}: the input must be [batch, channels, extents...], not {}", name, x.shape());
  const std::vector<double>& factors = options.scale_factor;
  if (options.size.empty() == factors.empty()) fail("{}: give either size or scale_factor", name);
  const std::size_t count = x.shape().size() - 2;
  if (factors.size() > 1 && factors.size() != count) {
    fail("{}: scale_factor has {} numbers for {} axes; give one for each, or one for all", name,
         factors.size(), count);
  }
  const PerAxis sizes =
      factors.empty() ? detail::for_each_axis(name, "size", options.size, count, 1) : PerAxis();
  std::vector<Resizing> all;
  Shape shape = x.shape();
  for (std::size_t axis = 2; axis < shape.size(); ++axis) {
    const std::int64_t from = shape[axis];
    if (from == 0) fail("{}: axis {} of shape {} holds no elements", name, axis, x.shape());
    const double factor = factors.empty() ? 1 : factors[(axis - 2) % factors.size()];
    const double scaled = factor * static_cast<double>(from);
    if (!(scaled >= 1 && scaled < 0x1p59)) {
      fail("{}: a scale_factor of {} gives no usable size for axis {} of shape {}", name, factor,
           axis, x.shape());
    }
    shape[axis] = factors.empty() ? sizes[axis - 2] : static_cast<std::int64_t>(scaled);
    const double ratio = static_cast<double>(from) / static_cast<double>(shape[axis]);
    all.push_back({axis, from, shape[axis], factors.empty() ? ratio : 1 / factor});
  }
  check_shape(name, shape);
  return all;
}

}  // namespace

Tensor interpolate(const Tensor& x, const InterpolateOptions& options) {
  std::vector<Resizing> resizings = resizings_of(x, options);
  const Interpolation mode = options.mode;
  const bool blends = mode == Interpolation::linear || mode == Interpolation::cubic;
  if (options.align_corners && !blends)
    fail("interpolate: align_corners is only for the linear and cubic modes");
  if (mode == Interpolation::area) {
    PerAxis sizes;
    for (const Resizing& each : resizings) sizes.push_back(each.to);
    return detail::adaptive_avg_pool("interpolate", sizes.size(), x, sizes);
  }
  // The last axis is the dearest to resize, so its turn comes while the array is at its smallest.
  if (resizings.back().to > resizings.back().from) std::ranges::reverse(resizings);
  const DType dtype = blends && !is_inexact(x.dtype()) ? float32 : x.dtype();
  Tensor y = blends ? detail::widened(astype(x, dtype)) : x;
  std::vector<detail::Slide> borders;
  for (const Resizing& each : resizings) {
    if (blends && each.is_periodic(options))
      borders.push_back({.axis = each.axis, .before = support_of(mode), .after = support_of(mode)});
  }
  y = detail::padded("interpolate", y, borders, {.mode = PadMode::edge});
  for (const Resizing& each : resizings)
    y = blends ? each.blended(y, options) : each.picked(y, mode);
  return astype(y, dtype);
}

}  // namespace jiffy
