#include "jiffy/everyday/polynomials.hpp"

#include <algorithm>
#include <vector>

#include "base/fail.hpp"
#include "everyday/arguments.hpp"
#include "jiffy/everyday/arranging.hpp"
#include "jiffy/linalg/decompositions.hpp"
#include "jiffy/linalg/systems.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/windows.hpp"
#include "ops/elementwise/common_dtype.hpp"
#include "ops/elementwise/operands.hpp"
#include "tensor/bundle.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// A scalar is a constant polynomial.
Tensor coefficients_of(const char* operation, const Tensor& p) {
  const Tensor vector = atleast_1d(p);
  everyday::require_vector(operation, "a polynomial", vector);
  return vector;
}

Tensor termwise(const char* operation, graph::Fn fn, const Tensor& p, const Tensor& q) {
  const DType dtype = detail::common_dtype(operation, std::vector{p, q});
  const auto lengthened = [&](const Tensor& given) {
    return pad(coefficients_of(operation, detail::cast(operation, given, dtype)),
               PadWidth(std::max(p.size(), q.size()) - given.size(), 0));
  };
  return detail::apply_binary(operation, fn, lengthened(p), lengthened(q));
}

/// `count`, and so on down to 1.
Tensor countdown(std::int64_t count, DType dtype) {
  return astype(flip(arange(1, count + 1)), real_dtype(dtype));
}

Tensor polyval_formula(const Tensor& p, const Tensor& x) {
  if (p.ndim() == 0) fail("polyval: the coefficients must have an axis");
  const DType dtype = detail::common_dtype("polyval", std::vector{p, x});
  detail::check_kind("polyval", graph::kNumbers, real_dtype(dtype));
  const Shape shape =
      detail::common_shape("polyval", without_axes(p.shape(), axis_bit(0)), x.shape());
  const Tensor at = detail::widened(detail::cast("polyval", x, dtype));
  Tensor total = zeros({}, dtype);
  for (bool is_first = true; const Tensor& term : unstack(detail::widened(astype(p, dtype))))
    total = std::exchange(is_first, false) ? term : total * at + term;
  return detail::broadcast(astype(total, dtype), shape);
}

}  // namespace

Tensor polyval(const Tensor& p, const Tensor& x) { return detail::bundled<polyval_formula>(p, x); }

Tensor polyadd(const Tensor& p, const Tensor& q) {
  return termwise("polyadd", graph::Fn::add, p, q);
}
Tensor polysub(const Tensor& p, const Tensor& q) {
  return termwise("polysub", graph::Fn::subtract, p, q);
}

PolynomialDivision polydiv(const Tensor& p, const Tensor& divisor) {
  const everyday::Fractional work("polydiv", {p, divisor});
  const Tensor by = coefficients_of("polydiv", work.in(divisor));
  Tensor rest = coefficients_of("polydiv", work.in(p));
  if (rest.size() == 0 || by.size() == 0) fail("polydiv: a polynomial has no coefficients");
  std::vector<Tensor> quotient;
  while (rest.size() >= by.size()) {
    quotient.push_back(rest(0) / by(0));
    rest = concat({rest(slice(1, by.size())) - quotient.back() * by(slice(1, {})),
                   rest(slice(by.size(), {}))});
  }
  const Tensor zero = zeros({1}, rest.dtype());
  return {work.out(quotient.empty() ? zero : stack(quotient)),
          work.out(rest.size() == 0 ? zero : rest)};
}

Tensor polyder(const Tensor& p, std::int64_t order) {
  if (order < 0) fail("polyder: the order cannot be {}", order);
  Tensor result = coefficients_of("polyder", p);
  detail::check_kind("polyder", graph::kNumbers, real_dtype(p.dtype()));
  if (is_integer(p.dtype())) result = astype(result, int64);
  for (; order > 0 && result.size() > 0; --order)
    result = result(slice({}, -1)) * countdown(result.size() - 1, result.dtype());
  return result;
}

Tensor polyint(const Tensor& p, std::int64_t order, const Tensor& constants) {
  if (order < 0) fail("polyint: the order cannot be {}", order);
  if (constants.ndim() > 1 || (constants.size() != 1 && constants.size() < order))
    fail("polyint: constants of shape {} do not suit order {}", constants.shape(), order);
  const everyday::Fractional work("polyint", {p, constants});
  const Tensor listed = flatten(work.in(constants));
  Tensor result = coefficients_of("polyint", work.in(p));
  for (std::int64_t done = 0; done < order; ++done) {
    const std::int64_t at = listed.size() == 1 ? 0 : done;
    result = concat({result / countdown(result.size(), result.dtype()), listed(slice(at, at + 1))});
  }
  return work.out(result);
}

Tensor poly(const Tensor& x) {
  if (x.ndim() == 2 && x.shape(0) == x.shape(1)) {
    const Tensor coefficients = poly(linalg::eigvals(x));
    return is_complex(x.dtype()) ? coefficients : real(coefficients);
  }
  if (x.ndim() > 1) fail("poly: shape {} is neither a vector nor a square matrix", x.shape());
  const everyday::Fractional work("poly", {x});
  const Tensor listed = atleast_1d(work.in(x));
  Tensor result = ones({1}, listed.dtype());
  for (const Tensor& root : unstack(listed))
    result = pad(result, PadWidth(0, 1)) - pad(root * result, PadWidth(1, 0));
  return work.out(result);
}

Tensor roots(const Tensor& p, bool strip_zeros) {
  if (strip_zeros) everyday::refuse_traced("roots", p, "turn strip_zeros off");
  const everyday::Fractional work("roots", {p}, true);
  const Tensor given = coefficients_of("roots", p);
  const Tensor own = work.in(strip_zeros ? trim_zeros(given, Ends::front) : given);
  const std::int64_t degree = own.size() - 1;
  if (degree < 1) return work.out(zeros({0}, complex128));
  const Tensor companion =
      vstack({-own(slice(1, {})) / own(0), eye(degree - 1, degree, 0, own.dtype())});
  return work.out(linalg::eigvals(companion));
}

Tensor vander(const Tensor& x, std::optional<std::int64_t> count, bool increasing) {
  everyday::require_vector("vander", "x", x);
  const std::int64_t columns = count.value_or(x.size());
  check_shape("vander", {x.size(), columns});
  const Tensor factors =
      broadcast_to(expand_dims(x, 1), {x.size(), std::max<std::int64_t>(columns - 1, 0)});
  const Tensor powers = cumulative_prod(factors, 1, {.include_initial = columns > 0});
  return increasing ? powers : flip(powers, 1);
}

PolynomialFit polyfit(const Tensor& x, const Tensor& y, std::int64_t degree,
                      const PolyfitOptions& options) {
  everyday::require_vector("polyfit", "x", x);
  if (degree < 0 || degree > INT32_MAX) fail("polyfit: the degree cannot be {}", degree);
  if (x.size() == 0 || y.ndim() < 1 || y.ndim() > 2 || y.shape(0) != x.size())
    fail("polyfit: y of shape {} must have a row for each of {} points, and one or more", y.shape(),
         x.size());
  if (options.weights && options.weights->shape() != x.shape())
    fail("polyfit: weights of shape {} do not suit {} points", options.weights->shape(), x.size());
  const everyday::Fractional work("polyfit", {x, y}, true);
  const auto weighted = [&](const Tensor& rows) {
    return options.weights ? transpose(transpose(rows) * work.in(*options.weights)) : rows;
  };
  const Tensor powers = weighted(vander(work.in(x), degree + 1));
  const Tensor lengths = vector_norm(powers, 0);
  const Tensor scales = where(lengths == 0, 1, lengths);
  const Tensor scaled = powers / scales;
  const linalg::LeastSquares fit = linalg::lstsq(scaled, weighted(work.in(y)), options.rcond);
  const Tensor covariance =
      options.with_covariance
          ? linalg::inv(matmul(transpose(conj(scaled)), scaled)) / outer(scales, scales)
          : zeros({0}, scaled.dtype());
  return {work.out(transpose(transpose(fit.solution) / scales)), work.out(fit.residuals), fit.rank,
          work.out(fit.singular_values), work.out(covariance)};
}

}  // namespace jiffy
