#include "jiffy/ops/sorting.hpp"
#include "linalg/arguments.hpp"
#include "linalg/host/bands.hpp"
#include "linalg/spectra/householder.hpp"
#include "linalg/spectra/jacobi.hpp"
#include "linalg/spectra/vectors.hpp"

namespace jiffy::linalg {
namespace {

/// Once a matrix is shifted to be positive definite, its singular vectors are its eigenvectors.
Tensors expand_tridiagonal(Arguments arguments, Dims settings) {
  const Tensor upper = matrix_of_band(arguments[0]);
  const Tensor t = upper + matrix_transpose(triu(upper, 1));
  const Tensor bound = max(sum(abs(t), -1, true), -2, true);
  const Tensor rows = orthogonalizer_of(t + (1.25 * bound + 0.25) * eye(height(t), t.dtype()));
  const Tensor values = sum(matmul(rows, t) * rows, -1) / sum(square(rows), -1);
  if (settings[0] == 0) return {sort(values)};
  const Tensor unit = rows / sqrt(sum(square(rows), -1, true)) + bound * 0;
  return {sort(values), rows_in_order(unit, argsort(values))};
}

/// A symmetric band to its eigenvalues, and if the setting says so, its eigenvectors as rows.
constexpr Composite kTridiagonal{.name = "tridiagonal_eigh",
                                 .expand = expand_tridiagonal,
                                 .push_forward = nullptr,
                                 .routine = routine_by_kind<host::diagonalize_tridiagonal>};

Tensors expand_eigh(Arguments arguments, Dims settings) {
  const Tensor& a = arguments[0];
  const bool has_vectors = settings[0] != 0;
  if (is_real(a) && height(a) <= kJacobiSide) {
    const auto [values, vectors] = diagonalize_elements(a);
    return has_vectors ? Tensors{values, vectors} : Tensors{values};
  }
  const Tensor scale = scale_of(a);
  const Banded reduced = reduce_to_tridiagonal(hermitian_part(a * (1 / scale)));
  Tensors results = apply_composite(kTridiagonal, {&reduced.band, 1}, settings);
  results[0] *= squeeze(scale, -1);
  if (has_vectors) results[1] = reduced.left.times(astype(matrix_transpose(results[1]), a.dtype()));
  return results;
}

Tensors push_eigh(const Application& use, Arguments tangents);

/// A matrix to its eigenvalues, and if the setting says so, its eigenvectors in any phase.
constexpr Composite kEigh{.name = "eigh", .expand = expand_eigh, .push_forward = push_eigh};

Tensors push_eigh(const Application& use, Arguments tangents) {
  const bool has_vectors = use.settings[0] != 0;
  const Tensor v =
      has_vectors ? use.results[1] : apply_composite(kEigh, use.arguments, Shape{1})[1];
  const Tensor moved = matmul(hermitian_part(tangents[0]), v);
  const Tensor of_values = real(sum(conj(v) * moved, -2));
  if (!has_vectors) return {of_values};
  const Gaps gaps(use.results[0]);
  const Tensor turn = matmul(adjoint(v), moved) * gaps.inverses;
  return {of_values, undefined_in(matmul(v, turn), gaps.is_repeated)};
}

}  // namespace

Eigenpairs eigh(const Tensor& a) {
  const Input input = Input::square("eigh", a);
  if (a.size() == 0) return {eigvalsh(a), input.restore(input.a)};
  const Tensors results = apply_composite(kEigh, {&input.a, 1}, Shape{1});
  return {input.restore(results[0]), input.restore(results[1] * phases_for(results[1]))};
}

Tensor eigvalsh(const Tensor& a) {
  const Input input = Input::square("eigvalsh", a);
  if (a.size() == 0) return zeros(batched(a, {height(a)}), real_dtype(input.dtype));
  return input.restore(apply_composite(kEigh, {&input.a, 1}, Shape{0})[0]);
}

}  // namespace jiffy::linalg
