// The modified Bessel functions: Taylor's series near 0, and a polynomial in 1 / x beyond.

#include <vector>

#include "jiffy/special/special.hpp"
#include "special/arithmetic.hpp"
#include "special/definition.hpp"
#include "special/polynomials.hpp"

namespace jiffy::special {
namespace {

Tensor bessel_formula(const Use& use) {
  constexpr double kFarStart = 16;
  constexpr int kTaylorTerms = 30;
  const Tensor& x = use.x[0];
  const std::int64_t order = use.variant;
  const Tensor size = abs(x);
  std::vector<double> taylor{order == 0 ? 1 : 0.5};
  for (std::int64_t k = 1; k < kTaylorTerms; ++k)
    taylor.insert(taylor.begin(), taylor.front() / static_cast<double>(4 * k * (k + order)));
  const Tensor near = exp(-size) * polynomial(taylor, x * x);
  const auto fit = order == 0 ? std::span<const double>(kBessel0) : kBessel1;
  const Tensor far = polynomial(fit, kFarStart / size) / sqrt(size);
  if (order == 0) return where(size < kFarStart, near, far);
  return where(size < kFarStart, x * near, where(x < 0, -far, far));
}

constexpr Function kI0e({.name = "i0e", .formula = bessel_formula, .is_wide = true});
constexpr Function kI1e({.name = "i1e", .formula = bessel_formula, .is_wide = true});

}  // namespace

Tensor i0e(const Tensor& x) { return kI0e({x}, 0); }

Tensor i1e(const Tensor& x) { return kI1e({x}, 1); }

}  // namespace jiffy::special
