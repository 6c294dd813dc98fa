// The logarithm of the gamma function, its derivatives, and the beta function. Each moves a small
// argument by the recurrence gamma(x + 1) = x gamma(x), and reflects a negative one.

#include "special/gamma.hpp"

#include <array>
#include <cfloat>
#include <cmath>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/special/special.hpp"
#include "special/arithmetic.hpp"
#include "special/definition.hpp"
#include "special/polynomials.hpp"

namespace jiffy::special {
namespace {

/// Where `kStirling` begins.
constexpr int kStirlingStart = 8;
constexpr std::int64_t kMaxPolygammaOrder = 100;

Tensor offset_from_integer(const Tensor& x) { return x - round(x); }

/// `abs(sin(pi x)) / pi`.
Tensor sine_size(const Tensor& x) {
  const Tensor r = offset_from_integer(x);
  return abs(r) * polynomial(kSinc, r * r);
}

/// `pi cot(pi x)`.
Tensor cotangent(const Tensor& x) {
  const Tensor r = offset_from_integer(x);
  const Tensor squared = r * r;
  return fused(2 * r, -2 * r, 1) * polynomial(kCotangent, squared) / (r * (1 - squared));
}

Tensor stirling_series(const Tensor& x) {
  const Tensor inverse = 1 / x;
  return inverse * polynomial(kStirling, inverse * inverse);
}

/// `stirling_series(x + a) - stirling_series(x)`, by Horner's rule for a divided difference.
Tensor stirling_change(const Tensor& x, const Tensor& a) {
  const Tensor u = 1 / x;
  const Tensor v = 1 / (x + a);
  Tensor value = kStirling64.front();
  Tensor slope = 0.0;
  for (const double coefficient : std::span(kStirling64).subspan(1)) {
    slope = fused(v * v, slope, value);
    value = fused(u * u, value, coefficient);
  }
  return -(a * v * u) * fused(v * (u + v), slope, value);
}

Tensor gammaln_formula(const Use& use) {
  const Tensor& x = use.x[0];
  const Tensor y = where(x < 0, 1 - x, x);
  const Tensor n = round(y);
  const Tensor z = y - n;
  // gamma(2 + z) is multiplied by this, or below 2 divided by it.
  Tensor factors = where(n < 1, fused(y, y, y), where(n < 2, y, 1));
  for (int k = 2; k < kStirlingStart; ++k) factors *= where(n > k, z + k, 1);
  const Tensor is_large = y >= kStirlingStart;
  const Tensor logarithm = log(where(is_large, y, factors));
  // Adding to 0, and not negating, makes gammaln(1) a positive zero.
  const Tensor small = fused(z, polynomial(kLogGamma, z), where(n < 2, 0 - logarithm, logarithm));
  const Tensor large = fused(y - 0.5, logarithm - 1, stirling_series(y) + (kLogRootOfTwoPi - 0.5));
  const Tensor value = where(is_large, large, small);
  const Tensor sine = sine_size(x);
  return where(x < 0, where(sine > 0, -log(sine) - value, inf), value);
}

Tensor digamma_formula(const Use& use) {
  const Tensor& x = use.x[0];
  const Tensor y = where(x < 0, 1 - x, x);
  const Tensor is_small = y < 6;
  // The sum of 1 / (y + k) for k below 6, in which the terms pair off from the ends.
  const Tensor u = y * (y + 5);
  const Tensor sum = fused(y, 2, 5) * fused(u, fused(u, 3, 20), 24) / (u * (u + 4) * (u + 6));
  const Tensor large = where(is_small, y + 6, y);
  const Tensor inverse = 1 / large;
  const Tensor tail = inverse * fused(inverse, polynomial(kDigammaTail, inverse * inverse), 0.5);
  const Tensor value = log(large) - tail - where(is_small, sum, 0);
  return where(x < 0, where(x == round(x), nan, value - cotangent(x)), value);
}

Tensor integer_power(const Tensor& x, std::int64_t n) {
  if (n == 1) return x;
  const Tensor half = square(integer_power(x, n / 2));
  return n % 2 == 0 ? half : half * x;
}

/// `n!` times the sum of `(y + k)^-(n + 1)` over k from 0: ten terms, and Euler and Maclaurin's
/// formula for the rest.
Tensor scaled_zeta(const Tensor& y, std::int64_t n) {
  constexpr int kTerms = 10;
  constexpr std::array kBernoulli{1.0 / 6,       -1.0 / 30,      1.0 / 42, -1.0 / 30,
                                  5.0 / 66,      -691.0 / 2730,  7.0 / 6,  -3617.0 / 510,
                                  43867.0 / 798, -174611.0 / 330};
  const auto order = static_cast<double>(n);
  std::vector<double> series;
  double factor = 1;
  for (double k = 0; const double bernoulli : kBernoulli) {
    factor *= (order + k) * (order + k + 1) / ((k + 1) * (k + 2));
    series.insert(series.begin(), bernoulli * factor);
    k += 2;
  }
  // The factorial's root goes inside the powers, which then overflow only if the result does.
  const double root = std::pow(std::tgamma(order + 1), 1 / (order + 1));
  const Tensor inverse = 1 / (y + kTerms);
  const Tensor correction = fused(inverse, polynomial(series, inverse * inverse), order / 2);
  Tensor sum = integer_power(root * inverse, n) * (root / order) * fused(inverse, correction, 1);
  for (int k = kTerms; k-- > 0;) sum += integer_power(root / (y + k), n + 1);
  return sum;
}

/// The derivative of `pi cot(pi x)` of order `n`. It is a polynomial in that function, whose own
/// derivative is minus its square and pi's.
Tensor cotangent_derivative(const Tensor& x, std::int64_t n) {
  std::vector<double> powers{0, 1};
  for (std::int64_t order = 0; order < n; ++order) {
    std::vector<double> next(powers.size() + 1);
    for (std::size_t k = 1; k < powers.size(); ++k) {
      next[k - 1] -= static_cast<double>(k) * powers[k] * pi * pi;
      next[k + 1] -= static_cast<double>(k) * powers[k];
    }
    powers = std::move(next);
  }
  std::vector<double> alternate;
  for (std::int64_t k = n + 1; k >= 0; k -= 2)
    alternate.push_back(powers[static_cast<std::size_t>(k)]);
  const Tensor c = cotangent(x);
  const Tensor even = polynomial(alternate, c * c);
  return n % 2 == 0 ? even * c : even;
}

Tensor polygamma_formula(const Use& use) {
  const Tensor& x = use.x[0];
  const std::int64_t n = use.variant;
  const Tensor size = scaled_zeta(where(x < 0, 1 - x, x), n);
  return where(x < 0, -size - cotangent_derivative(x, n), n % 2 == 0 ? -size : size);
}

Tensor positive_betaln(const Tensor& a, const Tensor& b) {
  const Tensor small = where(a < b, a, b);
  const RisingFactorial rising(where(a < b, b, a), small);
  const Tensor ratio = small / rising.base;
  return small * (log(where(ratio == 0, DBL_TRUE_MIN, ratio)) - 1) - log(small) / 2 +
         kLogRootOfTwoPi + stirling_error(small) - rising.rest;
}

/// Whichever of a, b and their sum are negative, reflection leaves one beta function of positive
/// arguments, and some sines.
Tensor betaln_formula(const Use& use) {
  const Arguments x = use.x;
  const Tensor low = where(x[0] < x[1], x[0], x[1]);
  const Tensor high = where(x[0] < x[1], x[1], x[0]);
  const Tensor sum = low + high;
  const Tensor is_plain = low > 0;
  const Tensor only_low = sum > 0;
  const Tensor both = high <= 0;
  const Tensor is_inverted = ~is_plain & (only_low | both);
  const Tensor value = positive_betaln(where(is_plain, low, where(is_inverted, 1 - low, 1 - sum)),
                                       where(is_inverted, where(both, 1 - high, sum), high));
  const Tensor low_sine = sine_size(low);
  const Tensor sum_sine = sine_size(offset_from_integer(low) + offset_from_integer(high));
  // A pole of gamma(low) cancels one of gamma(sum).
  const Tensor sines = where((low_sine == 0) & (sum_sine == 0), 1, sum_sine / low_sine);
  const Tensor factor = where(only_low, 1 / (high * low_sine),
                              where(both, sines / (sine_size(high) * (1 - sum)), sines));
  const Tensor finite = where(is_plain, value, where(is_inverted, -value, value) + log(factor));
  return where(is_plain & (high == inf), -inf, finite);
}

constexpr Function kGammaln({
    .name = "gammaln",
    .formula = gammaln_formula,
    .partial = [](const Use& use) { return digamma(use.x[0]); },
});

constexpr Function kDigamma({
    .name = "digamma",
    .formula = digamma_formula,
    .partial = [](const Use& use) { return polygamma(1, use.x[0]); },
});

constexpr Function kPolygamma({
    .name = "polygamma",
    .formula = polygamma_formula,
    .partial = [](const Use& use) { return polygamma(use.variant + 1, use.x[0]); },
    .is_wide = true,
});

constexpr Function kBetaln({.name = "betaln", .formula = betaln_formula, .is_wide = true});

}  // namespace

Tensor stirling_error(const Tensor& x) {
  return where(x < kStirlingStart, gammaln(x) - (x - 0.5) * log(x) + x - kLogRootOfTwoPi,
               stirling_series(x));
}

Tensor log_factorial(const Tensor& x) {
  return where(x < 0.5, x * polynomial(kLogGamma, x) - log1p(x), gammaln(1 + x));
}

Deviance::Deviance(const Tensor& k, const Tensor& mean, const Tensor& difference)
    : excess(difference / k) {
  // log1p(excess) is 2 atanh(w), whose first term cancels exactly.
  const Tensor inverse = 1 / (2 + excess);
  const Tensor w = excess * inverse;
  const Tensor shape = inverse * fused(w * inverse, -2 * polynomial(kAtanh, w * w), 1);
  curvature = shape / k;
  const Tensor ratio = mean / k;
  value = where(abs(w) <= 0.5, difference * (excess * shape),
                fused(-k, log(where(ratio > DBL_MAX, DBL_MAX, ratio)), difference));
}

RisingFactorial::RisingFactorial(const Tensor& x, const Tensor& a) {
  // The product of x + k, and how much greater that of x + a + k is.
  Tensor product = x;
  Tensor growth = a;
  for (int k = 1; k < kStirlingStart; ++k) {
    growth = fused(growth, x + k + a, product * a);
    product *= x + k;
  }
  const Tensor is_small = x < kStirlingStart;
  base = where(is_small, x + kStirlingStart, x);
  const Deviance deviance(base, base + a, a);
  rest = (a - 0.5) * log1p(deviance.excess) - deviance.value + stirling_change(base, a) -
         where(is_small, log1p(growth / product), 0);
}

Tensor gammaln(const Tensor& x) { return kGammaln({x}); }

Tensor digamma(const Tensor& x) { return kDigamma({x}); }

Tensor polygamma(std::int64_t n, const Tensor& x) {
  if (n < 0 || n > kMaxPolygammaOrder)
    fail("polygamma: the order must be from 0 to {}, not {}", kMaxPolygammaOrder, n);
  return n == 0 ? digamma(x) : kPolygamma({x}, n);
}

Tensor betaln(const Tensor& a, const Tensor& b) { return kBetaln({a, b}); }

}  // namespace jiffy::special
