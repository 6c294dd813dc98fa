#include "ops/reductions/reduced_axes.hpp"

#include "base/fail.hpp"
#include "tensor/complex.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy::detail {

ReducedAxes::ReducedAxes(const char* operation, const Shape& shape, const OptionalAxes& axes)
    : operation_(operation),
      shape_(shape),
      set_(axes.has_value() ? normalize_axes(operation, axes.value(), shape.size())
                            : all_axes(shape.size())) {}

Tensor ReducedAxes::sum(const Tensor& x) const { return reduce(graph::Fn::add, x, set_); }

Tensor ReducedAxes::extreme(graph::Fn combine, const Tensor& x) const {
  check_has_extreme(x.dtype());
  return reduce(combine, x, set_);
}

void ReducedAxes::check_has_extreme(DType dtype) const {
  refuse_complex(operation_, dtype);
  if (count() > 0) return;
  Axes axes;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    if (has_axis(set_, axis)) axes.push_back(static_cast<std::int64_t>(axis));
  }
  fail("{}: axes {} of shape {} hold no elements to choose from", operation_, axes, shape_);
}

Tensor ReducedAxes::kept(const Tensor& reduced, bool keepdims) const {
  if (!keepdims) return reduced;
  Shape shape = shape_;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (has_axis(set_, axis)) shape[axis] = 1;
  }
  return detail::reshape(reduced, shape);
}

DType total_dtype(const char* operation, const Tensor& x, std::optional<DType> asked) {
  if (asked == bool_) fail("{}: the dtype cannot be bool; use any or all", operation);
  if (asked) return *asked;
  if (is_inexact(x.dtype())) return settle(type_of(x));
  return is_unsigned_integer(x.dtype()) ? uint64 : int64;
}

DType statistic_dtype(const Tensor& x) {
  return is_inexact(x.dtype()) ? real_dtype(settle(type_of(x))) : float32;
}

}  // namespace jiffy::detail
