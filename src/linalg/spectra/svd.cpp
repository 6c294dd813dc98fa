#include "linalg/spectra/svd.hpp"

#include <algorithm>
#include <utility>

#include "jiffy/ops/sorting.hpp"
#include "linalg/arguments.hpp"
#include "linalg/host/bands.hpp"
#include "linalg/spectra/jacobi.hpp"
#include "linalg/spectra/vectors.hpp"

namespace jiffy::linalg {
namespace {

Tensors expand_bidiagonal(Arguments arguments, Dims settings) {
  const Tensor b = matrix_of_band(arguments[0]);
  const Tensor turned = orthogonalizer_of(b);
  const Tensor left = turned / sqrt(sum(square(turned), -1, true));
  const Tensor rows = matmul(left, b);
  const Tensor lengths = vector_norm(rows, -1);
  const Tensor values = sort(lengths, {.descending = true});
  if (settings[0] == 0) return {values};
  // Dividing the rows by their lengths would not make the shortest orthogonal. Reflections do.
  const Tensor order = argsort(lengths, {.descending = true});
  const auto [q, r] = qr(matrix_transpose(rows_in_order(rows, order)));
  const Tensor right = matrix_transpose(where(as_row(main_diagonal(r)) < 0, -q, q));
  return {values, rows_in_order(left, order) + as_column(values) * 0, right};
}

/// An upper band to its singular values, and if the setting says so, both sides' vectors as rows.
constexpr Composite kBidiagonal{.name = "bidiagonal_svd",
                                .expand = expand_bidiagonal,
                                .push_forward = nullptr,
                                .routine = routine_by_kind<host::diagonalize_bidiagonal>};

Tensors expand_svd(Arguments arguments, Dims settings) {
  const Tensor& a = arguments[0];
  const std::int64_t n = width(a);
  const std::int64_t count = settings[0];
  const Bidiagonal reduced(a);
  const Tensors inner = reduced.decompose_band(count > 0);
  const Tensor values = inner[0] * squeeze(reduced.scale, -1);
  if (count == 0) return {values};
  Tensor u = identity_for(a, height(a), count);
  u.at(ellipsis, slice(0, n), slice(0, n)) = reduced.left.times(astype(inner[1], a.dtype()));
  return {values, reduced.q.times(u), reduced.right.times(astype(inner[2], a.dtype()))};
}

Tensors push_svd(const Application& use, Arguments tangents);

/// A matrix that is not wider than it is tall, to `s`; and unless the setting is 0, to so many
/// columns of `u`, and `v`.
constexpr Composite kSvd{.name = "svd", .expand = expand_svd, .push_forward = push_svd};

/// The Hermitian part of `uᴴ da v` turns both sides' vectors alike, and the rest turns them apart.
Tensors push_svd(const Application& use, Arguments tangents) {
  const std::int64_t n = width(tangents[0]);
  const bool has_vectors = use.settings[0] != 0;
  const Tensors all = has_vectors ? Tensors(use.results.begin(), use.results.end())
                                  : apply_composite(kSvd, use.arguments, Shape{n});
  const Tensor& s = all[0];
  const Tensor u = block(all[1], {}, slice(0, n));
  const Tensor& v = all[2];
  const Tensor moved = matmul(tangents[0], v);
  const Tensor of_s = real(sum(conj(u) * moved, -2));
  if (!has_vectors) return {of_s};

  const Gaps gaps(s);
  const Tensor inner = matmul(adjoint(u), moved);
  const Tensor alike = hermitian_part(inner) * gaps.inverses;
  const Tensor apart =
      (inner - adjoint(inner)) * reciprocal_or_zero(2 * (as_row(s) + as_column(s)));
  Tensor of_u = matmul(u, alike + apart);
  const bool is_tall = height(u) > n;
  if (is_tall) of_u += (moved - matmul(u, inner)) * as_row(reciprocal_or_zero(s));
  const Tensor is_free = is_tall || !is_real(u) ? gaps.is_repeated | (s == 0) : gaps.is_repeated;
  return {of_s, completed_tangent(all[1], undefined_in(of_u, is_free)),
          undefined_in(matmul(v, alike - apart), gaps.is_repeated)};
}

Tensor upright(const Tensor& a) { return height(a) < width(a) ? adjoint(a) : a; }

}  // namespace

Bidiagonal::Bidiagonal(const Tensor& a) : scale(scale_of(a)) {
  const Tensor scaled = a * (1 / scale);
  const Triangular first =
      height(a) > width(a) ? reduce_to_triangle(scaled) : Triangular{{}, scaled};
  static_cast<Banded&>(*this) = reduce_to_bidiagonal(first.r);
  q = first.q;
}

Tensors Bidiagonal::decompose_band(bool has_vectors) const {
  Tensors results = apply_composite(kBidiagonal, {&band, 1}, Shape{has_vectors ? 1 : 0});
  for (Tensor& rows : std::span(results).subspan(1)) rows = matrix_transpose(rows);
  return results;
}

SingularTriplets::SingularTriplets(const Tensor& a, bool is_full) {
  const Tensor tall = upright(a);
  const Tensors results =
      apply_composite(kSvd, {&tall, 1}, Shape{is_full ? height(tall) : width(tall)});
  const bool is_wide = height(a) < width(a);
  s = results[0];
  u = results[is_wide ? 2 : 1];
  v = results[is_wide ? 1 : 2];
}

Svd svd(const Tensor& a, const SvdOptions& options) {
  const Input input = Input::matrices("svd", a);
  const std::int64_t count = std::min(height(a), width(a));
  if (a.size() == 0) {
    const auto unit = [&](std::int64_t side) {
      return input.restore(identity_for(input.a, side, options.full_matrices ? side : count));
    };
    return {unit(height(a)), svdvals(a), matrix_transpose(unit(width(a)))};
  }
  auto [u, s, v] = SingularTriplets(input.a, options.full_matrices);
  const Tensor phases = phases_for(v);
  u.at(ellipsis, slice(0, count)) *= block(phases, {}, slice(0, count));
  return {input.restore(u), input.restore(s), input.restore(adjoint(v * phases))};
}

Tensor svdvals(const Tensor& a) {
  const Input input = Input::matrices("svdvals", a);
  if (a.size() == 0)
    return zeros(batched(a, {std::min(height(a), width(a))}), real_dtype(input.dtype));
  return input.restore(apply_composite(kSvd, {{upright(input.a)}}, Shape{0})[0]);
}

}  // namespace jiffy::linalg
