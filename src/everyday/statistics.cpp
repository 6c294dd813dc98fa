#include "jiffy/everyday/statistics.hpp"

#include <utility>

#include "base/fail.hpp"
#include "everyday/arguments.hpp"
#include "jiffy/everyday/arranging.hpp"
#include "jiffy/ops/constants.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "ops/elementwise/operands.hpp"
#include "ops/reductions/reduced_axes.hpp"
#include "ops/shapes/joining.hpp"
#include "tensor/complex.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using everyday::Fractional;

/// The moments of the elements at which a mask holds.
class MaskedMoments {
 public:
  MaskedMoments(const char* operation, const Tensor& x, const Tensor& mask,
                const OptionalAxes& axes)
      : work_(operation, {x}), over_(operation, x.shape(), axes) {
    if (detail::common_shape(operation, mask.shape(), x.shape()) != x.shape())
      fail("{}: a mask of shape {} is larger than shape {}", operation, mask.shape(), x.shape());
    mask_ = detail::broadcast(astype(mask, bool_), x.shape());
    samples_ = where(mask_, work_.in(x), 0);
    count_ = work_.in(over_.sum(astype(mask_, over_.count() <= INT32_MAX ? int32 : int64)));
  }

  Tensor mean(bool keepdims) const {
    return finished(share(over_.sum(samples_), count_), keepdims);
  }

  Tensor spread(const VarianceOptions& options, bool takes_root) const {
    const Tensor centre = over_.kept(over_.sum(samples_) / maximum(count_, 1));
    const Tensor deviations = where(mask_, samples_ - centre, 0);
    const Tensor squares = is_complex(deviations.dtype())
                               ? square(real(deviations)) + square(imag(deviations))
                               : square(deviations);
    const Tensor variance = share(over_.sum(squares), count_ - options.correction);
    return finished(takes_root ? detail::root_of_squares(variance) : variance, options.keepdims);
  }

 private:
  /// NaN where the divisor is not positive, but with no NaN in the gradient.
  static Tensor share(const Tensor& total, const Tensor& divisor) {
    return where(divisor > 0, total / where(divisor > 0, divisor, 1), nan);
  }
  Tensor finished(const Tensor& result, bool keepdims) const {
    return over_.kept(work_.out(result), keepdims);
  }

  Fractional work_;
  detail::ReducedAxes over_;
  Tensor mask_;
  Tensor samples_;
  Tensor count_;
};

Tensor is_number(const Tensor& x) { return equal(x, x); }

Tensor with_nan_as(double value, const Tensor& x) {
  return is_inexact(x.dtype()) ? where(is_number(x), x, value) : x;
}

Tensor extreme_number(const char* operation, graph::Fn combine, const Tensor& x,
                      const OptionalAxes& axes, bool keepdims) {
  const detail::ReducedAxes over(operation, x.shape(), axes);
  const Tensor own = detail::strong(x);
  const Tensor best =
      over.extreme(combine, with_nan_as(combine == graph::Fn::maximum ? -inf : inf, own));
  if (!is_floating(x.dtype())) return over.kept(best, keepdims);
  return over.kept(where(over.extreme(graph::Fn::maximum, is_number(own)), best, nan), keepdims);
}

Tensor place_of_extreme_number(const char* operation, graph::Fn combine, const Tensor& x,
                               std::optional<std::int64_t> axis, bool keepdims) {
  const OptionalAxes axes = axis ? OptionalAxes(*axis) : std::nullopt;
  const Tensor best = extreme_number(operation, combine, x, axes, true);
  return everyday::only_if(is_number(best), argmax(x == best, axis, keepdims),
                           text("{}: there is nothing but NaN to choose from", operation));
}

/// The weights, with the rank of `x`.
Tensor aligned_weights(const Tensor& x, const Tensor& weights, const OptionalAxes& axes) {
  if (weights.shape() == x.shape()) return weights;
  Shape shape;
  Axes leading;
  if (axes.has_value()) {
    for (const std::int64_t axis : axes.value()) {
      leading.push_back(std::ssize(shape));
      shape.push_back(x.shape(axis));
    }
  }
  if (!axes.has_value() || weights.shape() != shape) {
    fail("average: weights of shape {} match neither shape {} nor the axes given", weights.shape(),
         x.shape());
  }
  shape.resize(x.shape().size(), 1);
  return moveaxis(jiffy::reshape(weights, shape), leading, axes.value());
}

/// Integers keep their digits beside floats too.
Fractional work_on(const char* operation, const Tensor& x, const CovarianceOptions& options) {
  const Tensor y = options.y.value_or(x);
  return {operation, {x, y}, is_inexact(x.dtype()) != is_inexact(y.dtype())};
}

/// A row for each variable, in the dtype that is worked in.
Tensor variables_of(const char* operation, const Tensor& x, const CovarianceOptions& options,
                    const Fractional& work) {
  const auto rows = [&](const Tensor& given) {
    if (given.ndim() > 2) fail("{}: shape {} has more than two axes", operation, given.shape());
    return work.in(given.ndim() == 2 && !options.rowvar ? transpose(given) : atleast_2d(given));
  };
  return options.y ? detail::join(operation, {rows(x), rows(*options.y)}, 0) : rows(x);
}

/// Of rows in the dtype that is worked in.
Tensor covariances(const char* operation, const Tensor& rows, const CovarianceOptions& options) {
  const std::int64_t count = rows.shape(1);
  if (!options.fweights && !options.aweights) {
    const Tensor centred = rows - mean(rows, 1, true);
    return matmul(centred, transpose(conj(centred))) /
           std::max(static_cast<double>(count) - options.correction, 0.0);
  }
  const auto checked = [&](const std::optional<Tensor>& given, bool are_whole) {
    if (!given) return ones({count}, real_dtype(rows.dtype()));
    if (given->shape() != Shape{count})
      fail("{}: weights of shape {} do not suit {} observations", operation, given->shape(), count);
    const Tensor weights = detail::cast(operation, *given, real_dtype(rows.dtype()));
    return everyday::only_if(
        are_whole ? weights == abs(round(weights)) : weights >= 0, weights,
        text("{}: a weight cannot be negative, nor a frequency a fraction", operation));
  };
  const Tensor importance = checked(options.aweights, false);
  const Tensor weights = checked(options.fweights, true) * importance;
  const Tensor total = sum(weights);
  const Tensor centred = rows - sum(rows * weights, 1, true) / total;
  return matmul(centred * weights, transpose(conj(centred))) /
         maximum(total - options.correction * sum(weights * importance) / total, 0);
}

Tensor scalar_if_single(const Tensor& matrix) {
  return matrix.size() == 1 ? jiffy::reshape(matrix, {}) : matrix;
}

}  // namespace

Tensor ptp(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  detail::check_kind("ptp", graph::kNumbers, x.dtype());
  const detail::ReducedAxes over("ptp", x.shape(), axes);
  const Tensor own = detail::strong(x);
  return over.kept(over.extreme(graph::Fn::maximum, own) - over.extreme(graph::Fn::minimum, own),
                   keepdims);
}

Average average(const Tensor& x, const Tensor& weights, const OptionalAxes& axes, bool keepdims) {
  const detail::ReducedAxes over("average", x.shape(), axes);
  const Fractional work("average", {x, weights});
  const Tensor aligned = work.in(aligned_weights(x, weights, axes));
  const Tensor total = over.sum(aligned);
  const Tensor result = everyday::only_if(total != 0, over.sum(work.in(x)*aligned) / total,
                                          "average: the weights add up to 0");
  return {over.kept(work.out(result), keepdims),
          over.kept(detail::broadcast(work.out(total), result.shape()), keepdims)};
}

Tensor mean_where(const Tensor& x, const Tensor& mask, const OptionalAxes& axes, bool keepdims) {
  return MaskedMoments("mean", x, mask, axes).mean(keepdims);
}
Tensor var_where(const Tensor& x, const Tensor& mask, const OptionalAxes& axes,
                 const VarianceOptions& options) {
  return MaskedMoments("var", x, mask, axes).spread(options, false);
}
Tensor std_where(const Tensor& x, const Tensor& mask, const OptionalAxes& axes,
                 const VarianceOptions& options) {
  return MaskedMoments("std", x, mask, axes).spread(options, true);
}

Tensor nansum(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  return sum(with_nan_as(0, x), axes, keepdims);
}
Tensor nanprod(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  return prod(with_nan_as(1, x), axes, keepdims);
}
Tensor nanmean(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  return MaskedMoments("nanmean", x, is_number(x), axes).mean(keepdims);
}
Tensor nanvar(const Tensor& x, const OptionalAxes& axes, const VarianceOptions& options) {
  return MaskedMoments("nanvar", x, is_number(x), axes).spread(options, false);
}
Tensor nanstd(const Tensor& x, const OptionalAxes& axes, const VarianceOptions& options) {
  return MaskedMoments("nanstd", x, is_number(x), axes).spread(options, true);
}
Tensor nanmax(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  return extreme_number("nanmax", graph::Fn::maximum, x, axes, keepdims);
}
Tensor nanmin(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  return extreme_number("nanmin", graph::Fn::minimum, x, axes, keepdims);
}
Tensor nanargmax(const Tensor& x, std::optional<std::int64_t> axis, bool keepdims) {
  return place_of_extreme_number("nanargmax", graph::Fn::maximum, x, axis, keepdims);
}
Tensor nanargmin(const Tensor& x, std::optional<std::int64_t> axis, bool keepdims) {
  return place_of_extreme_number("nanargmin", graph::Fn::minimum, x, axis, keepdims);
}
Tensor nancumsum(const Tensor& x, std::optional<std::int64_t> axis) {
  const everyday::Along along("nancumsum", x, axis);
  return cumulative_sum(with_nan_as(0, along.x), along.signed_axis());
}
Tensor nancumprod(const Tensor& x, std::optional<std::int64_t> axis) {
  const everyday::Along along("nancumprod", x, axis);
  return cumulative_prod(with_nan_as(1, along.x), along.signed_axis());
}

Tensor cov(const Tensor& x, const CovarianceOptions& options) {
  const Fractional work = work_on("cov", x, options);
  const Tensor rows = variables_of("cov", x, options, work);
  return scalar_if_single(work.out(covariances("cov", rows, options)));
}

Tensor corrcoef(const Tensor& x, const CovarianceOptions& options) {
  const Fractional work = work_on("corrcoef", x, options);
  const Tensor rows = variables_of("corrcoef", x, options, work);
  const Tensor matrix = covariances("corrcoef", rows, options);
  const Tensor scales = sqrt(real(diagonal(matrix)));
  const Tensor scaled = matrix / expand_dims(scales, 1) / scales;
  // Rounding can take one just past 1.
  const Tensor bounded = is_complex(scaled.dtype())
                             ? make_complex(clip(real(scaled), -1, 1), clip(imag(scaled), -1, 1))
                             : clip(scaled, -1, 1);
  return scalar_if_single(work.out(bounded));
}

}  // namespace jiffy
