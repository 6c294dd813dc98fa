#include "onnx/operators/axes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "onnx/running/call.hpp"

namespace jiffy::onnx {

std::int64_t from_front(std::int64_t axis, std::int64_t rank) {
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
  throw Error(fmt::format("axis {} is out of range for {} axes", axis, rank), Error::Kind::axis);
}

Integers from_front(Integers axes, std::int64_t rank) {
  std::set<std::int64_t> seen;
  for (std::int64_t& axis : axes) {
    axis = from_front(axis, rank);
    if (!seen.insert(axis).second) reject("axis {} is named twice", axis);
  }
  return axes;
}

Integers axes_between(std::int64_t first, std::int64_t end) {
  Integers axes;
  for (std::int64_t axis = first; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

Integers extents_of(const Tensor& x, std::int64_t first, std::int64_t end) {
  Integers extents = axes_between(first, end);
  for (std::int64_t& axis : extents) axis = x.shape(axis);
  return extents;
}

Integers image_extents(const Tensor& x) {
  if (x.ndim() < 3)
    reject("the input must be [batch, channels, extents...], not {}", to_string(x.shape()));
  Integers extents = extents_of(x, 2, x.ndim());
  for (const std::int64_t extent : extents) checked_setting("an image's extent", extent, 0);
  return extents;
}

Integers joined(Integers first, const Integers& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::int64_t product_of(const Integers& extents) {
  std::int64_t product = 1;
  for (const std::int64_t extent : extents) {
    if (__builtin_mul_overflow(product, extent, &product)) reject("shape {} is too large", extents);
  }
  return product;
}

Tensor index_along(const Tensor& x, std::int64_t axis, const Index& index) {
  std::vector<Index> indices(static_cast<std::size_t>(from_front(axis, x.ndim())), slice());
  indices.push_back(index);
  return x(indices);
}

Tensor laid_along(const Tensor& x, std::int64_t axis, std::int64_t rank) {
  Integers shape(static_cast<std::size_t>(rank), 1);
  shape[static_cast<std::size_t>(from_front(axis, rank))] = x.size();
  return reshape(x, shape);
}

Tensor reshape_axes(const Tensor& x, std::int64_t first, std::int64_t end,
                    const Integers& extents) {
  return reshape(x, joined(joined(extents_of(x, 0, first), extents), extents_of(x, end, x.ndim())));
}

Tensors split_by_lengths(const Tensor& x, const Integers& lengths, std::int64_t axis) {
  Tensors parts;
  std::int64_t start = 0;
  for (const std::int64_t length : lengths) {
    if (length < 0 || length > x.shape(axis) - start) break;
    parts.push_back(index_along(x, axis, slice(start, start + length)));
    start += length;
  }
  if (parts.size() != lengths.size() || start != x.shape(axis))
    reject("the lengths {} do not add up to the extent, {}", lengths, x.shape(axis));
  return parts;
}

Tensor with_borders(const Tensor& x, const Borders& borders, const PadOptions& options) {
  Borders added(x.shape().size() - borders.size());
  std::vector<Index> kept = {ellipsis};
  bool grows = false;
  for (const auto& [before, after] : borders) {
    const std::int64_t extent = x.shape()[added.size()];
    checked_setting("a border", before, -kLargestSetting);
    checked_setting("a border", after, -kLargestSetting);
    const std::int64_t start = std::max<std::int64_t>(-before, 0);
    const std::int64_t stop = extent + std::min<std::int64_t>(after, 0);
    const std::int64_t left = extent + before + after;
    if (left < 0) reject("borders of {} and {} cut more than all of {}", before, after, extent);
    // One end's cut may reach into the other's border.
    kept.emplace_back(slice(start, std::max(start, stop)));
    added.emplace_back(std::clamp<std::int64_t>(before, 0, left),
                       std::clamp<std::int64_t>(after, 0, left));
    grows = grows || before > 0 || after > 0;
  }
  return grows ? pad(x(kept), added, options) : x(kept);
}

Tensor lowest_of(DType dtype) {
  if (dtype == bool_) return false;
  return is_inexact(dtype) ? Tensor(-HUGE_VAL) : iinfo(dtype).min;
}

Tensor highest_of(DType dtype) {
  if (dtype == bool_) return true;
  return is_inexact(dtype) ? Tensor(HUGE_VAL) : iinfo(dtype).max;
}

}  // namespace jiffy::onnx
