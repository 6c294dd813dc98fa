#include "jiffy/ops/manipulation.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/fail.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {

using detail::strong;

Tensor reshape(const Tensor& x, const Shape& shape) {
  Shape result = shape;
  std::int64_t* unknown = std::ranges::find(result, -1);
  if (unknown != result.end()) *unknown = 1;
  if (std::ranges::find(result, -1) != result.end()) {
    fail("reshape: shape {} can have only one extent of -1", shape);
  }
  check_shape("reshape", result);
  const std::int64_t known = element_count(result);
  if (unknown != result.end()) {
    if (known == 0) fail("reshape: any extent would do for the -1 in shape {}; give it", shape);
    *unknown = x.size() / known;
  }
  if (element_count(result) != x.size()) {
    fail("reshape: the {} elements of shape {} do not make shape {}", x.size(), x.shape(), shape);
  }
  return detail::reshape(strong(x), result);
}

Tensor flatten(const Tensor& x, std::int64_t start, std::int64_t end) {
  const Shape source = x.ndim() == 0 ? Shape{1} : x.shape();
  const std::size_t first = normalize_axis("flatten", start, source.size());
  const std::size_t last = normalize_axis("flatten", end, source.size());
  if (first > last) fail("flatten: axis {} comes after axis {} in shape {}", start, end, source);
  const Dims extents = source;
  Shape shape(extents.first(first));
  shape.push_back(element_count(extents.subspan(first, last + 1 - first)));
  shape.append(extents.subspan(last + 1));
  return detail::reshape(strong(x), shape);
}

Shape broadcast_shapes(const std::vector<Shape>& shapes) {
  Shape result;
  for (const Shape& shape : shapes) result = broadcast_shapes("broadcast_shapes", result, shape);
  return result;
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  check_shape("broadcast_to", shape);
  if (broadcast_shapes("broadcast_to", x.shape(), shape) != shape) {
    fail("broadcast_to: shape {} is larger than {}", x.shape(), shape);
  }
  return detail::broadcast(strong(x), shape);
}

std::vector<Tensor> broadcast_arrays(const std::vector<Tensor>& tensors) {
  Shape shape;
  for (const Tensor& x : tensors) shape = broadcast_shapes("broadcast_arrays", shape, x.shape());
  std::vector<Tensor> views = tensors;
  for (Tensor& x : views) x = detail::broadcast(strong(x), shape);
  return views;
}

Tensor permute_dims(const Tensor& x, const Axes& axes) {
  const std::size_t rank = x.shape().size();
  if (normalize_axes("permute_dims", axes, rank) != all_axes(rank)) {
    fail("permute_dims: {} must name each axis of shape {} once", axes, x.shape());
  }
  Axes order = axes;
  for (std::int64_t& axis : order) axis += axis < 0 ? x.ndim() : 0;
  return detail::permute(x, order);
}

Tensor moveaxis(const Tensor& x, const Axes& source, const Axes& destination) {
  if (source.size() != destination.size()) {
    fail("moveaxis: axes {} need as many positions, not {}", source, destination);
  }
  const std::size_t rank = x.shape().size();
  const AxisSet moved = normalize_axes("moveaxis", source, rank);
  const AxisSet taken = normalize_axes("moveaxis", destination, rank);
  auto order = Axes::filled(rank, 0);
  for (std::size_t at = 0; at < source.size(); ++at) {
    order[normalize_axis("moveaxis", destination[at], rank)] =
        source[at] + (source[at] < 0 ? x.ndim() : 0);
  }
  for (std::size_t position = 0, next = 0; position < rank; ++position) {
    if (has_axis(taken, position)) continue;
    while (has_axis(moved, next)) ++next;
    order[position] = static_cast<std::int64_t>(next++);
  }
  return detail::permute(x, order);
}

Tensor swapaxes(const Tensor& x, std::int64_t axis1, std::int64_t axis2) {
  const std::size_t rank = x.shape().size();
  auto order = Axes::filled(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[normalize_axis("swapaxes", axis1, rank)],
            order[normalize_axis("swapaxes", axis2, rank)]);
  return detail::permute(x, order);
}

Tensor transpose(const Tensor& x) {
  Axes order;
  for (std::int64_t axis = x.ndim(); axis-- > 0;) order.push_back(axis);
  return detail::permute(x, order);
}

Tensor matrix_transpose(const Tensor& x) {
  const std::size_t rank = x.shape().size();
  if (rank < 2) fail("matrix_transpose: shape {} has fewer than two axes", x.shape());
  return detail::move_axes(x, rank - 1, rank - 2);
}

Tensor expand_dims(const Tensor& x, const Axes& axes) {
  const std::size_t rank = x.shape().size() + axes.size();
  const AxisSet added = normalize_axes("expand_dims", axes, rank);
  Shape shape;
  for (std::size_t axis = 0, next = 0; axis < rank; ++axis) {
    shape.push_back(has_axis(added, axis) ? 1 : x.shape()[next++]);
  }
  return detail::reshape(strong(x), shape);
}

Tensor squeeze(const Tensor& x, const Axes& axes) {
  const AxisSet dropped = normalize_axes("squeeze", axes, x.shape().size());
  if (element_count(without_axes(x.shape(), ~dropped)) != 1) {
    fail("squeeze: axes {} of shape {} must all have extent 1", axes, x.shape());
  }
  return detail::reshape(x, without_axes(x.shape(), dropped));
}

Tensor flip(const Tensor& x, const OptionalAxes& axes) {
  const Shape& shape = x.shape();
  const AxisSet flipped = axes.has_value() ? normalize_axes("flip", axes.value(), shape.size())
                                           : all_axes(shape.size());
  graph::View mirror = graph::View::origin(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (has_axis(flipped, axis)) mirror.start[axis] = shape[axis] - 1;
    mirror.add_axis(shape[axis], axis, has_axis(flipped, axis) ? -1 : 1);
  }
  return detail::view(strong(x), mirror, shape);
}

}  // namespace jiffy
