// The continuous distributions that are made from the gamma, and the multivariate normal.

#include <cmath>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/linalg/linalg.hpp"
#include "jiffy/ops/constants.hpp"
#include "jiffy/ops/debug.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/random.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/special/special.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "jiffy/transform/jvp.hpp"
#include "ops/random/draws.hpp"
#include "sampling/rejection.hpp"
#include "special/incomplete.hpp"
#include "tensor/composite.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// Marsaglia and Tsang's method, for a concentration from 1 up.
sampling::Candidate propose_gamma(const std::vector<Tensor>& parameters, const Tensor& u,
                                  const Tensor& v) {
  const Tensor d = parameters[0] - 1.0 / 3;
  const Tensor x = special::ndtri(u);
  const Tensor step = x / sqrt(9 * d);
  // (1 + step)^3 - 1, which keeps its digits for a large concentration.
  const Tensor growth = step * (3 + step * (3 + step));
  return {d * pow(1 + step, 3), log(v) < x * x / 2 + d * (3 * log1p(step) - growth)};
}

/// The arguments are concentrations and keys. The setting says whether the work is auxiliary.
std::vector<Tensor> expand_gamma_draw(std::span<const Tensor> arguments, Dims settings) {
  const detail::AuxiliaryScope auxiliary(settings[0] != 0);
  const Tensor& a = arguments[0];
  // Beyond this, the deviation is lost in the rounding of the mean.
  constexpr double kCertain = 1e32;
  return {sampling::first_accepted(arguments[1], {a}, {a, ~(a < kCertain)}, propose_gamma)};
}

/// A draw moves with the concentration so as to stay at the same quantile.
std::vector<Tensor> push_forward_gamma_draw(const detail::Application& use,
                                            std::span<const Tensor> tangents) {
  const detail::AuxiliaryScope auxiliary(use.settings[0] != 0);
  const Tensor& a = use.arguments[0];
  const Tensor& x = use.results[0];
  const auto beyond = [&](const Tensor& moved) { return special::gammaincc(moved, x); };
  return {jvp(beyond, a, tangents[0] / special::gamma_density(a, x)).second};
}

constexpr detail::Composite kGammaDraw{
    .name = "gamma", .expand = expand_gamma_draw, .push_forward = push_forward_gamma_draw};

/// Draws from the gamma distribution, as `base * exp(exponent)`, which for a small concentration
/// would underflow.
struct GammaDraws {
  GammaDraws(Rng& rng, const Shape& shape, const Tensor& a) {
    // A concentration below 1 is raised by 1, and a power of a uniform value makes up for that.
    const Tensor is_raised = a < 1;
    const std::vector arguments{detail::broadcast(where(is_raised, a + 1, a), shape),
                                rng.bits(shape)};
    const std::int64_t is_auxiliary = detail::AuxiliaryScope::applies() ? 1 : 0;
    base = apply_composite(kGammaDraw, arguments, {&is_auxiliary, 1})[0];
    exponent = where(is_raised, log(detail::open_unit_interval(rng.bits(shape))) / a, 0);
  }

  Tensor logarithm() const { return log(base) + exponent; }

  Tensor base;
  Tensor exponent;
};

/// In float64, and NaN where it is not above 0; or below, if it `may_be_zero`.
Tensor positive_parameter(const char* operation, const char* name, const Tensor& x,
                          const Shape& shape, bool may_be_zero = false) {
  if (const auto number = detail::plain_value<double>(x);
      number && !(*number > 0 || (may_be_zero && *number == 0))) {
    fail("{}: {} must be {}, not {}", operation, name, may_be_zero ? "0 or more" : "above 0",
         *number);
  }
  const Tensor wide = detail::parameter(operation, x, shape, float64);
  return where(may_be_zero ? wide >= 0 : wide > 0, wide, nan);
}

/// That of vectors like those along the last axis of `x`.
Shape shape_of_vectors(const char* operation, const char* name, const Tensor& x, Shape shape) {
  if (x.ndim() == 0) {
    fail("{}: {} must be a vector, not a scalar; the shape comes first, not last as in NumPy",
         operation, name);
  }
  shape.push_back(x.shape(-1));
  return shape;
}

}  // namespace

Tensor Rng::exponential(const Shape& shape, const Tensor& scale, DType dtype) {
  detail::check_floating("exponential", dtype);
  const detail::AuxiliaryScope auxiliary(dtype != float64);
  const Tensor mean = positive_parameter("exponential", "the scale", scale, shape, true);
  return astype(-log(detail::open_unit_interval(bits(shape))) * mean, dtype);
}

Tensor Rng::gamma(const Shape& shape, const Tensor& concentration, const Tensor& scale,
                  DType dtype) {
  detail::check_floating("gamma", dtype);
  const detail::AuxiliaryScope auxiliary(dtype != float64);
  const Tensor a = positive_parameter("gamma", "the concentration", concentration, shape);
  const Tensor unit = positive_parameter("gamma", "the scale", scale, shape, true);
  const GammaDraws draws(*this, shape, a);
  return astype(draws.base * exp(draws.exponent) * unit, dtype);
}

Tensor Rng::beta(const Shape& shape, const Tensor& a, const Tensor& b, DType dtype) {
  detail::check_floating("beta", dtype);
  const detail::AuxiliaryScope auxiliary(dtype != float64);
  const Tensor first = positive_parameter("beta", "a", a, shape);
  const Tensor second = positive_parameter("beta", "b", b, shape);
  const GammaDraws successes(*this, shape, first);
  const GammaDraws failures(*this, shape, second);
  return astype(special::expit(successes.logarithm() - failures.logarithm()), dtype);
}

Tensor Rng::standard_t(const Shape& shape, const Tensor& df, DType dtype) {
  detail::check_floating("standard_t", dtype);
  const detail::AuxiliaryScope auxiliary(dtype != float64);
  // Beyond this, a draw is the normal one to the last digit.
  constexpr double kPlenty = 1e40;
  const Tensor half = minimum(positive_parameter("standard_t", "df", df, shape), kPlenty) / 2;
  const GammaDraws draws(*this, shape, half);
  const Tensor score = special::ndtri(detail::open_unit_interval(bits(shape)));
  return astype(score * sqrt(half / draws.base) * exp(draws.exponent / -2), dtype);
}

Tensor Rng::dirichlet(const Shape& shape, const Tensor& concentration, DType dtype) {
  detail::check_floating("dirichlet", dtype);
  const detail::AuxiliaryScope auxiliary(dtype != float64);
  const Shape whole = shape_of_vectors("dirichlet", "the concentration", concentration, shape);
  if (whole.back() == 0) fail("dirichlet: the concentration is empty, so nothing can sum to 1");
  const GammaDraws draws(
      *this, whole, positive_parameter("dirichlet", "the concentration", concentration, whole));
  const Tensor peak = detail::alias(max(draws.exponent, -1, true), graph::Fn::stop_gradient);
  const Tensor weights = draws.base * exp(draws.exponent - peak);
  return astype(weights / sum(weights, -1, true), dtype);
}

Tensor Rng::multivariate_normal(const Shape& shape, const Tensor& mean, const Tensor& covariance,
                                DType dtype) {
  constexpr const char* kName = "multivariate_normal";
  detail::check_floating(kName, dtype);
  const Shape whole = shape_of_vectors(kName, "the mean", mean, shape);
  const std::int64_t size = whole.back();
  if (covariance.ndim() < 2 || covariance.shape(-1) != size || covariance.shape(-2) != size) {
    fail("{}: a mean of {} elements needs a covariance of shape [{}, {}], not {}", kName, size,
         size, size, covariance.shape());
  }
  const DType wide = arithmetic_type(dtype);
  const Tensor centre = detail::parameter(kName, mean, whole, wide);
  const Tensor matrix =
      detail::parameter(kName, covariance, shape_of_vectors(kName, "", mean, whole),
                        covariance.dtype() == float64 ? float64 : wide);
  const Tensor factor = linalg::cholesky(matrix, {.on_failure = linalg::OnFailure::nan});
  const Tensor root = check(astype(factor, wide), ~isnan(factor),
                            "multivariate_normal: the covariance is not positive definite");
  const Tensor scores = expand_dims(normal(whole, 0.0, 1.0, wide), -2);
  return astype(centre + squeeze(matmul(scores, matrix_transpose(root)), -2), dtype);
}

}  // namespace jiffy
