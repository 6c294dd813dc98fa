#include "linalg/arguments.hpp"
#include "linalg/systems/lu.hpp"
#include "linalg/systems/triangular.hpp"

namespace jiffy::linalg {
namespace {

Tensors solve_elements(const Tensor& a, const Tensor& b) {
  Elements rows = elements_of(a);
  Elements right = right_side_of(b);
  const std::size_t n = rows.size();
  for (std::size_t i = 0; i < n; ++i)
    rows[i].insert(rows[i].end(), right[i].begin(), right[i].end());
  eliminate(rows, n);
  Tensor is_regular = true;
  for (std::size_t i = 0; i < n; ++i) {
    right[i].assign(rows[i].begin() + height(a), rows[i].end());
    is_regular &= rows[i][i] != 0;
  }
  return {matrix_of(substitute(rows, Triangle::upper, right)), is_regular};
}

/// The compiler shares one factorisation among a large system's solves, the adjoint's included.
Tensors expand_solve(Arguments arguments, Dims settings) {
  const auto transpose = static_cast<Transpose>(settings[0]);
  const Tensor& a = arguments[0];
  if (height(a) <= kSmallSide) return solve_elements(transposed(a, transpose), arguments[1]);
  const LuFactors factors = factor_lu(a);
  return {solve_factored(factors, arguments[1], transpose), has_full_diagonal(factors.lu)};
}

Tensors solve_unchecked(const Tensor& a, const Tensor& b, Transpose transpose);

Tensors push_solve(const Application& use, Arguments tangents) {
  const auto transpose = static_cast<Transpose>(use.settings[0]);
  const Tensor of_a = tangents[0].has_value() ? transposed(tangents[0], transpose) : Tensor();
  const Tensor change = change_of_right_side(of_a, tangents[1], use.results[0]);
  return {solve_unchecked(use.arguments[0], change, transpose)[0]};
}

Tensors pull_solve(const Application& use, Arguments cotangents, const std::vector<bool>& wanted) {
  const auto transpose = static_cast<Transpose>(use.settings[0]);
  const Transpose other = transpose == Transpose::none ? Transpose::conjugate : Transpose::none;
  const Tensor of_b = solve_unchecked(use.arguments[0], cotangents[0], other)[0];
  if (!wanted[0]) return {{}, of_b};
  return {transposed(-matmul(of_b, adjoint(use.results[0])), transpose), of_b};
}

/// (a, b) to the solution, and whether `a` is regular. The system may have the adjoint of `a`.
constexpr Composite kSolve{.name = "solve",
                           .expand = expand_solve,
                           .push_forward = push_solve,
                           .pull_back = pull_solve,
                           .batch = batch_as_columns<kSolve>};

Tensors solve_unchecked(const Tensor& a, const Tensor& b, Transpose transpose) {
  return apply_composite(kSolve, {{a, b}}, Shape{static_cast<int>(transpose)});
}

Tensor solve_as(const char* operation, const Tensor& a, const Tensor& b, OnFailure on_failure) {
  return solve_system(operation, a, b, [&](const Tensor& matrix, const Tensor& right) {
    const Tensors results = solve_unchecked(matrix, right, Transpose::none);
    return guarded(results[0], results[1], on_failure, operation, "singular");
  });
}

}  // namespace

Tensor solve(const Tensor& a, const Tensor& b, const SolveOptions& options) {
  check_square("solve", a);
  return solve_as("solve", a, b, options.on_failure);
}

Tensor inv(const Tensor& a, const SolveOptions& options) {
  check_square("inv", a);
  return solve_as("inv", a, eye(height(a), a.dtype()), options.on_failure);
}

}  // namespace jiffy::linalg
