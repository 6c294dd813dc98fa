#include "linalg/arguments.hpp"
#include "linalg/spectra/householder.hpp"
#include "linalg/spectra/vectors.hpp"
#include "linalg/systems/triangular.hpp"

namespace jiffy::linalg {
namespace {

/// Scaling a column changes only that column of `r`.
Tensors expand_qr(Arguments arguments, Dims settings) {
  const Tensor& a = arguments[0];
  const Tensor scales = scale_for(max(abs(a), -2, true));
  const auto [q, r] = reduce_to_triangle(a * (1 / scales));
  return {q.columns(a, settings[0]), triu(r * scales)};
}

/// `qᴴ da r⁻¹` is the sum of `qᴴ dq`, which is skew, and a triangle with a real diagonal.
Tensors push_qr(const Application& use, Arguments tangents) {
  const Tensor& r = use.results[1];
  const Tensor q = block(use.results[0], {}, slice(0, width(r)));
  const Tensor x = adjoint(substitute(adjoint(r), Triangle::lower, adjoint(tangents[0])));
  const Tensor both = matmul(adjoint(q), x);
  const Tensor triangle = where(eye(width(r), bool_), real(both), triu(both + adjoint(both)));
  return {completed_tangent(use.results[0], x - matmul(q, triangle)), matmul(triangle, r)};
}

/// A matrix that is not wider than it is tall, to so many columns of `q`, and a square `r`.
constexpr Composite kQr{.name = "qr", .expand = expand_qr, .push_forward = push_qr};

}  // namespace

Qr qr(const Tensor& a, QrMode mode) {
  const Input input = Input::matrices("qr", a);
  const std::int64_t m = height(a);
  const std::int64_t n = width(a);
  const std::int64_t count = mode == QrMode::complete ? m : std::min(m, n);
  Tensor r = zeros(batched(a, {count, n}), input.a.dtype());
  if (a.size() == 0) return {input.restore(identity_for(r, m, count)), input.restore(r)};

  const Slice first = slice(0, std::min(m, n));
  const Tensors results = apply_composite(kQr, {{block(input.a, {}, first)}}, Shape{count});
  r.at(ellipsis, first, first) = results[1];
  if (n > m) r.at(ellipsis, from(m)) = matmul(adjoint(results[0]), block(input.a, {}, from(m)));
  return {input.restore(results[0]), input.restore(r)};
}

}  // namespace jiffy::linalg
