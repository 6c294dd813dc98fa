#include "linalg/spectra/householder.hpp"

#include <algorithm>

#include "linalg/systems/triangular.hpp"

namespace jiffy::linalg {
namespace {

struct Reflection {
  Tensor v;
  Tensor tau;
  /// What the adjoint leaves of the vector.
  Tensor beta;
};

/// The one that clears the elements of `x` after position `k`, and ignores those before it.
Reflection reflection_for(const Tensor& x, const Tensor& k) {
  const Tensor i = positions(width(x));
  const Tensor alpha = sum(where(i == k, x, 0), -1, true);
  const Tensor rest = sum(where(i > k, squared_magnitude(x), 0), -1, true);
  // A smaller sum of squares is inexact, and far below the matrix's rounding errors.
  const FloatInfo limits = finfo(rest.dtype());
  const double negligible = limits.smallest_normal / limits.eps;
  const Tensor is_done = (is_real(x) ? rest : rest + square(imag(alpha))) < negligible;
  const Tensor length = sqrt(squared_magnitude(alpha) + rest);
  const Tensor beta = where(is_done, real(alpha), -copysign(length, real(alpha)));
  const Tensor factor = where(is_done, 0, 1 / (alpha - beta));
  return {where(i > k, x * factor, astype((i == k) & ~is_done, x.dtype())),
          where(is_done, 1, (beta - alpha) / beta), beta};
}

// A batch of small matrices is quicker without products, which choose layouts of their own.
Tensor matrix_times(const Tensor& a, const Tensor& x) { return sum(a * as_row(x), -1); }
Tensor times_matrix(const Tensor& x, const Tensor& a) { return sum(as_column(x) * a, -2); }

/// `a - v y`, which is a reflection from the left, and then one from the right, in one pass.
Tensor reflect_both_sides(const Tensor& a, const Tensor& v, const Tensor& y,
                          const Reflection& right) {
  const Tensor z = right.tau * (matrix_times(a, right.v) - v * sum(y * right.v, -1, true));
  return a - (as_column(v) * as_row(y) + as_column(z) * as_row(conj(right.v)));
}

/// The product of a group is `I - V T Vᴴ`, where the inverse of `T` is a triangle of `Vᴴ V`.
Tensor reflect(const Reflections::Group& group, Tensor c, bool is_adjoint) {
  const std::int64_t count = height(group.v);
  if (count <= kSmallSide) {
    for (std::int64_t turn = 0; turn < count; ++turn) {
      const std::int64_t k = is_adjoint ? turn : count - 1 - turn;
      const Tensor v = group.v(ellipsis, k, slice());
      const Tensor tau = group.tau(ellipsis, k, slice());
      c -= as_column(v) * as_row((is_adjoint ? conj(tau) : tau) * times_matrix(conj(v), c));
    }
    return c;
  }
  const Tensor v = matrix_transpose(group.v);
  const Tensor inverse = with_diagonal(matmul(conj(group.v), v), 1 / squeeze(group.tau, -1));
  const Tensor overlaps = matmul(conj(group.v), c);
  return c - matmul(v, is_adjoint ? substitute(adjoint(inverse), Triangle::lower, overlaps)
                                  : substitute(inverse, Triangle::upper, overlaps));
}

}  // namespace

Tensor Reflections::times(Tensor c) const {
  for (std::size_t at = groups.size(); at-- > 0;) {
    const Slice rows = from(groups[at].start);
    c.at(ellipsis, rows, slice()) = reflect(groups[at], block(c, rows), false);
  }
  return c;
}

Tensor Reflections::adjoint_times(Tensor c) const {
  for (const Group& group : groups) {
    const Slice rows = from(group.start);
    c.at(ellipsis, rows, slice()) = reflect(group, block(c, rows), true);
  }
  return c;
}

Tensor Reflections::columns(const Tensor& a, std::int64_t count) const {
  Tensor q = identity_for(a, height(a), count);
  for (std::size_t at = groups.size(); at-- > 0;) {
    const Slice rest = from(groups[at].start);
    q.at(ellipsis, rest, rest) = reflect(groups[at], block(q, rest, rest), false);
  }
  return q;
}

Triangular reduce_to_triangle(const Tensor& a) {
  const auto step = [](const Step& k, Arguments carries) -> Tensors {
    const Tensor& columns = carries[0];
    const auto [v, tau, beta] = reflection_for(columns(ellipsis, k.index, slice()), k.number);
    return {columns - as_column(conj(tau) * matrix_times(columns, conj(v))) * as_row(v), v, tau,
            beta};
  };
  const std::int64_t n = width(a);
  Triangular result{{}, zeros(batched(a, {n, n}), a.dtype())};
  Tensor rest = a;
  for (std::int64_t start = 0; start < n; start += kGroupSize) {
    const std::int64_t count = std::min(kGroupSize, n - start);
    const Slice first = slice(0, count);
    const Slice rows = slice(start, start + count);
    const Tensors done = run_steps(count, {{matrix_transpose(block(rest, {}, first))}}, step);
    result.q.groups.push_back({start, done[1], done[2]});
    result.r.at(ellipsis, rows, rows) =
        with_diagonal(triu(matrix_transpose(block(done[0], {}, first))), squeeze(done[3], -1));
    if (start + count == n) break;
    rest = reflect(result.q.groups.back(), block(rest, {}, from(count)), true);
    result.r.at(ellipsis, rows, from(start + count)) = block(rest, first);
    rest = block(rest, from(count));
  }
  return result;
}

Triangular reduce_to_hessenberg(const Tensor& a) {
  const auto step = [](const Step& k, Arguments carries) -> Tensors {
    const Tensor& h = carries[0];
    const Reflection both = reflection_for(h(ellipsis, k.index), k.number + 1);
    const Tensor y = conj(both.tau) * times_matrix(conj(both.v), h);
    return {reflect_both_sides(h, both.v, y, both), both.v, both.tau};
  };
  const Tensors done = run_steps(height(a), {&a, 1}, step);
  Reflections q;
  for (std::int64_t start = 0; start < height(a); start += kGroupSize) {
    const Slice rows = slice(start, start + kGroupSize);
    q.groups.push_back({start, block(done[1], rows, from(start)), block(done[2], rows)});
  }
  return {q, triu(done[0], -1)};
}

Banded reduce_to_tridiagonal(const Tensor& a) {
  const auto step = [](const Step& k, Arguments carries) -> Tensors {
    const Tensor& rest = carries[0];
    const Tensor row = rest(ellipsis, k.index, slice());
    const auto [v, tau, beta] = reflection_for(conj(row), k.number + 1);
    const Tensor x = tau * conj(times_matrix(conj(v), rest));
    const Tensor w = x - 0.5 * tau * sum(conj(x) * v, -1, true) * v;
    return {rest - (as_column(v) * as_row(conj(w)) + as_column(w) * as_row(conj(v))), v, tau,
            real(row(ellipsis, k.index, newaxis)), beta};
  };
  const std::int64_t n = height(a);
  Reflections q;
  Tensors band;
  Tensor rest = a;
  for (std::int64_t start = 0; start < n; start += kGroupSize) {
    const std::int64_t count = std::min(kGroupSize, n - start);
    const Tensors done = run_steps(count, {&rest, 1}, step);
    q.groups.push_back({start, done[1], done[2]});
    band.push_back(concat({done[3], done[4]}, -1));
    rest = block(done[0], from(count), from(count));
  }
  return {q, q, matrix_transpose(concat(band, -2))};
}

Banded reduce_to_bidiagonal(const Tensor& a) {
  const auto step = [](const Step& k, Arguments carries) -> Tensors {
    const Tensor& rest = carries[0];
    const auto [v, tau, diagonal] = reflection_for(rest(ellipsis, k.index), k.number);
    const Tensor y = conj(tau) * times_matrix(conj(v), rest);
    const Tensor row = rest(ellipsis, k.index, slice()) - v(ellipsis, k.index, newaxis) * y;
    const Reflection right = reflection_for(conj(row), k.number + 1);
    return {
        reflect_both_sides(rest, v, y, right), v, tau, right.v, right.tau, diagonal, right.beta};
  };
  const std::int64_t n = height(a);
  Banded result;
  Tensors band;
  Tensor rest = a;
  for (std::int64_t start = 0; start < n; start += kGroupSize) {
    const std::int64_t count = std::min(kGroupSize, n - start);
    const Tensors done = run_steps(count, {&rest, 1}, step);
    result.left.groups.push_back({start, done[1], done[2]});
    result.right.groups.push_back({start, done[3], done[4]});
    band.push_back(concat({done[5], done[6]}, -1));
    rest = block(done[0], from(count), from(count));
  }
  result.band = matrix_transpose(concat(band, -2));
  return result;
}

Tensor matrix_of_band(const Tensor& band) {
  const Tensor offsets = positions(width(band)) - as_column(positions(width(band)));
  return where(offsets == 0, as_column(band(ellipsis, 0, slice())),
               where(offsets == 1, as_column(band(ellipsis, 1, slice())), 0));
}

}  // namespace jiffy::linalg
