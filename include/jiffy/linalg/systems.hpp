#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/tensor/fields.hpp"
#include "jiffy/tensor/tensor.hpp"

// Linear systems, and the factorisations that solve them. A right side `b` is one vector if it has
// one axis, and otherwise a stack of matrices, whose batch is broadcast with that of `a`.

namespace jiffy::linalg {

/// What a matrix that is singular, or not positive definite, gives: an error when the work runs, or
/// NaN throughout its own result and derivatives. Singular means that a pivot is exactly zero.
/// With `unchecked`, as in BLAS, the infinities and NaN that arise go only where arithmetic takes
/// them.
enum class OnFailure : std::uint8_t { error, nan, unchecked };

/// Which matrix a system has: `a`, its transpose, or its conjugate transpose.
enum class Transpose : std::uint8_t { none, plain, conjugate };

struct SolveOptions {
  OnFailure on_failure = OnFailure::error;
};

/// The `x` for which `matmul(a, x)` is `b`, by elimination with partial pivoting.
Tensor solve(const Tensor& a, const Tensor& b, const SolveOptions& options = {});
Tensor inv(const Tensor& a, const SolveOptions& options = {});

struct TriangularOptions {
  /// The triangle of `a` that is read.
  bool lower = false;
  Transpose transpose = Transpose::none;
  /// Takes the diagonal to be ones, without reading it.
  bool unit_diagonal = false;
  OnFailure on_failure = OnFailure::error;
};

Tensor solve_triangular(const Tensor& a, const Tensor& b, const TriangularOptions& options = {});

struct CholeskyOptions {
  /// The factor is the conjugate transpose of the lower one.
  bool upper = false;
  OnFailure on_failure = OnFailure::error;
};

/// The lower triangle `l` for which `l lᴴ` is `(a + aᴴ) / 2`, which must be positive definite.
Tensor cholesky(const Tensor& a, const CholeskyOptions& options = {});
/// Solves a system, given the Cholesky factor of its matrix.
Tensor cho_solve(const Tensor& factor, const Tensor& b, const CholeskyOptions& options = {});

struct Lu {
  Tensor p;
  Tensor l;
  Tensor u;
  JIFFY_FIELDS(p, l, u);
};

/// `a = p l u`: a permutation matrix, a lower triangle with ones on its diagonal, and an upper one.
/// The matrix may have any shape and rank.
Lu lu(const Tensor& a);

struct LuFactors {
  /// `u`, with `l` below its diagonal.
  Tensor lu;
  /// In int32. Each row `i` in turn changed places with row `pivots[i]`.
  Tensor pivots;
  JIFFY_FIELDS(lu, pivots);
};

/// The same, packed for `lu_solve`.
LuFactors lu_factor(const Tensor& a);

struct LuSolveOptions {
  Transpose transpose = Transpose::none;
  OnFailure on_failure = OnFailure::error;
};

Tensor lu_solve(const LuFactors& factors, const Tensor& b, const LuSolveOptions& options = {});

struct LeastSquares {
  Tensor solution;
  /// For each column of `b`, the sum of the squares of what is left.
  Tensor residuals;
  Tensor rank;
  Tensor singular_values;
  JIFFY_FIELDS(solution, residuals, rank, singular_values);
};

// In these three, a singular value counts as zero unless it is over `rtol` times the largest. The
// default is the dtype's epsilon times the matrix's longer side. It may differ along the batch.

/// Of the `x` that bring `matmul(a, x)` closest to `b`, the shortest.
LeastSquares lstsq(const Tensor& a, const Tensor& b, const std::optional<Tensor>& rtol = {});
/// The Moore-Penrose pseudo-inverse.
Tensor pinv(const Tensor& a, const std::optional<Tensor>& rtol = {});
/// In int64. A matrix that is not finite is an error.
Tensor matrix_rank(const Tensor& a, const std::optional<Tensor>& rtol = {});

}  // namespace jiffy::linalg
