#include <algorithm>

#include "linalg/arguments.hpp"
#include "linalg/host/panels.hpp"
#include "linalg/systems/triangular.hpp"

namespace jiffy::linalg {
namespace {

Tensors expand_cholesky_panel(Arguments arguments, Dims /*settings*/) {
  const std::int64_t side = width(arguments[0]);
  const auto step = [&](const Step& k, Arguments rest) -> Tensors {
    const Tensor i = positions(height(rest[0]));
    const Tensor column = rest[0](ellipsis, k.index);
    const Tensor root = sqrt(real(column(ellipsis, k.index, newaxis)));
    const Tensor factor = where(i > k.number, column / root, where(i == k.number, root, 0));
    return {rest[0] - as_column(factor) * as_row(conj(factor(ellipsis, slice(0, side)))), factor};
  };
  return {matrix_transpose(run_steps(side, arguments, step)[1])};
}

/// The first columns of a matrix to those of its factor. It reads nothing above the diagonal.
constexpr Composite kCholeskyPanel{.name = "cholesky_panel",
                                   .expand = expand_cholesky_panel,
                                   .push_forward = nullptr,
                                   .routine = routine_by_kind<host::factor_cholesky_panel>};

/// A pivot that is not positive makes every later one NaN, so the last tells for them all.
Tensor unless_indefinite(const Tensor& x, const Tensor& last_root, OnFailure on_failure) {
  return guarded(x, real(last_root) > 0, on_failure, "cholesky",
                 "not positive definite, or holds NaN");
}

Tensor factor_elements(const Tensor& a, OnFailure on_failure) {
  Elements l = hermitian_elements_of(a);
  for (std::size_t i = 0; i < l.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      for (std::size_t k = 0; k < j; ++k) l[i][j] -= l[i][k] * conj(l[j][k]);
      l[i][j] /= l[j][j];
      l[i][i] -= squared_magnitude(l[i][j]);
    }
    l[i][i] = sqrt(l[i][i]);
    l[i].resize(l.size(), zeros(l[i][i].shape(), a.dtype()));
  }
  return unless_indefinite(astype(matrix_of(l), a.dtype()), l.back().back(), on_failure);
}

Tensor factor_by_blocks(const Tensor& a, OnFailure on_failure) {
  const std::int64_t n = height(a);
  // Each panel of the factor takes the place of the matrix's.
  Tensor l = tril(hermitian_part(a));
  for (std::int64_t done = 0; done < n; done += panel_side(l)) {
    const Slice known = slice(0, done);
    const Slice columns = slice(done, done + panel_side(l));
    Tensor panel = block(l, from(done), columns);
    if (done > 0) panel -= matmul(block(l, from(done), known), adjoint(block(l, columns, known)));
    panel = apply_composite(kCholeskyPanel, {&panel, 1})[0];
    // All of `l` waits for its last panel, so a check of that spares a pass over the rest.
    if (height(panel) == width(panel) && on_failure == OnFailure::error)
      panel = unless_indefinite(panel, panel(ellipsis, -1, from(-1)), on_failure);
    l.at(ellipsis, from(done), columns) = panel;
  }
  if (on_failure == OnFailure::error) return l;
  return unless_indefinite(l, l(ellipsis, -1, from(-1)), on_failure);
}

Tensors expand_cholesky(Arguments arguments, Dims settings) {
  const Tensor& a = arguments[0];
  const auto on_failure = static_cast<OnFailure>(settings[0]);
  return {height(a) > kSmallSide ? factor_by_blocks(a, on_failure)
                                 : factor_elements(a, on_failure)};
}

/// The change of a factor, for a Hermitian change of its matrix. Taking the triangle by halves
/// spares most of the work on its zeros.
Tensor change_of_factor(const Tensor& l, const Tensor& change) {
  // `x` times the inverse of a triangle's adjoint.
  const auto over_adjoint = [](const Tensor& x, const Tensor& triangle) {
    return adjoint(substitute(triangle, Triangle::lower, adjoint(x)));
  };
  if (height(l) <= panel_side(l)) {
    const Tensor both = over_adjoint(substitute(l, Triangle::lower, change), l);
    return matmul(l, where(eye(height(l), bool_), both * 0.5, tril(both)));
  }
  const std::int64_t half = round_up(height(l) / 2, panel_side(l) / 4);
  const Slice first = slice(0, half);
  const Slice rest = from(half);
  const Tensor below = block(l, rest, first);
  const Tensor of_first = change_of_factor(block(l, first, first), block(change, first, first));
  const Tensor of_below = over_adjoint(
      block(change, rest, first) - matmul(below, adjoint(of_first)), block(l, first, first));
  const Tensor taken = matmul(of_below, adjoint(below));
  const Tensor of_rest =
      change_of_factor(block(l, rest, rest), block(change, rest, rest) - taken - adjoint(taken));
  return matrix_of_blocks(of_first, zeros_like(adjoint(below)), of_below, of_rest);
}

constexpr Composite kCholesky{
    .name = "cholesky",
    .expand = expand_cholesky,
    .push_forward = [](const Application& use, Arguments tangents) -> Tensors {
      return {change_of_factor(use.results[0], hermitian_part(tangents[0]))};
    }};

}  // namespace

Tensor cholesky(const Tensor& a, const CholeskyOptions& options) {
  const Input input = Input::square("cholesky", a);
  if (a.size() == 0) return input.restore(input.a);
  const Tensor l =
      apply_composite(kCholesky, {&input.a, 1}, Shape{static_cast<int>(options.on_failure)})[0];
  return input.restore(options.upper ? adjoint(l) : l);
}

Tensor cho_solve(const Tensor& factor, const Tensor& b, const CholeskyOptions& options) {
  check_square("cho_solve", factor);
  return solve_system("cho_solve", factor, b, [&](const Tensor& matrix, const Tensor& right) {
    const Tensor l = options.upper ? adjoint(matrix) : matrix;
    const Tensor x = substitute(adjoint(l), Triangle::upper, substitute(l, Triangle::lower, right));
    return guarded(x, has_full_diagonal(matrix), options.on_failure, "cho_solve",
                   "singular, with a zero on its factor's diagonal");
  });
}

}  // namespace jiffy::linalg
