#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/ops/optional_axes.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/tensor/fields.hpp"
#include "jiffy/tensor/tensor.hpp"

// More reductions, under the rules of `ops/reduction.hpp`. As in `mean`, integers and bools are
// worked on in float64, and give float32.

namespace jiffy {

/// The largest element less the smallest.
Tensor ptp(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);

struct Average {
  Tensor mean;
  Tensor total_weight;
  JIFFY_FIELDS(mean, total_weight);
};

/// The weights have the shape of `x`, or of the axes in the order given. If they add up to 0, the
/// work fails.
Average average(const Tensor& x, const Tensor& weights, const OptionalAxes& axes = std::nullopt,
                bool keepdims = false);

// Of the elements at which a mask holds. It is broadcast to the shape of `x`.
Tensor mean_where(const Tensor& x, const Tensor& mask, const OptionalAxes& axes = std::nullopt,
                  bool keepdims = false);
Tensor var_where(const Tensor& x, const Tensor& mask, const OptionalAxes& axes = std::nullopt,
                 const VarianceOptions& options = {});
Tensor std_where(const Tensor& x, const Tensor& mask, const OptionalAxes& axes = std::nullopt,
                 const VarianceOptions& options = {});

/// NumPy's. The last five pick an element, and so keep the dtype.
enum class QuantileMethod : std::uint8_t {
  linear,
  midpoint,
  averaged_inverted_cdf,
  interpolated_inverted_cdf,
  hazen,
  weibull,
  median_unbiased,
  normal_unbiased,
  lower,
  higher,
  nearest,
  inverted_cdf,
  closest_observation,
};

struct QuantileOptions {
  QuantileMethod method = QuantileMethod::linear;
  bool keepdims = false;
};

// These give NaN if any element is, or if there are none.
Tensor median(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);
/// `q` is from 0 to 1, and its axes come first in the result.
Tensor quantile(const Tensor& x, const Tensor& q, const OptionalAxes& axes = std::nullopt,
                const QuantileOptions& options = {});
/// `q` is from 0 to 100.
Tensor percentile(const Tensor& x, const Tensor& q, const OptionalAxes& axes = std::nullopt,
                  const QuantileOptions& options = {});

// These leave out each NaN, whose gradient is 0. If nothing is left, a sum is 0, a product 1, a
// position an error when the work runs, and anything else NaN.
Tensor nansum(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);
Tensor nanprod(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);
Tensor nanmean(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);
Tensor nanvar(const Tensor& x, const OptionalAxes& axes = std::nullopt,
              const VarianceOptions& options = {});
Tensor nanstd(const Tensor& x, const OptionalAxes& axes = std::nullopt,
              const VarianceOptions& options = {});
Tensor nanmax(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);
Tensor nanmin(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);
Tensor nanargmax(const Tensor& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);
Tensor nanargmin(const Tensor& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);
/// Without an axis, of the flattened tensor.
Tensor nancumsum(const Tensor& x, std::optional<std::int64_t> axis = {});
Tensor nancumprod(const Tensor& x, std::optional<std::int64_t> axis = {});
Tensor nanmedian(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);
Tensor nanquantile(const Tensor& x, const Tensor& q, const OptionalAxes& axes = std::nullopt,
                   const QuantileOptions& options = {});
Tensor nanpercentile(const Tensor& x, const Tensor& q, const OptionalAxes& axes = std::nullopt,
                     const QuantileOptions& options = {});

struct CovarianceOptions {
  /// More variables, laid out as the others are.
  std::optional<Tensor> y = {};
  /// Whether a variable is a row, or else a column.
  bool rowvar = true;
  /// As in `VarianceOptions`.
  double correction = 1;
  /// How often each observation occurred, and how much it counts.
  std::optional<Tensor> fweights = {};
  std::optional<Tensor> aweights = {};
};

// A matrix with an element for each pair of variables, or a scalar if there is one variable.
Tensor cov(const Tensor& x, const CovarianceOptions& options = {});
Tensor corrcoef(const Tensor& x, const CovarianceOptions& options = {});

}  // namespace jiffy
