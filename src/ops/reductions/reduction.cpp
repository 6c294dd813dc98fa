#include "jiffy/ops/reduction.hpp"

#include <algorithm>

#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/reductions/reduced_axes.hpp"
#include "tensor/bundle.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using detail::ReducedAxes;
using graph::Fn;

Tensor sum_as(std::optional<DType> dtype, const Tensor& x, const OptionalAxes& axes,
              bool keepdims) {
  const ReducedAxes over("sum", x.shape(), axes);
  return over.kept(over.sum(detail::cast("sum", x, detail::total_dtype("sum", x, dtype))),
                   keepdims);
}

/// `x` in the dtype that a statistic is computed in. float32 would drop a large integer's digits.
Tensor as_samples(const Tensor& x) {
  return is_inexact(x.dtype()) ? detail::widened(detail::strong(x)) : detail::convert(x, float64);
}

Tensor as_statistic(const Tensor& value, const Tensor& x, const ReducedAxes& over, bool keepdims) {
  const DType dtype = is_complex(value.dtype()) ? value.dtype() : detail::statistic_dtype(x);
  return over.kept(detail::convert(value, dtype), keepdims);
}

/// In two passes, since the mean of the squares less the square of the mean cancels.
Tensor variance(const Tensor& x, const ReducedAxes& over, double correction) {
  const Tensor samples = as_samples(x);
  if (is_complex(x.dtype()))
    return variance(real(samples), over, correction) + variance(imag(samples), over, correction);
  const Tensor deviations = samples - over.kept(over.sum(samples) / over.count());
  const double divisor = std::max(static_cast<double>(over.count()) - correction, 0.0);
  return over.sum(square(deviations)) / divisor;
}

Tensor extreme_value(const char* operation, Fn combine, const Tensor& x, const OptionalAxes& axes,
                     bool keepdims) {
  const ReducedAxes over(operation, x.shape(), axes);
  return over.kept(over.extreme(combine, detail::strong(x)), keepdims);
}

constexpr std::int64_t kLongSearch = 8192;

/// Along one axis, which is dropped.
Tensor first_extreme(Fn combine, const Tensor& values, std::size_t axis) {
  const std::int64_t count = values.shape()[axis];
  // Of a long vector, only the best of its blocks is read twice. The last overlaps its neighbour.
  constexpr std::int64_t kBlock = kLongSearch / 16;
  // Elementwise work would have to be stored for that, where two passes can fuse with it.
  const bool is_stored = detail::node_of(values).primitive.op != graph::Op::map;
  if (values.ndim() == 1 && count >= kLongSearch && is_stored) {
    const graph::View rows{{0}, {{0, kBlock}, {0, 1}}};
    const Tensor blocks = detail::view(values, rows, {count / kBlock, kBlock});
    const Tensor last = detail::reshape(values(slice(-kBlock, {})), {1, kBlock});
    const Tensor bests = concat(
        {detail::reduce(combine, blocks, axis_bit(1)), detail::reduce(combine, last, axis_bit(1))});
    const Tensor start =
        maximum(minimum(first_extreme(combine, bests, 0) * kBlock, count - kBlock), 0);
    return start + first_extreme(combine, values(dynamic_slice(start, kBlock)), 0);
  }
  const Tensor best = expand_dims(detail::reduce(combine, values, axis_bit(axis)), axis);
  const Tensor positions =
      detail::laid_along(detail::narrow_iota(count), axis, values.shape().size());
  Tensor found = where(values == best, positions, count);
  if (is_floating(values.dtype())) found = where(isnan(values), positions, found);
  return detail::convert(detail::reduce(Fn::minimum, found, axis_bit(axis)), int64);
}

/// In row-major order. A large tensor is not flattened, which could copy it.
Tensor first_extreme_of_all(Fn combine, const Tensor& values) {
  if (values.ndim() <= 1 || values.size() < kLongSearch)
    return first_extreme(combine, detail::reshape(values, {values.size()}), 0);
  const Tensor bests = detail::reduce(combine, values, all_axes(values.shape().size()) - 1);
  const Tensor row = maximum(minimum(first_extreme(combine, bests, 0), values.shape(0) - 1), 0);
  return row * (values.size() / values.shape(0)) + first_extreme_of_all(combine, values(row));
}

Tensor extreme_position(const char* operation, Fn combine, const Tensor& x,
                        std::optional<std::int64_t> axis, bool keepdims) {
  const ReducedAxes over(operation, x.shape(), axis ? OptionalAxes(*axis) : std::nullopt);
  over.check_has_extreme(x.dtype());
  const Tensor values = detail::strong(x);
  if (!axis) return over.kept(first_extreme_of_all(combine, values), keepdims);
  return over.kept(
      first_extreme(combine, values, normalize_axis(operation, *axis, x.shape().size())), keepdims);
}

Tensor truth(const char* operation, Fn combine, const Tensor& x, const OptionalAxes& axes,
             bool keepdims) {
  const ReducedAxes over(operation, x.shape(), axes);
  return over.kept(detail::reduce(combine, detail::convert(x, bool_), over.set()), keepdims);
}

}  // namespace

Tensor sum(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  return sum_as({}, x, axes, keepdims);
}
Tensor sum(const Tensor& x, const OptionalAxes& axes, DType dtype, bool keepdims) {
  return sum_as(dtype, x, axes, keepdims);
}

Tensor mean(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  const ReducedAxes over("mean", x.shape(), axes);
  const detail::AuxiliaryScope auxiliary(!is_inexact(x.dtype()));
  return as_statistic(over.sum(as_samples(x)) / over.count(), x, over, keepdims);
}

Tensor var(const Tensor& x, const OptionalAxes& axes, const VarianceOptions& options) {
  const ReducedAxes over("var", x.shape(), axes);
  const detail::AuxiliaryScope auxiliary(!is_inexact(x.dtype()));
  return as_statistic(variance(x, over, options.correction), x, over, options.keepdims);
}

Tensor std(const Tensor& x, const OptionalAxes& axes, const VarianceOptions& options) {
  const ReducedAxes over("std", x.shape(), axes);
  const detail::AuxiliaryScope auxiliary(!is_inexact(x.dtype()));
  const Tensor root = detail::root_of_squares(variance(x, over, options.correction));
  return as_statistic(root, x, over, options.keepdims);
}

Tensor max(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  return extreme_value("max", Fn::maximum, x, axes, keepdims);
}
Tensor min(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  return extreme_value("min", Fn::minimum, x, axes, keepdims);
}

Tensor argmax(const Tensor& x, std::optional<std::int64_t> axis, bool keepdims) {
  return detail::bundled<extreme_position>("argmax", Fn::maximum, x, axis, keepdims);
}
Tensor argmin(const Tensor& x, std::optional<std::int64_t> axis, bool keepdims) {
  return detail::bundled<extreme_position>("argmin", Fn::minimum, x, axis, keepdims);
}

Tensor all(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  return truth("all", Fn::minimum, x, axes, keepdims);
}
Tensor any(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  return truth("any", Fn::maximum, x, axes, keepdims);
}

Tensor count_nonzero(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  const ReducedAxes over("count_nonzero", x.shape(), axes);
  return over.kept(over.sum(detail::convert(detail::convert(x, bool_), int64)), keepdims);
}

}  // namespace jiffy
