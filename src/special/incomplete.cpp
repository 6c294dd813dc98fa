// The incomplete gamma and beta functions. The gamma distribution is the limit of the beta for a
// large b, so both have the same three cases, each with a fixed number of terms.
//
// - Near an end where the density's exponent is small: a power series, for the logarithm of the
//   probability. Both tails follow from that without cancelling, however lopsided they are.
// - Near the mean of a narrow distribution: Temme's uniform expansion about the normal.
// - Elsewhere: a continued fraction or a series, for the tail that lies away from the mean.
//
// A series or a fraction is summed backwards, as a numerator and a denominator, which spares a
// division for each term.

#include "special/incomplete.hpp"

#include <cfloat>
#include <numbers>
#include <numeric>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "jiffy/special/special.hpp"
#include "special/arithmetic.hpp"
#include "special/definition.hpp"
#include "special/gamma.hpp"
#include "special/polynomials.hpp"

namespace jiffy::special {
namespace {

/// The power series takes exponents and scaled distances from the end up to this.
constexpr double kSeriesLimit = 3;
constexpr int kSeriesTerms = 28;
constexpr int kFractionTerms = 30;
/// The uniform expansion takes a `Spread::size` from this.
constexpr double kUniformStart = 12;

/// Where a point lies in a distribution.
struct Spread {
  /// `a`, or `a b / (a + b)`.
  Tensor size;
  /// In proportion to the point less the mean.
  Tensor distance;
  /// As in a `Deviance`, for that distance.
  Tensor deviance;
  Tensor curvature;
  Tensor is_central;
  /// The logarithm of the density times `x`, or times `x (1 - x)`.
  Tensor log_weight;
};

Tensor is_central(const Deviance& deviance) {
  return (deviance.excess > -2.0 / 3) & (deviance.excess < 1.3);
}

Tensor log_weight_of(const Tensor& size, const Tensor& stirling_errors, const Tensor& deviance) {
  return log(size) / 2 - kLogRootOfTwoPi - stirling_errors - deviance;
}

/// For a mean of `scale * x`, which may be too small to hold with all its digits.
Deviance deviance_at(const Tensor& k, const Tensor& scale, const Tensor& x,
                     const Tensor& distance) {
  const Tensor is_lifted = (scale * x < 0x1p-960) & (k > 0x1p-500);
  Deviance deviance(k, scale * where(is_lifted, x * 0x1p400, x), distance);
  deviance.value += where(is_lifted, k * (400 * std::numbers::ln2), 0);
  return deviance;
}

/// The beta distribution's parameters, raised to where no product of them underflows. Two tiny ones
/// matter only by their ratio. Beside a far larger one, the lower tail is in proportion to `b`, and
/// a tiny `a` leaves it at 1.
struct RaisedShapes {
  RaisedShapes(const Tensor& given_a, const Tensor& given_b) {
    const Tensor larger = where(given_a < given_b, given_b, given_a);
    const Tensor scale = where(larger < kLeastLarger, kLeastLarger / larger, 1);
    const Tensor scaled_b = given_b * scale;
    a = given_a * scale + kLeast;
    b = where(scaled_b < kLeast, kLeast, scaled_b);
    tail_share = where(scaled_b < kLeast, scaled_b / kLeast, 1);
  }

  static constexpr double kLeastLarger = 0x1p-200;
  static constexpr double kLeast = 0x1p-400;

  Tensor a;
  Tensor b;
  /// The lower tail, beside that of the raised parameters.
  Tensor tail_share;
};

Spread gamma_spread(const Tensor& a, const Tensor& x) {
  const Deviance deviance = deviance_at(a, 1, x, x - a);
  return {.size = a,
          .distance = x - a,
          .deviance = deviance.value,
          .curvature = deviance.curvature,
          .is_central = is_central(deviance),
          .log_weight = log_weight_of(a, stirling_error(a), deviance.value)};
}

Spread beta_spread(const Tensor& a, const Tensor& b, const Tensor& x) {
  const Tensor small = where(a < b, a, b);
  const Tensor large = where(a < b, b, a);
  const Tensor sum = a + b;
  // (a + b) x - a, with what rounding took from the sum put back.
  const Tensor distance = fused(small - (sum - large), x, fused(sum, x, -a));
  const Deviance first = deviance_at(a, sum, x, distance);
  const Deviance second(b, sum * (1 - x), -distance);
  const Tensor size = small * (large / sum);
  const Tensor deviance = first.value + second.value;
  const Tensor errors = stirling_error(a) + stirling_error(b) - stirling_error(sum);
  return {.size = size,
          .distance = distance,
          .deviance = deviance,
          .curvature = first.curvature + second.curvature,
          .is_central = is_central(first) & is_central(second),
          .log_weight = log_weight_of(size, errors, deviance)};
}

/// The tail that lies away from the mean. `skew` is `(b - a) / (a + b)`, and has no value for the
/// gamma distribution, where it is 1.
Tensor uniform_tail(const Spread& spread, const Tensor& skew) {
  const Tensor inverse = 1 / spread.size;
  const Tensor root = spread.distance * sqrt(spread.curvature);
  const Tensor z = root * sqrt(2 * inverse);
  // Integrating by parts gives a series in z, each term of which follows from the next but one.
  std::span<const double> table = kUniform;
  Tensor last = 0.0;
  Tensor before = 0.0;
  Tensor sum = 0.0;
  for (int m = kUniformTerms; m > 0; --m) {
    const auto row = table.first(static_cast<std::size_t>(m / 2) + 1);
    table = table.subspan(row.size());
    Tensor coefficient = std::accumulate(row.begin(), row.end(), 0.0);
    if (skew.has_value()) {
      coefficient = polynomial(row, skew * skew);
      if (m % 2 == 1) coefficient *= skew;
    }
    before = std::exchange(last, fused(inverse * (m + 1), before, coefficient));
    sum = fused(z, sum, last);
  }
  const Tensor correction =
      exp(-spread.deviance) * sum * sqrt(inverse) / (kRootOfTwoPi * fused(inverse, before, 1));
  const Tensor is_below = spread.distance < 0;
  return erfc(where(is_below, -root, root)) / 2 + where(is_below, -correction, correction);
}

/// The logarithm of the hypergeometric series 2F1(a, 1 - b; a + 1; x), given `x` and `b x`.
Tensor log_power_series(const Tensor& a, const Tensor& x, const Tensor& bx) {
  Tensor numerator = 0.0;
  Tensor denominator = 1.0;
  for (int n = kSeriesTerms; n > 0; --n) {
    numerator = fused(bx, -1.0 / n, x) * fused(a + n, numerator, denominator);
    denominator *= a + n;
  }
  return log1p(a * numerator / denominator);
}

/// `weight / (b(0) + a(1) / (b(1) + a(2) / ...))`, where `terms(n)` gives b(n) and a(n + 1). The
/// b(n) are of about this size.
template <class Terms>
Tensor continued_fraction(const Tensor& weight, const Tensor& size, const Terms& terms) {
  const Tensor scale = 1 / (size + kFractionTerms);
  Tensor numerator = terms(kFractionTerms).first * scale;
  Tensor denominator = scale;
  for (int n = kFractionTerms; n-- > 0;) {
    const auto [b, a] = terms(n);
    const Tensor next = scale * fused(b, numerator, a * denominator);
    denominator = scale * std::exchange(numerator, next);
  }
  return weight / (numerator / denominator);
}

/// For `x` below the mean.
Tensor lower_gamma_tail(const Tensor& weight, const Tensor& a, const Tensor& x) {
  constexpr int kTerms = 40;
  const Tensor scale = 1 / (a + kTerms);
  Tensor numerator = 1.0;
  Tensor denominator = 1.0;
  for (int n = kTerms; n > 0; --n) {
    denominator *= fused(scale, n, a * scale);
    numerator = fused(x * scale, numerator, denominator);
  }
  return weight * (numerator / (a * denominator));
}

/// For `x` above it: Legendre's fraction.
Tensor upper_gamma_tail(const Tensor& weight, const Tensor& a, const Tensor& distance) {
  return continued_fraction(weight, distance, [&](int n) {
    return std::pair(distance + (2 * n + 1), (n + 1) * (a - (n + 1)));
  });
}

/// For `x` below the mean, and `y = 1 - x`: DiDonato and Morris's fraction.
Tensor lower_beta_tail(const Tensor& weight, const Tensor& a, const Tensor& b, const Tensor& x,
                       const Tensor& y, const Tensor& distance) {
  const auto inverse = [&](int n) { return 1 / (a + (2 * n + 1)); };
  const auto rise = [&](int n) { return n * ((b - n) * x) * inverse(n - 1); };
  return continued_fraction(weight, distance, [&](int n) {
    const Tensor share = (a + n) * inverse(n);
    const Tensor last = share * fused(1 + y, n, distance + 1);
    return std::pair(n == 0 ? last : last + rise(n) + n, share * rise(n + 1) * ((a + b + n) * x));
  });
}

/// One tail's probability, from that of the tail away from the mean, or from the logarithm of the
/// one that a series gave.
Tensor from_far_tail(const Tensor& is_far, const Tensor& tail) {
  return where(is_far, tail, 1 - tail);
}
Tensor from_series(const Tensor& is_same, const Tensor& logarithm) {
  return where(is_same, exp(logarithm), -expm1(logarithm));
}

Tensor is_uniform(const Spread& spread) {
  return spread.is_central & (spread.size >= kUniformStart);
}

/// The variant is 1 for the upper tail.
Tensor gammainc_formula(const Use& use) {
  const Tensor& a = use.x[0];
  const Tensor& x = use.x[1];
  const std::int64_t upper = use.variant;
  const Spread spread = gamma_spread(a, x);
  const Tensor weight = exp(spread.log_weight);
  const Tensor is_below = spread.distance < 0;
  const Tensor tail = where(is_uniform(spread), uniform_tail(spread, {}),
                            where(is_below, lower_gamma_tail(weight, a, x),
                                  upper_gamma_tail(weight, a, spread.distance)));
  const Tensor logarithm = a * log(x) - log_factorial(a) + log_power_series(a, 0.0, x);
  const Tensor inside =
      where((a < kSeriesLimit) & (x <= kSeriesLimit), from_series(upper == 0, logarithm),
            from_far_tail(upper == 0 ? is_below : ~is_below, tail));
  const Tensor is_none = (x == 0) | (a == inf);
  const Tensor is_all = (x == inf) | (a == 0);
  const Tensor is_valid = (a >= 0) & (x >= 0) & ~(is_none & is_all);
  return where(is_valid, where(is_none, upper, where(is_all, 1 - upper, inside)), nan);
}

/// Between the ends, for positive and finite parameters.
Tensor lower_beta_probability(const Tensor& a, const Tensor& b, const Tensor& x) {
  const Tensor y = 1 - x;
  const Spread spread = beta_spread(a, b, x);
  const Tensor is_below = spread.distance < 0;
  const Tensor fraction =
      lower_beta_tail(exp(spread.log_weight), where(is_below, a, b), where(is_below, b, a),
                      where(is_below, x, y), where(is_below, y, x), magnitude(spread.distance));
  const Tensor tail = where(is_uniform(spread), uniform_tail(spread, (b - a) / (a + b)), fraction);

  const Tensor is_left = x < 0.5;
  const Tensor near = where(is_left, a, b);
  const Tensor far = where(is_left, b, a);
  const Tensor z = where(is_left, x, y);
  const RisingFactorial rising(far, near);
  // The product would round a subnormal distance to its few digits.
  const Tensor is_lifted = z < DBL_MIN;
  const Tensor power = log(where(is_lifted, z * 0x1p54, z) * rising.base) -
                       where(is_lifted, 54 * std::numbers::ln2, zeros_like(z));
  const Tensor logarithm =
      near * power + rising.rest - log_factorial(near) + log_power_series(near, z, far * z);
  return where((near < kSeriesLimit) & (far * z <= kSeriesLimit) & (z <= 0.3),
               from_series(is_left, logarithm), from_far_tail(is_below, tail));
}

Tensor betainc_formula(const Use& use) {
  const Tensor& a = use.x[0];
  const Tensor& b = use.x[1];
  const Tensor& x = use.x[2];
  const RaisedShapes raised(a, b);
  const Tensor inside = raised.tail_share * lower_beta_probability(raised.a, raised.b, x);
  const Tensor is_none = (b == 0) | (a == inf);
  const Tensor is_all = (a == 0) | (b == inf);
  const Tensor is_valid = (a >= 0) & (b >= 0) & (x >= 0) & (x <= 1) & ~(is_none & is_all);
  const Tensor open = where(is_none, 0, where(is_all, 1, inside));
  return where(is_valid, where(x == 0, 0, where(x == 1, 1, open)), nan);
}

/// A density at an end, near which it goes as `factor` times a power `a - 1` of the distance.
Tensor density_at_end(const Tensor& a, const Tensor& factor) {
  return where(a > 1, 0, where(a < 1, inf, factor + (a - 1)));
}

/// The derivative of the logarithm of that power.
Tensor power_slope(const Tensor& a, const Tensor& x) {
  return (a - 1) / where((a == 1) & (x == 0), 1, x);
}

Tensor gamma_density_formula(const Use& use) {
  const Tensor& a = use.x[0];
  const Tensor& x = use.x[1];
  const Tensor inside = exp(gamma_spread(a, x).log_weight - log(x));
  return where(x == 0, density_at_end(a, 1), where((x == inf) | (a == inf) | (a == 0), 0, inside));
}

Tensor beta_density_formula(const Use& use) {
  const Tensor& a = use.x[0];
  const Tensor& b = use.x[1];
  const Tensor& x = use.x[2];
  const RaisedShapes raised(a, b);
  // The density is in proportion to a b / (a + b), where either is tiny.
  const Tensor smaller = where(a < b, a, b);
  const Spread spread = beta_spread(raised.a, raised.b, x);
  const Tensor lowering = log(smaller) - log1p(smaller / where(a < b, b, a)) - log(spread.size);
  const Tensor inside = exp(spread.log_weight - log(x * (1 - x)) +
                            where(smaller < RaisedShapes::kLeastLarger, lowering, 0));
  const Tensor is_flat = (a == 0) | (b == 0) | (a == inf) | (b == inf);
  return where(x == 0, density_at_end(a, b),
               where(x == 1, density_at_end(b, a), where(is_flat, 0, inside)));
}

Tensor gammainc_partial(const Use& use) {
  return use.at == 1 ? (1 - 2 * use.variant) * gamma_density(use.x[0], use.x[1]) : Tensor();
}

Tensor betainc_partial(const Use& use) {
  return use.at == 2 ? beta_density(use.x[0], use.x[1], use.x[2]) : Tensor();
}

Tensor gamma_density_partial(const Use& use) {
  return use.at == 1 ? use.result * (power_slope(use.x[0], use.x[1]) - 1) : Tensor();
}

Tensor beta_density_partial(const Use& use) {
  if (use.at != 2) return {};
  return use.result * (power_slope(use.x[0], use.x[2]) - power_slope(use.x[1], 1 - use.x[2]));
}

constexpr Function kGammainc({"gammainc", gammainc_formula, gammainc_partial, true});
constexpr Function kGammaincc({"gammaincc", gammainc_formula, gammainc_partial, true});
constexpr Function kBetainc({"betainc", betainc_formula, betainc_partial, true});
constexpr Function kGammaDensity({"gamma_density", gamma_density_formula, gamma_density_partial,
                                  true});
constexpr Function kBetaDensity({"beta_density", beta_density_formula, beta_density_partial, true});

}  // namespace

Tensor gamma_density(const Tensor& a, const Tensor& x) { return kGammaDensity({a, x}); }

Tensor beta_density(const Tensor& a, const Tensor& b, const Tensor& x) {
  return kBetaDensity({a, b, x});
}

Tensor gammainc(const Tensor& a, const Tensor& x) { return kGammainc({a, x}, 0); }

Tensor gammaincc(const Tensor& a, const Tensor& x) { return kGammaincc({a, x}, 1); }

Tensor betainc(const Tensor& a, const Tensor& b, const Tensor& x) { return kBetainc({a, b, x}); }

}  // namespace jiffy::special
