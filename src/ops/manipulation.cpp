#include "jiffy/ops/manipulation.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {

using detail::strong;
using graph::View;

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

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  check_shape("broadcast_to", shape);
  if (broadcast_shapes("broadcast_to", x.shape(), shape) != shape) {
    fail("broadcast_to: shape {} is larger than {}", x.shape(), shape);
  }
  return detail::broadcast(strong(x), shape);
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

Tensor flip(const Tensor& x, const Axes& axes) {
  const AxisSet flipped = normalize_axes("flip", axes, x.shape().size());
  std::vector<Index> indices;
  indices.reserve(x.shape().size());
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
    indices.emplace_back(slice({}, {}, has_axis(flipped, axis) ? -1 : 1));
  }
  return x(indices);
}

Tensor concat(const std::vector<Tensor>& tensors, std::int64_t axis) {
  if (tensors.empty()) fail("concat: there are no tensors to join");
  const Shape& first = tensors.front().shape();
  const std::size_t along = normalize_axis("concat", axis, first.size());
  DType dtype = tensors.front().dtype();
  Shape shape = first;
  shape[along] = 0;
  for (const Tensor& part : tensors) {
    if (part.shape().size() != first.size() ||
        without_axes(part.shape(), axis_bit(along)) != without_axes(first, axis_bit(along))) {
      fail("concat: shapes {} and {} may differ only along axis {}", first, part.shape(), along);
    }
    dtype = detail::promote("concat", {dtype, false}, detail::type_of(part)).dtype;
    shape[along] += part.shape()[along];
    check_shape("concat", shape);
  }
  Tensor result = zeros(shape, dtype);
  std::int64_t start = 0;
  for (const Tensor& part : tensors) {
    View place = View::identity(part.shape());
    place.start[along] = start;
    start += part.shape()[along];
    result = detail::fill(result, place, detail::convert(part, dtype));
  }
  return result;
}

Tensor stack(const std::vector<Tensor>& tensors, std::int64_t axis) {
  if (tensors.empty()) fail("stack: there are no tensors to join");
  detail::Type type = detail::type_of(tensors.front());
  for (const Tensor& part : tensors) {
    if (part.shape() != tensors.front().shape()) {
      fail("stack: shapes {} and {} differ", tensors.front().shape(), part.shape());
    }
    type = detail::promote("stack", type, detail::type_of(part));
  }
  normalize_axis("stack", axis, tensors.front().shape().size() + 1);
  std::vector<Tensor> parts;
  parts.reserve(tensors.size());
  for (const Tensor& part : tensors) {
    parts.push_back(expand_dims(detail::cast("stack", part, detail::settle(type)), axis));
  }
  return concat(parts, axis);
}

}  // namespace jiffy
