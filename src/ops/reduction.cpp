#include "jiffy/ops/reduction.hpp"

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using graph::Fn;

Axes every_axis(const Tensor& x) {
  Axes axes;
  for (std::int64_t axis = 0; axis < x.ndim(); ++axis) axes.push_back(axis);
  return axes;
}

std::int64_t term_count(const Tensor& x, AxisSet axes) {
  return element_count(without_axes(x.shape(), ~axes));
}

/// Gives the reduction of `x` its axes back, if asked to.
Tensor with_kept_axes(const Tensor& reduced, const Tensor& x, AxisSet axes, bool keepdims) {
  if (!keepdims) return reduced;
  Shape shape = x.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (has_axis(axes, axis)) shape[axis] = 1;
  }
  return detail::reshape(reduced, shape);
}

Tensor reduce(const char* operation, Fn combine, const Tensor& x, const Axes& axes, bool keepdims) {
  const AxisSet set = normalize_axes(operation, axes, x.shape().size());
  return with_kept_axes(detail::reduce(combine, detail::strong(x), set), x, set, keepdims);
}

Tensor extreme(const char* operation, Fn combine, const Tensor& x, const Axes& axes,
               bool keepdims) {
  if (term_count(x, normalize_axes(operation, axes, x.shape().size())) == 0) {
    fail("{}: axes {} of shape {} hold no elements to choose from", operation, axes, x.shape());
  }
  return reduce(operation, combine, x, axes, keepdims);
}

Tensor position_of_extreme(const char* operation, Fn combine, const Tensor& x, std::int64_t axis,
                           bool keepdims) {
  const Tensor values = detail::strong(x);
  const Tensor is_best =
      (values == extreme(operation, combine, values, axis, true)) | isnan(values);
  const std::int64_t extent = x.shape(axis);
  Shape along(Shape::filled(x.shape().size(), 1));
  along[normalize_axis(operation, axis, along.size())] = extent;
  const Tensor positions =
      detail::reshape(arange(extent, extent < INT32_MAX ? int32 : int64), along);
  return astype(min(where(is_best, positions, extent), axis, keepdims), int64);
}

}  // namespace

Tensor sum(const Tensor& x) { return sum(x, every_axis(x)); }
Tensor sum(const Tensor& x, const Axes& axes, bool keepdims) {
  if (is_floating(x.dtype())) return reduce("sum", Fn::add, x, axes, keepdims);
  const DType wide = is_unsigned_integer(x.dtype()) ? uint64 : int64;
  return reduce("sum", Fn::add, astype(x, wide), axes, keepdims);
}

Tensor mean(const Tensor& x) { return mean(x, every_axis(x)); }
Tensor mean(const Tensor& x, const Axes& axes, bool keepdims) {
  const AxisSet set = normalize_axes("mean", axes, x.shape().size());
  const Tensor total = sum(is_floating(x.dtype()) ? x : astype(x, float32), axes);
  return with_kept_axes(total / term_count(x, set), x, set, keepdims);
}

Tensor max(const Tensor& x) { return max(x, every_axis(x)); }
Tensor max(const Tensor& x, const Axes& axes, bool keepdims) {
  return extreme("max", Fn::maximum, x, axes, keepdims);
}
Tensor min(const Tensor& x) { return min(x, every_axis(x)); }
Tensor min(const Tensor& x, const Axes& axes, bool keepdims) {
  return extreme("min", Fn::minimum, x, axes, keepdims);
}

Tensor argmax(const Tensor& x) { return argmax(reshape(x, {x.size()}), 0); }
Tensor argmax(const Tensor& x, std::int64_t axis, bool keepdims) {
  return position_of_extreme("argmax", Fn::maximum, x, axis, keepdims);
}
Tensor argmin(const Tensor& x) { return argmin(reshape(x, {x.size()}), 0); }
Tensor argmin(const Tensor& x, std::int64_t axis, bool keepdims) {
  return position_of_extreme("argmin", Fn::minimum, x, axis, keepdims);
}

Tensor all(const Tensor& x) { return all(x, every_axis(x)); }
Tensor all(const Tensor& x, const Axes& axes, bool keepdims) {
  return reduce("all", Fn::minimum, astype(x, bool_), axes, keepdims);
}
Tensor any(const Tensor& x) { return any(x, every_axis(x)); }
Tensor any(const Tensor& x, const Axes& axes, bool keepdims) {
  return reduce("any", Fn::maximum, astype(x, bool_), axes, keepdims);
}

}  // namespace jiffy
