// The Poisson and binomial distributions. Where the mean is small, a draw is how many of the
// cumulative probabilities a uniform value exceeds. Elsewhere it comes from Hörmann's transformed
// rejection, whose test takes the exact probability, so that it holds for any mean.

#include <functional>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/ops/debug.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/random.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "ops/random/draws.hpp"
#include "sampling/rejection.hpp"
#include "special/incomplete.hpp"
#include "tensor/composite.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// Rejection takes means from this.
constexpr double kLargeMean = 10;
/// Up to this, float64 holds every count that could be drawn.
constexpr double kMaxCount = 0x1p52;

/// `first` is the probability of 0, and `ratio(k)` that of k over that of k - 1.
Tensor count_by_inversion(const Tensor& keys, const Tensor& first,
                          const std::function<Tensor(int)>& ratio) {
  // With a small mean, a greater count is less likely than the least uniform value.
  constexpr int kGreatest = 48;
  Tensor left = detail::open_unit_interval(keys);
  Tensor probability = first;
  Tensor count = 0.0;
  for (int k = 1; k <= kGreatest; ++k) {
    left -= probability;
    probability *= ratio(k);
    // Rounding may leave something over when the counts run out.
    count = where((left > 0) & (probability > 0), astype(k, float64), count);
  }
  return count;
}

/// The first four parameters give a curve above the probabilities, made by bending a uniform value:
/// its centre, the bend's slope in the tails and in the middle, and its unit of probability.
/// `Probability` takes a count, and the other parameters.
template <Tensor (*Probability)(const Tensor& k, std::span<const Tensor> parameters)>
sampling::Candidate propose_count(const std::vector<Tensor>& parameters, const Tensor& u,
                                  const Tensor& v) {
  const Tensor& centre = parameters[0];
  const Tensor& a = parameters[1];
  const Tensor& b = parameters[2];
  const Tensor& unit = parameters[3];
  const Tensor margin = 0.5 - abs(u - 0.5);
  const Tensor k = floor((2 * a / margin + b) * (u - 0.5) + centre);
  const Tensor probability = Probability(k, std::span(parameters).subspan(4));
  return {k, (k >= 0) & (v * unit <= probability * (a / square(margin) + b))};
}

Tensor poisson_probability(const Tensor& k, std::span<const Tensor> parameters) {
  return special::gamma_density(k + 1, parameters[0]);
}

/// It is n + 1 times too large.
Tensor binomial_probability(const Tensor& k, std::span<const Tensor> parameters) {
  const Tensor& n = parameters[0];
  return where(k <= n, special::beta_density(k + 1, n - k + 1, parameters[1]), 0);
}

std::vector<Tensor> expand_poisson(std::span<const Tensor> arguments, Dims /*settings*/) {
  const detail::AuxiliaryScope auxiliary(true);
  const Tensor& rate = arguments[0];
  const Tensor& keys = arguments[1];
  const Tensor few = count_by_inversion(keys, exp(-rate), [&](int k) { return rate * (1.0 / k); });
  const Tensor b = 0.931 + 2.53 * sqrt(rate);
  const Tensor count = sampling::first_accepted(
      keys, {rate + 0.43, 0.02483 * b - 0.059, b, 1.1239 + 1.1328 / (b - 3.4), rate},
      {few, rate < kLargeMean}, propose_count<poisson_probability>);
  return {astype(count, int64)};
}

std::vector<Tensor> expand_binomial(std::span<const Tensor> arguments, Dims /*settings*/) {
  const detail::AuxiliaryScope auxiliary(true);
  const Tensor& n = arguments[0];
  const Tensor& keys = arguments[2];
  // It counts the rarer outcome.
  const Tensor counts_failures = arguments[1] > 0.5;
  const Tensor p = where(counts_failures, 1 - arguments[1], arguments[1]);
  const Tensor odds = p / (1 - p);
  const Tensor few = count_by_inversion(keys, exp(n * log1p(-p)),
                                        [&](int k) { return (n - (k - 1)) * odds * (1.0 / k); });
  const Tensor deviation = sqrt(n * p * (1 - p));
  const Tensor b = 1.15 + 2.53 * deviation;
  const Tensor peak = binomial_probability(floor((n + 1) * p), std::vector{n, p});
  const Tensor count = sampling::first_accepted(
      keys,
      {n * p + 0.5, 0.0248 * b + 0.01 * p - 0.0873, b, (2.83 + 5.1 / b) * deviation * peak, n, p},
      {few, n * p < kLargeMean}, propose_count<binomial_probability>);
  return {astype(where(counts_failures, n - count, count), int64)};
}

std::vector<Tensor> no_tangents(const detail::Application& /*use*/,
                                std::span<const Tensor> /*tangents*/) {
  return {};
}

constexpr detail::Composite kPoissonDraw{"poisson", expand_poisson, no_tangents};
constexpr detail::Composite kBinomialDraw{"binomial", expand_binomial, no_tangents};

/// In float64 and the result's shape. It is an error unless it is from 0 to `limit`.
Tensor bounded_parameter(const char* operation, const char* name, const Tensor& x,
                         const Shape& shape, double limit) {
  const std::string rule = text("{}: {} must be from 0 to {}", operation, name, limit);
  const Tensor wide = detail::parameter(operation, x, shape, float64);
  const auto number = detail::plain_value<double>(x);
  if (number && !(*number >= 0 && *number <= limit)) fail("{}, not {}", rule, *number);
  return detail::broadcast(number ? wide : check(wide, (wide >= 0) & (wide <= limit), rule), shape);
}

}  // namespace

Tensor Rng::poisson(const Shape& shape, const Tensor& rate) {
  const detail::AuxiliaryScope auxiliary(true);
  const std::vector arguments{bounded_parameter("poisson", "the rate", rate, shape, kMaxCount),
                              bits(shape)};
  return apply_composite(kPoissonDraw, arguments)[0];
}

Tensor Rng::binomial(const Shape& shape, const Tensor& count, const Tensor& probability) {
  if (!is_integer(count.dtype())) {
    fail(Error::Kind::type, "binomial: the count must be an integer, not {}; convert with astype",
         count.dtype());
  }
  const detail::AuxiliaryScope auxiliary(true);
  const std::vector arguments{
      bounded_parameter("binomial", "the count", count, shape, kMaxCount),
      bounded_parameter("binomial", "the probability", probability, shape, 1), bits(shape)};
  return apply_composite(kBinomialDraw, arguments)[0];
}

}  // namespace jiffy
