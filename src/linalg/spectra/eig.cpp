#include "jiffy/tensor/auxiliary.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "linalg/arguments.hpp"
#include "linalg/host/schur.hpp"
#include "linalg/spectra/householder.hpp"
#include "linalg/spectra/vectors.hpp"

namespace jiffy::linalg {
namespace {

// These two have only routines, which say what they give. Their name is for the error elsewhere.

constexpr Composite kBalance{.name = "eig",
                             .expand = [](Arguments sizes, Dims /*settings*/) -> Tensors {
                               return {zeros_like(block(sizes[0], slice(0, 1)))};
                             },
                             .push_forward = nullptr,
                             .routine = routine_by_kind<host::find_balance>,
                             .needs_routine = true};

constexpr Composite kHessenberg{
    .name = "eig",
    .expand = [](Arguments arguments, Dims settings) -> Tensors {
      const Tensor x = zeros_like(arguments[0], complex128);
      if (settings[0] == 0) return {main_diagonal(x)};
      return {main_diagonal(x), x, zeros_like(arguments[0])};
    },
    .push_forward = nullptr,
    .routine =
        routine_by_kind<host::diagonalize_real_hessenberg, host::diagonalize_complex_hessenberg>,
    .needs_routine = true};

/// The eigenvalues and any vectors, found with the matrix balanced by these factors.
Tensors eigenpairs_with(const Tensor& a, const Tensor& factors, Dims settings) {
  const Tensor balanced = a * (factors / matrix_transpose(factors));
  const Tensor scale = scale_of(balanced);
  const auto [q, h] = reduce_to_hessenberg(balanced * (1 / scale));
  const Tensors found = apply_composite(kHessenberg, {&h, 1}, settings);
  const Tensor values = as_row(found[0]) * scale;
  if (settings[0] == 0) return {values};
  const Tensor basis = q.times(matrix_transpose(found[2])) * matrix_transpose(factors);
  const Tensor vectors = matmul(basis, matrix_transpose(found[1]));
  return {values, vectors / vector_norm(vectors, -2, true)};
}

/// Undoing a balance can magnify an eigenvector's errors without limit (Watkins, 2006). A matrix
/// for which it has is taken again, as it is.
Tensors unless_spoilt(const Tensor& a, const Tensors& found, Dims settings) {
  const Tensor errors = squared_magnitude(matmul(a, found[1]) - found[1] * found[0]);
  const double allowed = 16 * static_cast<double>(height(a)) * host::kEps;
  const Tensor is_spoilt = max(errors, {-2, -1}, true) > allowed * allowed;
  const auto again = [&] {
    Tensors plain = eigenpairs_with(a, ones({1, 1}, float64), settings);
    for (std::size_t at = 0; at < 2; ++at) plain[at] = where(is_spoilt, plain[at], found[at]);
    return plain;
  };
  return cond(any(is_spoilt), again, [&] { return found; });
}

Tensors expand_eig(Arguments arguments, Dims settings) {
  const DType dtype = complex_dtype(arguments[0].dtype());
  const detail::AuxiliaryScope auxiliary(dtype == complex64);
  const Tensor given = astype(arguments[0], widest_type(arguments[0].dtype()));
  const Tensor scale = scale_of(given);
  const Tensor a = given * (1 / scale);
  Tensors found = eigenpairs_with(a, apply_composite(kBalance, {{abs(a)}})[0], settings);
  if (settings[0] != 0) found = unless_spoilt(a, found, settings);
  found[0] = squeeze(found[0] * scale, -2);
  for (Tensor& result : found) result = astype(result, dtype);
  return found;
}

Tensors push_eig(const Application& use, Arguments tangents);

/// A matrix to its eigenvalues, and if the setting says so, its eigenvectors in any phase.
constexpr Composite kEig{.name = "eig", .expand = expand_eig, .push_forward = push_eig};

Tensors push_eig(const Application& use, Arguments tangents) {
  const bool has_vectors = use.settings[0] != 0;
  const Tensor v = has_vectors ? use.results[1] : apply_composite(kEig, use.arguments, Shape{1})[1];
  const Tensor inner = matmul(inv(v, {OnFailure::nan}), matmul(tangents[0], v));
  if (!has_vectors) return {main_diagonal(inner)};
  const Gaps gaps(use.results[0]);
  const Tensor turn = matmul(v, inner * gaps.inverses);
  // Each vector keeps its length.
  const Tensor of_v = turn - v * real(sum(conj(v) * turn, -2, true));
  return {main_diagonal(inner), undefined_in(of_v, gaps.is_repeated)};
}

}  // namespace

Eigenpairs eig(const Tensor& a) {
  const Tensor given = Input::square("eig", a).a;
  if (a.size() == 0) return {eigvals(a), astype(given, complex_dtype(given.dtype()))};
  const Tensors results = apply_composite(kEig, {&given, 1}, Shape{1});
  return {results[0], results[1] * phases_for(results[1])};
}

Tensor eigvals(const Tensor& a) {
  const Tensor given = Input::square("eigvals", a).a;
  if (a.size() == 0) return zeros(batched(a, {height(a)}), complex_dtype(given.dtype()));
  return apply_composite(kEig, {&given, 1}, Shape{0})[0];
}

}  // namespace jiffy::linalg
