#include <algorithm>

#include "base/fail.hpp"
#include "jiffy/ops/debug.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "jiffy/transform/grad.hpp"
#include "linalg/arguments.hpp"
#include "linalg/spectra/svd.hpp"
#include "linalg/systems/triangular.hpp"

namespace jiffy::linalg {
namespace {

/// `rtol` or its default, as a number for each matrix of `a`.
Tensor tolerance_for(const char* operation, const Tensor& a, const std::optional<Tensor>& rtol) {
  const DType dtype = real_dtype(a.dtype());
  const auto longer = static_cast<double>(std::max(height(a), width(a)));
  if (!rtol) return full(batched(a, {1}), finfo(dtype).eps * longer, dtype);
  if (jiffy::broadcast_shapes(operation, rtol->shape(), batched(a)) != batched(a)) {
    fail("{}: rtol has shape {}, which does not broadcast to the batch, {}", operation,
         rtol->shape(), batched(a));
  }
  return as_column(broadcast_to(astype(stop_gradient(*rtol), dtype), batched(a)));
}

Tensor is_dropped(const Tensor& s, const Tensor& tolerance) {
  return (s <= tolerance * s(ellipsis, slice(0, 1))) | (s == 0);
}

/// The pseudo-inverse of the band, or its transpose, times `b`. A band of full rank needs only
/// substitution, and not its singular vectors, which cost more than all the rest.
Tensor solve_band(const Bidiagonal& reduced, bool is_transposed, const Tensor& b,
                  const Tensor& tolerance) {
  const Tensor drops = as_column(is_dropped(reduced.decompose_band(false)[0], tolerance));
  const Tensor is_deficient = any(drops, -2, true);
  const Tensor band = astype(matrix_of_band(reduced.band), b.dtype());
  const Tensor x = is_transposed ? substitute(matrix_transpose(band), Triangle::lower, b)
                                 : substitute(band, Triangle::upper, b);
  const auto by_vectors = [&] {
    const Tensors inner = reduced.decompose_band(true);
    const Tensor projected = matmul(matrix_transpose(inner[is_transposed ? 2 : 1]), b);
    const Tensor kept = where(drops, 0, projected / as_column(inner[0]));
    return where(is_deficient, matmul(inner[is_transposed ? 1 : 2], kept), x);
  };
  return cond(any(is_deficient), by_vectors, [&] { return Tensor(x); });
}

Tensors expand_least_squares(Arguments arguments, Dims /*settings*/) {
  const Tensor& a = arguments[0];
  const Tensor& b = arguments[1];
  const bool is_wide = height(a) < width(a);
  const Bidiagonal reduced(is_wide ? adjoint(a) : a);
  const Slice first = slice(0, std::min(height(a), width(a)));
  if (!is_wide) {
    const Tensor c = reduced.left.adjoint_times(block(reduced.q.adjoint_times(b), first));
    return {reduced.right.times(solve_band(reduced, false, c, arguments[2])) / reduced.scale};
  }
  const Tensor c = reduced.right.adjoint_times(b);
  Tensor x = zeros(batched(a, {width(a), width(b)}), a.dtype());
  x.at(ellipsis, first, slice()) = reduced.left.times(solve_band(reduced, true, c, arguments[2]));
  return {reduced.q.times(x) / reduced.scale};
}

/// What a change of `a` does to `a` without its dropped singular values, beyond the change itself.
/// The two kinds of vector turn into each other, the more so the closer their values are.
Tensor change_by_dropping(const Tensor& a, const Tensor& tolerance, const Tensor& change) {
  const SingularTriplets triplets(a);
  const Tensor drops = is_dropped(triplets.s, tolerance);
  // Where none is dropped, not even the vectors' derivatives may count, since they can be NaN.
  const Tensor matters = as_column(any(drops & (triplets.s > 0), -1, true));
  const Tensor u = where(matters, triplets.u, 0);
  const Tensor v = where(matters, triplets.v, 0);
  const Tensor is_mixed = as_row(drops) != as_column(drops);
  const Tensor row = as_row(triplets.s);
  const Tensor column = as_column(triplets.s);
  const Tensor ratio =
      where(is_mixed, minimum(row, column) / where(is_mixed, maximum(row, column), 1), 0);
  const Tensor inner = matmul(adjoint(u), matmul(change, v));
  const Tensor extra = (ratio * inner + adjoint(inner)) * (ratio / (1 - square(ratio)));
  return matmul(u, matmul(extra, adjoint(v)));
}

Tensors push_least_squares(const Application& use, Arguments tangents);

/// (a, b, tolerance) to the solution. The setting says whether singular values may be dropped that
/// are more than rounding errors.
constexpr Composite kLeastSquares{.name = "lstsq",
                                  .expand = expand_least_squares,
                                  .push_forward = push_least_squares,
                                  .batch = batch_as_columns<kLeastSquares>};

/// The right side is the identity of the shorter side.
Tensor pseudo_inverse(const Tensor& a, const Tensor& tolerance, Dims settings) {
  if (height(a) > width(a)) return adjoint(pseudo_inverse(adjoint(a), tolerance, settings));
  const Tensor b = identity_for(a, height(a), height(a));
  return apply_composite(kLeastSquares, {{a, b, tolerance}}, settings)[0];
}

/// Golub and Pereyra's formula, for a matrix whose rank does not change.
Tensors push_least_squares(const Application& use, Arguments tangents) {
  const Tensor& a = use.arguments[0];
  const Tensor& tolerance = use.arguments[2];
  const Tensor& x = use.results[0];
  const Tensor p = pseudo_inverse(a, tolerance, use.settings);
  if (!tangents[0].has_value()) return {matmul(p, tangents[1])};
  Tensor da = tangents[0];
  if (use.settings[0] != 0) da += change_by_dropping(a, tolerance, da);
  const Tensor tilt = matmul(adjoint(p), matmul(adjoint(da), use.arguments[1] - matmul(a, x)));
  const Tensor drift = matmul(adjoint(da), matmul(adjoint(p), x));
  return {drift + matmul(p, change_of_right_side(da, tangents[1], x) + tilt - matmul(a, drift))};
}

Tensor rank_from(const Tensor& s, const Tensor& tolerance) {
  return sum(~is_dropped(s, tolerance), -1);
}

}  // namespace

LeastSquares lstsq(const Tensor& a, const Tensor& b, const std::optional<Tensor>& rtol) {
  if (b.ndim() == 1 && a.ndim() >= 2 && b.size() == height(a)) {
    LeastSquares result = lstsq(a, as_column(b), rtol);
    result.solution = squeeze(result.solution, -1);
    return result;
  }
  check_matrices("lstsq", a);
  const Input input = Input::matrices("lstsq", astype(a, result_type(a, b)));
  const Tensor tolerance = tolerance_for("lstsq", input.a, rtol);
  const Tensor x =
      solve_system("lstsq", input.a, b, [&](const Tensor& matrix, const Tensor& right) {
        const Tensor each = for_each_matrix(tolerance, matrix);
        return apply_composite(kLeastSquares, {{matrix, right, each}}, Shape{rtol ? 1 : 0})[0];
      });
  const Tensor s = svdvals(input.a);
  return {input.restore(x), input.restore(sum(squared_magnitude(b - matmul(input.a, x)), -2)),
          rank_from(s, tolerance), input.restore(s)};
}

Tensor pinv(const Tensor& a, const std::optional<Tensor>& rtol) {
  const Input input = Input::matrices("pinv", a);
  const Tensor tolerance = tolerance_for("pinv", input.a, rtol);
  if (a.size() == 0) return input.restore(matrix_transpose(input.a));
  return input.restore(pseudo_inverse(input.a, tolerance, Shape{rtol ? 1 : 0}));
}

Tensor matrix_rank(const Tensor& a, const std::optional<Tensor>& rtol) {
  const Tensor given = stop_gradient(Input::matrices("matrix_rank", a).a);
  const Tensor tolerance = tolerance_for("matrix_rank", given, rtol);
  if (a.size() == 0) return zeros(batched(a), int64);
  const Tensor s = svdvals(given * (1 / scale_of(given)));
  return check(rank_from(s, tolerance), ~isnan(s), "matrix_rank: the matrix is not finite");
}

}  // namespace jiffy::linalg
