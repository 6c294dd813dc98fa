// Values that are known exactly. Python's tests take hard matrices, and every derivative.

#include <cmath>
#include <numbers>

#include "jiffy/jiffy.hpp"
#include "jiffy/linalg/reflections.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

Tensor two_by_two(double a, double b, double c, double d) {
  return asarray<double>({a, b, c, d}, {2, 2});
}

BACKEND_SUITE(Linalg);

TEST_P(Linalg, TheGradientOfDetIsRightAtASingularMatrix) {
  EXPECT_HOLDS(grad(linalg::det)(two_by_two(1, 3, 2, 6)), {6, -2, -3, 1});
  const Tensor singular = diag(asarray<double>({2, 3, 0, 5}));
  EXPECT_HOLDS(linalg::diagonal(grad(linalg::det)(singular)), {0, 0, 30, 0});
}

TEST_P(Linalg, TheCholeskyFactorOfOneComplexElementIsComplex) {
  EXPECT_EQ(linalg::cholesky(full({1, 1}, 4, complex64)).dtype(), complex64);
}

TEST_P(Linalg, AnUncheckedSolveKeepsWhatDoesNotDependOnAZeroPivot) {
  const Tensor x = linalg::solve_triangular(two_by_two(0, 1, 0, 2), asarray<double>({3, 4}),
                                            {.on_failure = linalg::OnFailure::unchecked});
  EXPECT_HOLDS(x, {INFINITY, 2});
}

TEST_P(Linalg, PackedReflectionsAreLapacksAndGiveTheMatrixBack) {
  const Tensor a = two_by_two(3, 1, 4, 2);
  const linalg::QrFactors factors = linalg::qr_factor(a);
  const auto is_near = [](const Tensor& x, const Tensor& y) { return allclose(x, y).item<bool>(); };
  EXPECT_TRUE(is_near(factors.qr, two_by_two(-5, -2.2, 0.5, 0.4)));
  EXPECT_TRUE(is_near(factors.tau, asarray<double>({1.6, 0})));
  EXPECT_TRUE(is_near(linalg::qr_multiply(factors, triu(factors.qr)), a));
  EXPECT_TRUE(is_near(linalg::qr_multiply(factors, a, true), triu(factors.qr)));
  EXPECT_ERROR(linalg::qr_multiply(factors, ones({3, 2}, float64)), "qr_multiply", "[3, 2]");
}

TEST_P(Linalg, RepeatedEigenvaluesHaveAGradient) {
  const auto squares = [](const Tensor& a) { return sum(square(linalg::eigvalsh(a))); };
  for (const int n : {2, 3, 9}) {
    const Tensor unit = eye(n, float64);
    EXPECT_LT(max(abs(grad(squares)(2 * unit) - 4 * unit)).item<double>(), 1e-14);
  }
}

TEST_P(Linalg, RankDeficientLeastSquaresGivesTheShortestSolution) {
  const Tensor a = asarray<double>({1, 2, 2, 4, 3, 6}, {3, 2});
  const linalg::LeastSquares fit = linalg::lstsq(a, asarray<double>({1, 2, 3}));
  EXPECT_HOLDS(fit.solution, {0.2, 0.4}, 1e-14);
  EXPECT_HOLDS(fit.rank, {1});
}

TEST_P(Linalg, FactorisationsAreTrees) {
  const Tensor a = two_by_two(4, 2, 2, 10);
  const linalg::LuFactors factors = jit(linalg::lu_factor)(flip(a, 0));
  EXPECT_HOLDS(factors.lu, {4, 2, 0.5, 9});
  EXPECT_HOLDS(factors.pivots, {1, 1});
  EXPECT_HOLDS(linalg::lu_solve(factors, asarray<double>({22, 8})), {1, 2});
  EXPECT_HOLDS(linalg::cho_solve(linalg::cholesky(a), asarray<double>({8, 22})), {1, 2});

  const auto [values, vectors] = vmap(linalg::eigh)(two_by_two(2, 1, 1, 2)(newaxis));
  const double half = std::numbers::sqrt2 / 2;
  EXPECT_HOLDS(values, {1, 3}, 1e-15);
  EXPECT_HOLDS(vectors, {half, half, -half, half}, 1e-15);
}

TEST_P(Linalg, ABadMatrixFailsInsideALoopUnlessNanIsAskedFor) {
  const auto last_root = [](linalg::OnFailure on_failure) {
    const auto step = [&](const Tensor& i, const Tensor& /*root*/) {
      return linalg::cholesky(two_by_two(1, 1, 1, 5) - i * two_by_two(0, 0, 0, 2),
                              {.on_failure = on_failure});
    };
    return fori_loop(0, 3, step, eye(2, float64));
  };
  EXPECT_ERROR(last_root(linalg::OnFailure::error).to_bytes(), "cholesky", "positive definite");
  EXPECT_HOLDS(last_root(linalg::OnFailure::nan), {kNan, kNan, kNan, kNan});
  EXPECT_ERROR(linalg::inv(two_by_two(1, 2, 2, 4)).to_bytes(), "inv", "singular");
}

TEST(Eig, GivesConjugatesInOrder) {
  const Tensor values = linalg::eigvals(two_by_two(1, -2, 2, 1));
  EXPECT_HOLDS(real(values), {1, 1}, 1e-15);
  EXPECT_HOLDS(imag(values), {-2, 2}, 1e-15);
}

TEST(Eig, CannotBeExported) {
  const auto growth = [](const Tensor& a) { return real(linalg::eigvals(a)); };
  EXPECT_ERROR(export_c(growth, {}, eye(3)), "eig", "exported C");
}

}  // namespace
}  // namespace jiffy::test
