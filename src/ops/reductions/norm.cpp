#include <cmath>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "ops/reductions/reduced_axes.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using detail::ReducedAxes;
using graph::Fn;

/// The largest magnitude is what a norm of positive order grows with, and the smallest one of
/// negative order. The largest of none is 0.
Tensor dominant(const Tensor& magnitudes, const ReducedAxes& over, double ord) {
  if (ord > 0 && over.count() == 0) return over.sum(magnitudes);
  return over.extreme(ord > 0 ? Fn::maximum : Fn::minimum, magnitudes);
}

/// The squares of a complex number's parts, unlike that of its magnitude, are smooth at 0.
Tensor euclidean_norm(const Tensor& x, const ReducedAxes& over) {
  const auto root = [&](const Tensor& y) {
    return detail::root_of_squares(
        over.sum(is_complex(y.dtype()) ? square(real(y)) + square(imag(y)) : square(y)));
  };
  // float64 holds the square of any narrower float, which saves a pass to find a scale.
  if (real_dtype(x.dtype()) != float64) return root(detail::convert(x, widest_type(x.dtype())));
  // A power of two scales without rounding.
  const Tensor largest =
      dominant(is_complex(x.dtype()) ? maximum(abs(real(x)), abs(imag(x))) : abs(x), over, 2);
  const Tensor scale =
      where(largest > 0x1p400, 0x1p-600, where(largest < 0x1p-400, 0x1p600, ones({}, float64)));
  return root(x * over.kept(scale)) / scale;
}

Tensor power_norm(const Tensor& x, const ReducedAxes& over, double ord) {
  const Tensor magnitudes = abs(detail::convert(x, widest_type(x.dtype())));
  if (over.count() == 0) return pow(over.sum(magnitudes), 1 / ord);
  // A norm is homogeneous, so the scale cancels and needs no gradient.
  const Tensor leader = detail::alias(dominant(magnitudes, over, ord), Fn::stop_gradient);
  const Tensor is_zero = leader == 0;
  const Tensor scale = where(is_zero | isinf(leader), 1, leader);
  const Tensor ratios = magnitudes / over.kept(scale);
  // A power's derivatives can be infinite at 0, so it is never given one.
  const Tensor is_skipped = (ratios == 0) | over.kept(is_zero);
  const Tensor total = over.sum(where(is_skipped, 0, pow(where(is_skipped, 1, ratios), ord)));
  return where(is_zero, 0, scale * pow(where(is_zero, 1, total), 1 / ord));
}

/// `x` in a dtype that arithmetic is done in.
Tensor as_components(const Tensor& x) {
  if (is_complex(x.dtype())) return detail::strong(x);
  return detail::convert(x, arithmetic_type(detail::statistic_dtype(x)));
}

Tensor norm_of_vector(const char* operation, const Tensor& x, const OptionalAxes& axes,
                      bool keepdims, double ord) {
  if (std::isnan(ord)) fail("{}: the order cannot be nan", operation);
  const ReducedAxes over(operation, x.shape(), axes);
  const detail::AuxiliaryScope auxiliary(detail::statistic_dtype(x) != float64);
  const Tensor components = as_components(x);
  const Tensor result = [&] {
    if (ord == 0) return over.sum(detail::convert(components != 0, int64));
    if (ord == 1) return over.sum(abs(components));
    if (ord == 2) return euclidean_norm(components, over);
    if (std::isinf(ord)) return dominant(abs(components), over, ord);
    return power_norm(components, over, ord);
  }();
  return over.kept(detail::convert(result, detail::statistic_dtype(x)), keepdims);
}

Tensor norm_of_matrix(const Tensor& x, const Axes& axes, bool keepdims, double ord) {
  if (std::abs(ord) != 1 && !std::isinf(ord)) {
    fail(
        "norm: a matrix norm's order must be 1, -1, inf or -inf, not {}; leave it out for the "
        "Frobenius norm, or use linalg's norm or vector_norm",
        ord);
  }
  const ReducedAxes both("norm", x.shape(), axes);
  const ReducedAxes line("norm", x.shape(), axes[std::isinf(ord) ? 1 : 0]);
  const Tensor sums = line.kept(line.sum(abs(as_components(x))));
  const Tensor result = dominant(sums, ReducedAxes("norm", sums.shape(), axes), ord);
  return both.kept(detail::convert(result, detail::statistic_dtype(x)), keepdims);
}

}  // namespace

Tensor detail::root_of_squares(const Tensor& total) {
  const Tensor is_zero = total == 0;
  return where(is_zero, 0, sqrt(where(is_zero, 1, total)));
}

Tensor vector_norm(const Tensor& x, const OptionalAxes& axes, bool keepdims, double ord) {
  return norm_of_vector("vector_norm", x, axes, keepdims, ord);
}

Tensor norm(const Tensor& x, std::optional<double> ord, const OptionalAxes& axes, bool keepdims) {
  const std::size_t count = axes.has_value() ? axes.value().size() : x.shape().size();
  if (!ord || count == 1) return norm_of_vector("norm", x, axes, keepdims, ord.value_or(2));
  if (count != 2) {
    fail("norm: an order needs one axis or two, not {} of shape {}; name them, or use vector_norm",
         count, x.shape());
  }
  return norm_of_matrix(x, axes.has_value() ? axes.value() : Axes{0, 1}, keepdims, *ord);
}

}  // namespace jiffy
