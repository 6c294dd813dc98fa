// The statistics of `statistics.hpp` that come from sorting.

#include "base/fail.hpp"
#include "everyday/arguments.hpp"
#include "jiffy/everyday/statistics.hpp"
#include "jiffy/ops/constants.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/sorting.hpp"
#include "jiffy/tensor/handle.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/reductions/reduced_axes.hpp"
#include "tensor/complex.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// The axes that are not reduced, and then the reduced elements in order, with NaN last.
Tensor sorted_samples(const char* operation, const Tensor& x, const detail::ReducedAxes& over) {
  detail::refuse_complex(operation, x.dtype());
  Axes order;
  for (const bool reduced : {false, true}) {
    for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
      if (has_axis(over.set(), axis) == reduced) order.push_back(static_cast<std::int64_t>(axis));
    }
  }
  Shape shape = without_axes(x.shape(), over.set());
  shape.push_back(std::max<std::int64_t>(over.count(), 1));
  const Tensor own = detail::strong(x);
  if (over.count() == 0) return full(shape, nan, detail::statistic_dtype(own));
  return sort(detail::reshape(detail::permute(own, order), shape));
}

/// Where a quantile lies among `n` sorted samples, counted from 0. Hyndman and Fan list the rules.
Tensor place_of_quantile(QuantileMethod method, const Tensor& q, const Tensor& n) {
  const auto continuous = [&](double alpha, double beta) {
    return n * q + (alpha + q * (1 - alpha - beta)) - 1;
  };
  const auto between = [](const Tensor& at) { return (floor(at) + ceil(at)) * 0.5; };
  switch (method) {
    case QuantileMethod::linear: break;
    case QuantileMethod::midpoint: return between((n - 1) * q);
    case QuantileMethod::averaged_inverted_cdf: return between(n * q) - 0.5;
    case QuantileMethod::interpolated_inverted_cdf: return continuous(0, 1);
    case QuantileMethod::hazen: return continuous(0.5, 0.5);
    case QuantileMethod::weibull: return continuous(0, 0);
    case QuantileMethod::median_unbiased: return continuous(1.0 / 3, 1.0 / 3);
    case QuantileMethod::normal_unbiased: return continuous(3.0 / 8, 3.0 / 8);
    case QuantileMethod::lower: return floor((n - 1) * q);
    case QuantileMethod::higher: return ceil((n - 1) * q);
    case QuantileMethod::nearest: return round((n - 1) * q);
    case QuantileMethod::inverted_cdf: return ceil(n * q) - 1;
    case QuantileMethod::closest_observation: return round(n * q) - 1;
  }
  return (n - 1) * q;
}

/// From the nearer end, so that both are exact. With an infinite one, the gap is of no use.
Tensor blended(const Tensor& a, const Tensor& b, const Tensor& share) {
  const Tensor gap = b - a;
  const Tensor is_finite = isfinite(gap);
  const Tensor step = where(is_finite, gap, 0);
  const Tensor near = where(share < 0.5, a + step * share, b - step * (1 - share));
  return where(is_finite | (share == 0), near, a * (1 - share) + b * share);
}

/// `q` as float64 fractions of `whole`.
Tensor checked_fractions(const char* operation, const Tensor& q, double whole) {
  const Tensor given = detail::cast(operation, q, float64);
  Tensor fractions = whole == 1 ? given : given / whole;
  if (detail::is_traced(given)) {
    return everyday::only_if((given >= 0) & (given <= whole), fractions,
                             text("{}: q must be from 0 to {}", operation, whole));
  }
  for (const double each : given.to_vector<double>()) {
    if (!(each >= 0 && each <= whole))
      fail("{}: q must be from 0 to {}, not {}", operation, whole, each);
  }
  return fractions;
}

Tensor quantiles(const char* operation, const Tensor& x, const Tensor& q, double whole,
                 const OptionalAxes& axes, const QuantileOptions& options, bool skips_nan) {
  const detail::ReducedAxes over(operation, x.shape(), axes);
  const everyday::Fractional work(operation, {x});
  const Tensor sorted = sorted_samples(operation, x, over);
  const std::size_t last = sorted.shape().size() - 1;
  const bool counts_vary = skips_nan && is_floating(x.dtype());
  const Tensor count = counts_vary
                           ? astype(maximum(sum(equal(sorted, sorted), -1, true), 1), float64)
                           : full({}, sorted.shape(-1), float64);
  const Tensor fractions = flatten(checked_fractions(operation, q, whole));
  const Tensor places = clip(place_of_quantile(options.method, fractions, count), 0, count - 1);
  const auto sample_at = [&](const Tensor& at) {
    return counts_vary ? take_along_axis(sorted, astype(at, int64))
                       : take(sorted, astype(at, int64), -1);
  };
  Tensor found = sample_at(places);
  if (options.method < QuantileMethod::lower) {
    const Tensor below = floor(places);
    found = work.out(blended(work.in(found), work.in(sample_at(minimum(below + 1, count - 1))),
                             work.in(places - below)));
  }
  if (!skips_nan && is_floating(x.dtype())) {
    const Tensor greatest = detail::range_along(sorted, last, sorted.shape(-1) - 1, 1);
    found = where(isnan(greatest), nan, found);
  }
  Shape shape = q.shape();
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
    if (!has_axis(over.set(), axis) || options.keepdims)
      shape.push_back(has_axis(over.set(), axis) ? 1 : x.shape()[axis]);
  }
  return jiffy::reshape(detail::move_axes(found, last, 0), shape);
}

}  // namespace

Tensor median(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  const detail::ReducedAxes over("median", x.shape(), axes);
  const everyday::Fractional work("median", {x});
  const Tensor sorted = sorted_samples("median", x, over);
  const std::int64_t count = sorted.shape(-1);
  const auto sample_at = [&](std::int64_t at) {
    return work.in(detail::position_along(sorted, sorted.shape().size() - 1, at));
  };
  Tensor middle = sample_at(count / 2);
  if (count % 2 == 0) {
    const Tensor other = sample_at(count / 2 - 1);
    const Tensor total = middle + other;
    middle = where(isinf(total), middle * 0.5 + other * 0.5, total * 0.5);
  }
  if (is_floating(x.dtype())) middle = where(isnan(sample_at(count - 1)), nan, middle);
  return over.kept(work.out(middle), keepdims);
}

Tensor nanmedian(const Tensor& x, const OptionalAxes& axes, bool keepdims) {
  return quantiles("nanmedian", x, 0.5, 1, axes, {.keepdims = keepdims}, true);
}

Tensor quantile(const Tensor& x, const Tensor& q, const OptionalAxes& axes,
                const QuantileOptions& options) {
  return quantiles("quantile", x, q, 1, axes, options, false);
}
Tensor percentile(const Tensor& x, const Tensor& q, const OptionalAxes& axes,
                  const QuantileOptions& options) {
  return quantiles("percentile", x, q, 100, axes, options, false);
}
Tensor nanquantile(const Tensor& x, const Tensor& q, const OptionalAxes& axes,
                   const QuantileOptions& options) {
  return quantiles("nanquantile", x, q, 1, axes, options, true);
}
Tensor nanpercentile(const Tensor& x, const Tensor& q, const OptionalAxes& axes,
                     const QuantileOptions& options) {
  return quantiles("nanpercentile", x, q, 100, axes, options, true);
}

}  // namespace jiffy
