#pragma once

#include "jiffy/tensor/tensor.hpp"

// The inverse distribution function of a standard normal restricted to [lower, upper]. Everything
// is float64, and `u` is in (0, 1). Rounding may put a result just outside the bounds.

namespace jiffy::detail {

/// Beyond this, `erf` is too close to 1 to tell values apart.
inline constexpr double kNormalTail = 4;

/// For an interval that does not lie wholly in a tail.
Tensor central_normal_quantile(const Tensor& u, const Tensor& lower, const Tensor& upper);
/// For any interval, at several times the cost.
Tensor truncated_normal_quantile(const Tensor& u, const Tensor& lower, const Tensor& upper);

}  // namespace jiffy::detail
