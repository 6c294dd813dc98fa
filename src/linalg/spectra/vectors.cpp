#include "linalg/spectra/vectors.hpp"

#include <cmath>

#include "jiffy/transform/grad.hpp"

namespace jiffy::linalg {
namespace {

Tensor nan_where(const Tensor& x, const Tensor& mask);

constexpr Composite kUndefined{
    .name = "undefined",
    .expand = [](Arguments arguments, Dims /*settings*/) -> Tensors {
      return {where(arguments[1], NAN, arguments[0])};
    },
    .push_forward = [](const Application& use, Arguments tangents) -> Tensors {
      return {nan_where(tangents[0], use.arguments[1])};
    },
    .pull_back = [](const Application& use, Arguments cotangents,
                    const std::vector<bool>& /*wanted*/) -> Tensors {
      return {nan_where(cotangents[0], use.arguments[1] & (cotangents[0] != 0))};
    }};

Tensor nan_where(const Tensor& x, const Tensor& mask) {
  return apply_composite(kUndefined, {{x, broadcast_to(mask, x.shape())}})[0];
}

}  // namespace

Tensor phases_for(const Tensor& columns) {
  // Symmetries often make elements equally large, and rounding must not choose between those.
  const Tensor sizes = squared_magnitude(stop_gradient(columns));
  const Tensor i = astype(as_column(positions(height(columns))), sizes.dtype());
  const Tensor is_large = sizes >= 0.998 * max(sizes, -2, true);
  const Tensor first = min(where(is_large, i, height(columns)), -2, true);
  const Tensor leader = sum(where(i == first, columns, 0), -2, true);
  return is_real(leader) ? sign(stop_gradient(leader)) : conj(leader) / abs(leader);
}

Tensor undefined_in(const Tensor& tangent, const Tensor& is_undetermined) {
  return nan_where(tangent, as_row(is_undetermined));
}

Gaps::Gaps(const Tensor& values) {
  const Tensor differences = as_row(values) - as_column(values);
  inverses = reciprocal_or_zero(differences);
  is_repeated = any((differences == 0) & ~eye(width(values), bool_), -2);
}

Tensor completed_tangent(const Tensor& whole, const Tensor& of_first) {
  const std::int64_t count = width(of_first);
  if (count == width(whole)) return of_first;
  const Tensor others = block(whole, {}, from(count));
  Tensor of_others = -matmul(block(whole, {}, slice(0, count)), matmul(adjoint(of_first), others));
  if (width(others) > 1 || !is_real(whole)) of_others = nan_where(of_others, true);
  return concat({of_first, of_others}, -1);
}

}  // namespace jiffy::linalg
