#include "everyday/arguments.hpp"

#include <utility>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/tensor/handle.hpp"
#include "ops/elementwise/common_dtype.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/indexing/lookup.hpp"
#include "ops/shapes/joining.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"

namespace jiffy::everyday {

void require_vector(const char* operation, const char* what, const Tensor& x) {
  if (x.ndim() != 1) fail("{}: {} must have one axis, not shape {}", operation, what, x.shape());
}

void refuse_traced(const char* operation, const Tensor& x, const char* remedy) {
  detail::Trace::check_not_leaked(detail::node_of(x));
  if (!detail::is_traced(x)) return;
  fail(Error::Kind::type,
       "{}: the result's shape depends on the data, and this {}{} is traced, so it has none yet; "
       "{}, or call it outside jit, vmap and loops",
       operation, x.dtype(), x.shape(), remedy);
}

Tensor only_if(const Tensor& holds, const Tensor& x, std::string message) {
  return detail::unless_culprit(x, detail::convert(~all(holds), int64), Error::Kind::value,
                                std::move(message));
}

Along::Along(const char* operation, const Tensor& tensor, std::optional<std::int64_t> given)
    : x(given ? tensor : detail::reshape(detail::strong(tensor), {tensor.size()})),
      axis(normalize_axis(operation, given.value_or(0), x.shape().size())) {}

Tensor Along::part(std::int64_t start, std::int64_t stop) const {
  return detail::range_along(x, axis, start, stop - start);
}

Shape Along::shape_with(std::int64_t count) const {
  Shape shape = x.shape();
  shape[axis] = count;
  return shape;
}

Fractional::Fractional(const char* operation, std::initializer_list<Tensor> operands, bool is_wide)
    : common_(detail::common_dtype(operation, std::span(operands.begin(), operands.size()))),
      result_(is_inexact(common_) ? real_dtype(common_) : float32),
      work_(is_inexact(common_) && !is_wide ? arithmetic_type(result_) : float64),
      scope_(result_ != float64) {}

Tensor Fractional::in(const Tensor& x) const {
  return detail::convert(x, is_complex(x.dtype()) ? complex_dtype(work_) : work_);
}

Tensor Fractional::out(const Tensor& x) const {
  return detail::convert(x, is_complex(x.dtype()) ? complex_dtype(result_) : result_);
}

Tensor positions_of(const char* operation, const Tensor& mask, std::optional<std::int64_t> size) {
  if (!size) {
    refuse_traced(operation, mask, "give it a size");
    return detail::flat_positions(operation, mask);
  }
  check_shape(operation, {*size});
  const Tensor flags = astype(flatten(mask), bool_);
  // What is not wanted goes to a spare place at the end.
  const Tensor places = where(flags, minimum(cumulative_sum(flags) - 1, *size), *size);
  const Tensor positions =
      detail::scatter(graph::Fn::copy, full({*size + 1}, mask.size()), places, arange(mask.size()));
  return detail::range_along(positions, 0, 0, *size);
}

Tensor picked(const char* operation, const Along& along, const Tensor& positions,
              const FixedSize& fixed, const Tensor& fill) {
  if (!fixed.size) return detail::gather(along.x, positions, {along.axis});
  const Tensor padding = detail::spread_over(
      operation, detail::cast(operation, fixed.fill_value.value_or(fill), along.x.dtype()),
      along.shape_with(1));
  return detail::gather(detail::join(operation, {along.x, padding}, along.axis), positions,
                        {along.axis});
}

}  // namespace jiffy::everyday
