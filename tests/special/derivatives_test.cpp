#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "special/cases.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

using OfOne = std::function<Tensor(const Tensor&)>;

OfOne slope_of(const OfOne& f) {
  return grad([=](const Tensor& x) { return sum(f(x)); });
}

/// The derivative beside a central difference of the fourth order, in both modes.
void expect_slopes(const OfOne& f, const std::vector<double>& points) {
  const Tensor x = asarray(points);
  const Tensor h = 3e-4 * minimum(abs(x), 1);
  const std::vector<double> expected =
      ((8 * (f(x + h) - f(x - h)) - (f(x + 2 * h) - f(x - 2 * h))) / (12 * h)).to_vector<double>();
  EXPECT_HOLDS(slope_of(f)(x), expected, 1e-7);
  EXPECT_HOLDS(jvp(f, x, ones_like(x)).second, expected, 1e-7);
}

void expect_orders(OfOne f, const std::vector<double>& points, int orders) {
  for (int order = 1; order <= orders; ++order, f = slope_of(f)) {
    SCOPED_TRACE(order);
    expect_slopes(f, points);
  }
}

TEST(SpecialDerivatives, OfOneArgumentMatchDifferencesToTheThirdOrder) {
  expect_orders(special::gammaln, {0.3, 2, 9.5, -1.3}, 3);
  expect_orders(special::expit, {-30, 0.4, 3}, 3);
  expect_orders(special::logit, {0.01, 0.25, 0.7}, 3);
  expect_orders(special::ndtr, {-9, -0.3, 2}, 3);
  expect_orders(special::log_ndtr, {-20, -0.3, 0.4, 6}, 3);
  expect_orders(special::ndtri, {1e-9, 0.3, 0.8}, 3);
  expect_orders(special::i0e, {-0.3, 2, 15, 40}, 3);
  expect_orders(special::i1e, {-0.3, 3, 15, -40}, 3);
}

/// Each argument in turn varies, and the next one does in the second derivative.
void expect_partials(const std::function<Tensor(std::span<const Tensor>)>& f,
                     const std::vector<std::vector<double>>& columns) {
  std::vector<Tensor> point;
  point.reserve(columns.size());
  for (const std::vector<double>& column : columns) point.push_back(asarray(column));
  const auto gradient = grad([&](const std::vector<Tensor>& x) { return sum(f(x)); });
  for (std::size_t at = 0; at < columns.size(); ++at) {
    SCOPED_TRACE(at);
    const auto moved = [&](const Tensor& x) {
      std::vector<Tensor> arguments = point;
      arguments[at] = x;
      return arguments;
    };
    expect_slopes([&](const Tensor& x) { return f(moved(x)); }, columns[at]);
    for (const std::size_t other : {at, (at + 1) % columns.size()})
      expect_slopes([&](const Tensor& x) { return gradient(moved(x))[other]; }, columns[at]);
  }
}

TEST(SpecialDerivatives, OfSeveralArgumentsMatchDifferencesInEachCase) {
  // A whole `a` ends a continued fraction, but not its derivative's.
  expect_partials([](auto x) { return special::gammainc(x[0], x[1]); },
                  {{0.4, 2, 5, 5, 30, 30}, {0.7, 4, 2, 8, 30, 5}});
  expect_partials([](auto x) { return special::gammaincc(x[0], x[1]); },
                  {{0.01, 1, 40}, {2, 50, 70}});
  expect_partials([](auto x) { return special::betainc(x[0], x[1], x[2]); },
                  {{0.4, 3, 2, 5, 40, 8}, {3, 0.3, 2, 9, 60, 1}, {0.1, 0.8, 0.4, 0.5, 0.37, 0.2}});
  expect_partials([](auto x) { return special::betaln(x[0], x[1]); },
                  {{0.4, 3, 20, -1.3}, {9, 3, 0.7, 4.1}});
  expect_partials([](auto x) { return special::xlogy(x[0], x[1]) * x[0]; }, {{2}, {0.3}});
}

BACKEND_SUITE(SpecialSlopes);

TEST_P(SpecialSlopes, AreRightAtTheEndsOfADomain) {
  const Tensor zero = zeros({1}, float64);
  const auto in_x = [](double a) {
    return slope_of([=](const Tensor& x) { return special::gammainc(a, x); });
  };
  EXPECT_HOLDS(concat({in_x(0.5)(zero), in_x(1)(zero), in_x(2)(zero)}), {kInf, 1, 0});
  EXPECT_HOLDS(slope_of([&](const Tensor& a) { return special::gammainc(a, zero); })(zero + 2),
               {0});
  const Tensor ends = asarray<double>({0, 1});
  EXPECT_HOLDS(slope_of([](const Tensor& x) { return special::betainc(1, 3, x); })(ends), {3, 0});
  EXPECT_HOLDS(slope_of([](const Tensor& a) {
                 return special::betainc(a, 3, asarray<double>({0, 1}));
               })(ends + 1),
               {0, 0});
  EXPECT_HOLDS(slope_of([](const Tensor& y) { return special::xlogy(0, y); })(zero), {0});
  EXPECT_HOLDS(slope_of(special::i0e)(zero), {0});
  EXPECT_HOLDS(slope_of(special::i1e)(zero), {0.5});
  EXPECT_HOLDS(slope_of(slope_of(special::log_ndtr))(zero), {-2 / pi}, 1e-12);
}

TEST_P(SpecialSlopes, KeepTheirDigitsFarOutInFloat32) {
  const Tensor far = asarray<float>({-1e4, -1e18});
  EXPECT_HOLDS(slope_of(special::log_ndtr)(far), {1e4, 1e18}, 1e-6);
  EXPECT_HOLDS(slope_of(slope_of(special::log_ndtr))(far), {-1, -1}, 1e-6);
  EXPECT_HOLDS(slope_of(special::expit)(asarray<float>({50, -50})), {std::exp(-50), std::exp(-50)},
               1e-6);
  // betaln(a, 1) is -log(a), and i0e(x) tends to 1 / sqrt(2 pi x).
  const Tensor large = asarray<float>({1e8});
  EXPECT_HOLDS(slope_of([](const Tensor& a) { return special::betaln(a, 1); })(large), {-1e-8},
               1e-6);
  EXPECT_HOLDS(slope_of(special::i0e)(large), {-0.5e-12 / std::sqrt(2 * pi)}, 1e-6);
}

}  // namespace
}  // namespace jiffy::test
