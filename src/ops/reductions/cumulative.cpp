// Totals that are taken in order, by a loop. A product needs that: once a factor is 0, no later
// overflow may make it NaN. And the loop's gradient never divides, so it is right at zeros.

#include "jiffy/ops/cumulative.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "jiffy/tensor/loop.hpp"
#include "ops/elementwise/common_dtype.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/reductions/reduced_axes.hpp"
#include "ops/shapes/joining.hpp"
#include "tensor/bundle.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using graph::Fn;

/// An axis up to this long is unrolled, so that it fuses with the work around it.
constexpr std::int64_t kMaxUnrolledTerms = 8;

/// Combines terms, which are a tensor's slices along axis 0, by `add` or `multiply`. There is at
/// least one. Unrolled or looped, the order is the same, and so is every bit.
class RunningTotal {
 public:
  RunningTotal(Fn combine, DType dtype)
      : combine_(combine),
        dtype_(dtype),
        carried_(combine == Fn::add && is_inexact(dtype) ? widest_type(dtype)
                                                         : arithmetic_type(dtype)) {}

  Tensor last(const Tensor& terms) const {
    const Tensor start = initial(terms);
    if (terms.shape(0) <= kMaxUnrolledTerms) return rounded(after_all(start, terms));
    return rounded(over_terms(start, terms).front());
  }

  Tensor each(const Tensor& terms) const {
    Tensor total = initial(terms);
    if (terms.shape(0) > kMaxUnrolledTerms) return over_terms(total, terms).back();
    std::vector<Tensor> totals;
    for (const Tensor& term : unstack(terms)) {
      total = after(total, term);
      totals.push_back(rounded(total));
    }
    return stack(totals);
  }

 private:
  /// Adding -0, unlike 0, changes nothing.
  double identity() const { return combine_ == Fn::add ? -0.0 : 1.0; }
  Tensor initial(const Tensor& terms) const {
    return full(without_axes(terms.shape(), axis_bit(0)), identity(), carried_);
  }
  Tensor rounded(const Tensor& total) const { return detail::convert(total, dtype_); }

  Tensor after(const Tensor& total, const Tensor& term) const {
    const detail::AuxiliaryScope auxiliary(real_dtype(dtype_) != float64);
    return detail::map(combine_, {total, detail::convert(term, carried_)}, carried_);
  }
  Tensor after_all(Tensor total, const Tensor& terms) const {
    for (const Tensor& term : unstack(terms)) total = after(total, term);
    return total;
  }

  /// The last total, and the stack of those after each term, rounded.
  std::vector<Tensor> over_terms(const Tensor& start, const Tensor& terms) const {
    const auto step = [&](std::span<const Tensor> in) {
      const Tensor total = after(in[0], in[1]);
      return std::vector{total, rounded(total)};
    };
    return detail::scan_leaves(step, {&start, 1}, {&terms, 1}, {});
  }

  Fn combine_;
  DType dtype_;
  DType carried_;
};

Tensor cumulative(const char* operation, Fn combine, const Tensor& x,
                  std::optional<std::int64_t> axis, std::optional<DType> asked,
                  bool includes_initial) {
  if (!axis && x.ndim() > 1) {
    fail("{}: shape {} has several axes; name one, or flatten it", operation, x.shape());
  }
  const DType dtype = detail::total_dtype(operation, x, asked);
  const Tensor typed = detail::cast(operation, x, dtype);
  const Tensor terms = axis ? typed : flatten(typed);
  const std::size_t along = normalize_axis(operation, axis.value_or(0), terms.shape().size());
  Tensor totals = terms;
  if (terms.size() > 0) {
    const Tensor leading = detail::move_axes(terms, along, 0);
    totals = detail::move_axes(RunningTotal(combine, dtype).each(leading), 0, along);
  }
  if (!includes_initial) return totals;
  Shape edge = totals.shape();
  edge[along] = 1;
  return detail::join(operation, {full(edge, combine == Fn::add ? 0 : 1, dtype), totals}, along);
}

Tensor prod_as(std::optional<DType> dtype, const Tensor& x, const OptionalAxes& axes,
               bool keepdims) {
  const detail::ReducedAxes over("prod", x.shape(), axes);
  Tensor typed = detail::cast("prod", x, detail::total_dtype("prod", x, dtype));
  const Shape rest = without_axes(x.shape(), over.set());
  if (x.size() == 0) return over.kept(ones(rest, typed.dtype()), keepdims);
  if (over.set() == 0) return typed;
  Axes order;
  for (const bool reduced : {true, false}) {
    for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
      if (has_axis(over.set(), axis) == reduced) order.push_back(static_cast<std::int64_t>(axis));
    }
  }
  Shape shape{over.count()};
  shape.append(rest);
  const Tensor factors = detail::reshape(detail::permute(typed, order), shape);
  return over.kept(RunningTotal(Fn::multiply, typed.dtype()).last(factors), keepdims);
}

/// `x`, between what the options put before and after it.
Tensor with_ends(const Tensor& x, std::size_t axis, const DiffOptions& options) {
  std::vector<Tensor> parts;
  for (const Tensor& part : {options.prepend, x, options.append}) {
    if (part.has_value()) parts.push_back(part);
  }
  if (parts.size() == 1) return x;
  const DType dtype = detail::common_dtype("diff", parts);
  Shape edge = x.shape();
  edge[axis] = 1;
  for (Tensor& part : parts) {
    if (part.ndim() == 0) part = detail::broadcast(detail::cast("diff", part, dtype), edge);
  }
  return detail::join("diff", parts, axis);
}

}  // namespace

Tensor prod(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  return detail::bundled<prod_as>(std::optional<DType>(), x, axes, keepdims);
}
Tensor prod(const Tensor& x, const OptionalAxes& axes, DType dtype, bool keepdims) {
  return detail::bundled<prod_as>(dtype, x, axes, keepdims);
}

Tensor cumulative_sum(const Tensor& x, std::optional<std::int64_t> axis,
                      const CumulativeOptions& options) {
  return detail::bundled<cumulative>("cumulative_sum", Fn::add, x, axis, options.dtype,
                                     options.include_initial);
}
Tensor cumulative_prod(const Tensor& x, std::optional<std::int64_t> axis,
                       const CumulativeOptions& options) {
  return detail::bundled<cumulative>("cumulative_prod", Fn::multiply, x, axis, options.dtype,
                                     options.include_initial);
}

Tensor diff(const Tensor& x, const DiffOptions& options) {
  const std::size_t axis = normalize_axis("diff", options.axis, x.shape().size());
  if (options.n < 0) fail("diff: the order n cannot be {}", options.n);
  const Tensor whole = with_ends(x, axis, options);
  const std::int64_t extent = whole.shape()[axis];
  const std::int64_t left = std::max<std::int64_t>(extent - options.n, 0);
  if (left == 0 || whole.size() == 0) return detail::range_along(whole, axis, 0, left);
  Tensor result = detail::widened(whole);
  for (std::int64_t count = extent - 1; count >= left; --count) {
    const Tensor later = detail::range_along(result, axis, 1, count);
    const Tensor earlier = detail::range_along(result, axis, 0, count);
    result = whole.dtype() == bool_ ? later != earlier : later - earlier;
  }
  return detail::convert(result, whole.dtype());
}

}  // namespace jiffy
