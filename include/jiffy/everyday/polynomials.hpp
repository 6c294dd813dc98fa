#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/tensor/fields.hpp"
#include "jiffy/tensor/tensor.hpp"

// A polynomial is a vector of coefficients, with the highest power first. Leading zeros stay, so
// that lengths do not depend on the data. The product of two is `convolve`.

namespace jiffy {

/// The values at `x`. If `p` has more axes, those are broadcast with `x`.
Tensor polyval(const Tensor& p, const Tensor& x);
Tensor polyadd(const Tensor& p, const Tensor& q);
Tensor polysub(const Tensor& p, const Tensor& q);

struct PolynomialDivision {
  Tensor quotient;
  /// No longer than the divisor less one, but never empty.
  Tensor remainder;
  JIFFY_FIELDS(quotient, remainder);
};
PolynomialDivision polydiv(const Tensor& p, const Tensor& divisor);

Tensor polyder(const Tensor& p, std::int64_t order = 1);
/// Integrates so many times. There is one constant of integration, or one for each time.
Tensor polyint(const Tensor& p, std::int64_t order = 1, const Tensor& constants = 0);

/// The polynomial with these roots, or a square matrix's characteristic polynomial.
Tensor poly(const Tensor& x);
/// They are complex, and in the order of `linalg::eigvals`. Dropping leading zeros reads `p`.
/// Without that, `p` may be traced, and a leading zero gives NaN.
Tensor roots(const Tensor& p, bool strip_zeros = true);

/// A row of the powers of each element, from `count - 1` down to 0, or up.
Tensor vander(const Tensor& x, std::optional<std::int64_t> count = {}, bool increasing = false);

struct PolyfitOptions {
  /// One for each point. They multiply the errors before those are squared.
  std::optional<Tensor> weights = {};
  /// As `linalg::lstsq`'s `rtol`, in float64.
  std::optional<Tensor> rcond = {};
  bool with_covariance = false;
};

struct PolynomialFit {
  Tensor coefficients;
  /// These are as in `linalg::lstsq`, with the columns scaled to length 1.
  Tensor residuals;
  Tensor rank;
  Tensor singular_values;
  /// The coefficients' covariance if each weighted error has variance 1. Empty unless asked for.
  Tensor covariance;
  JIFFY_FIELDS(coefficients, residuals, rank, singular_values, covariance);
};

/// The least-squares fit to a vector `y`, or to each of its columns. It is found in float64.
PolynomialFit polyfit(const Tensor& x, const Tensor& y, std::int64_t degree,
                      const PolyfitOptions& options = {});

}  // namespace jiffy
