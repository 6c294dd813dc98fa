// The standard normal distribution.

#include <numbers>

#include "jiffy/special/special.hpp"
#include "special/arithmetic.hpp"
#include "special/definition.hpp"
#include "special/polynomials.hpp"

namespace jiffy::special {
namespace {

/// Further out, the density underflows in any dtype.
Tensor within_reach(const Tensor& x) { return clip(x, -40, 40); }

Tensor normal_density_formula(const Use& use) {
  const Tensor x = within_reach(use.x[0]);
  const Tensor squared = x * x;
  // The exponential would magnify the square's rounding error, so that is put back.
  return exp(-0.5 * squared) * fused(fused(x, x, -squared), -0.5 / kRootOfTwoPi, 1 / kRootOfTwoPi);
}

constexpr Function kNormalDensity({
    .name = "normal_density",
    .formula = normal_density_formula,
    .partial = [](const Use& use) { return -within_reach(use.x[0]) * use.result; },
});

/// The density at `z`, which is not negative, over the probability of exceeding it.
Tensor upper_hazard(const Tensor& z) {
  const Tensor inverse = 1 / (z + 4);
  return fused(inverse, polynomial(kHazardGap, fused(inverse, -8, 1)), z);
}

Tensor ndtr_formula(const Use& use) {
  constexpr double kFactor = -1 / std::numbers::sqrt2;
  const Tensor x = within_reach(use.x[0]);
  const Tensor z = x * kFactor;
  // Far out, erfc falls as exp(-z^2), which magnifies what rounding took from the factor and z.
  const double lost = x.dtype() == float32 ? -1.2101617e-8 : -6.268583589525109e-17;
  const Tensor residual = fused(x, lost, fused(x, kFactor, -z));
  return erfc(z) * fused(-relu(z), residual, 0.5);
}

Tensor log_ndtr_formula(const Use& use) {
  const Tensor& x = use.x[0];
  const Tensor hazard = upper_hazard(abs(x));
  const Tensor logarithm =
      log1p(where(x < 0, fused(hazard, kRootOfTwoPi, -1), -kNormalDensity({x}) / hazard));
  return where(x < 0, fused(-0.5 * x, x, -logarithm), logarithm);
}

Tensor log_ndtr_slope_formula(const Use& use) {
  const Tensor& x = use.x[0];
  const Tensor hazard = upper_hazard(magnitude(x));
  const Tensor density = kNormalDensity({x});
  return where(x < 0, hazard, density / (1 - density / hazard));
}

Tensor ndtri_formula(const Use& use) {
  const Tensor& p = use.x[0];
  const Tensor w = -log(4 * p * (1 - p));
  const Tensor far = where(w == inf, inf, sqrt(w) * polynomial(kQuantileFar, log(w) - 4.5));
  return (2 * p - 1) * where(w < 10, polynomial(kQuantileNear, w - 5), far);
}

constexpr Function kNdtr({
    .name = "ndtr",
    .formula = ndtr_formula,
    .partial = [](const Use& use) { return kNormalDensity({use.x[0]}); },
});

constexpr Function kLogNdtrSlope({.name = "log_ndtr_slope", .formula = log_ndtr_slope_formula});

constexpr Function kLogNdtr({
    .name = "log_ndtr",
    .formula = log_ndtr_formula,
    .partial = [](const Use& use) { return kLogNdtrSlope({use.x[0]}); },
});

constexpr Function kNdtri({
    .name = "ndtri",
    .formula = ndtri_formula,
    .partial = [](const Use& use) { return 1 / kNormalDensity({use.result}); },
});

}  // namespace

Tensor ndtr(const Tensor& x) { return kNdtr({x}); }

Tensor log_ndtr(const Tensor& x) { return kLogNdtr({x}); }

Tensor ndtri(const Tensor& p) { return kNdtri({p}); }

}  // namespace jiffy::special
