#include "linalg/spectra/jacobi.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "jiffy/transform/control_flow.hpp"
#include "linalg/elements.hpp"

namespace jiffy::linalg {
namespace {

/// They converge quadratically, in about ten sweeps. Only rounding errors could go on for this
/// many.
constexpr int kMaxSweeps = 60;

/// The rotation that makes a symmetric 2 × 2 matrix diagonal, or else leaves it alone.
struct JacobiRotation {
  JacobiRotation(const Tensor& first, const Tensor& second, const Tensor& coupling,
                 const Tensor& is_needed) {
    const Tensor half_gap = (second - first) * 0.5;
    const Tensor radius = sqrt(square(half_gap) + square(coupling));
    tangent = where(is_needed, coupling / (half_gap + copysign(radius, half_gap)), 0);
    cosine = 1 / sqrt(1 + square(tangent));
    sine = tangent * cosine;
  }

  void apply(Tensor& x, Tensor& y) const {
    const Tensor old = x;
    x = cosine * old - sine * y;
    y = sine * old + cosine * y;
  }

  Tensor tangent;
  Tensor cosine;
  Tensor sine;
};

/// Whether an element matters, beside the two on the diagonal that it couples.
Tensor couples(const Tensor& first, const Tensor& second, const Tensor& coupling,
               double roundings) {
  const FloatInfo limits = finfo(coupling.dtype());
  return square(coupling) > roundings * limits.eps * limits.eps * abs(first * second) +
                                limits.smallest_normal / limits.eps;
}

/// A symmetric matrix on its way to being diagonal.
struct Diagonalized {
  Tensor& at(std::size_t i, std::size_t j) { return lower[std::max(i, j)][std::min(i, j)]; }

  Tensor is_coupled(std::size_t p, std::size_t q) const {
    return couples(lower[p][p], lower[q][q], lower[q][p], 1);
  }

  void sweep() {
    for (std::size_t q = 1; q < lower.size(); ++q) {
      for (std::size_t p = 0; p < q; ++p) rotate(p, q);
    }
  }

  void rotate(std::size_t p, std::size_t q) {
    const JacobiRotation rotation(at(p, p), at(q, q), at(p, q), is_coupled(p, q));
    at(p, p) -= rotation.tangent * at(p, q);
    at(q, q) += rotation.tangent * at(p, q);
    at(p, q) = zeros_like(at(p, q));
    for (std::size_t k = 0; k < lower.size(); ++k) {
      if (k != p && k != q) rotation.apply(at(k, p), at(k, q));
      rotation.apply(vectors[k][p], vectors[k][q]);
    }
  }

  void put_in_order(std::size_t p, std::size_t q) {
    const Tensor is_wrong = at(p, p) > at(q, q);
    const auto exchange = [&](Tensor& x, Tensor& y) {
      const Tensor old = x;
      x = where(is_wrong, y, old);
      y = where(is_wrong, old, y);
    };
    exchange(at(p, p), at(q, q));
    for (Tensors& row : vectors) exchange(row[p], row[q]);
  }

  Elements lower;
  Elements vectors;
  Tensor sweeps;
  JIFFY_FIELDS(lower, vectors, sweeps);
};

/// One round of a tournament. Row `i` of `top` meets that of `bottom`, and then all but the first
/// move on by one place. Their first `count` elements are made orthogonal.
struct Tournament {
  Tournament next_round(std::int64_t count) const {
    const auto overlap = [&](const Tensor& x, const Tensor& y) {
      return sum(block(x, {}, slice(0, count)) * block(y, {}, slice(0, count)), -1, true);
    };
    const Tensor first = overlap(top, top);
    const Tensor second = overlap(bottom, bottom);
    const Tensor coupling = overlap(top, bottom);
    // A row that is all rounding errors has no direction to settle on.
    const double eps = finfo(top.dtype()).eps;
    const Tensor is_needed = couples(first, second, coupling, static_cast<double>(count)) &
                             (minimum(first, second) > eps * eps * 1e-4);
    Tensor x = top;
    Tensor y = bottom;
    JacobiRotation(first, second, coupling, is_needed).apply(x, y);
    const Tensor moved = has_moved | any(is_needed);
    if (height(top) == 1) return {x, y, moved};
    return {concat({block(x, slice(0, 1)), block(y, slice(0, 1)), block(x, slice(1, -1))}, -2),
            concat({block(y, from(1)), block(x, from(-1))}, -2), moved};
  }

  Tensor top;
  Tensor bottom;
  Tensor has_moved;
  JIFFY_FIELDS(top, bottom, has_moved);
};

}  // namespace

Eigenpairs diagonalize_elements(const Tensor& a) {
  Diagonalized state{hermitian_elements_of(a), {}, zeros({}, int32)};
  const std::size_t n = state.lower.size();
  Tensor largest = abs(state.at(0, 0));
  for (const Tensors& row : state.lower) {
    for (const Tensor& x : row) largest = maximum(largest, abs(x));
  }
  const Tensor scale = scale_for(largest);
  const Tensor inverse = 1 / scale;
  for (Tensors& row : state.lower) {
    for (Tensor& x : row) x *= inverse;
  }
  const Tensor one_or_nan = scale * inverse;
  state.vectors.assign(n, Tensors(n, one_or_nan * 0));
  for (std::size_t i = 0; i < n; ++i) state.vectors[i][i] = one_or_nan;

  const auto proceeds = [&](const Diagonalized& now) {
    Tensor is_coupled = false;
    for (std::size_t q = 1; q < n; ++q) {
      for (std::size_t p = 0; p < q; ++p) is_coupled |= now.is_coupled(p, q);
    }
    return any(is_coupled) & (now.sweeps < kMaxSweeps);
  };
  const auto sweep = [](Diagonalized now) {
    now.sweep();
    now.sweeps += 1;
    return now;
  };
  state = n <= 2 ? sweep(state) : while_loop(proceeds, sweep, state);

  Tensors values;
  for (std::size_t p = 0; p < n; ++p) {
    for (std::size_t q = p + 1; q < n; ++q) state.put_in_order(p, q);
    values.push_back(state.at(p, p) * scale);
  }
  return {concat(values, -1), matrix_of(state.vectors)};
}

Tensor orthogonalizer_of(const Tensor& a) {
  const std::int64_t n = height(a);
  const std::int64_t half = ceil_div(n, 2);
  // Each row carries its row of the result. An odd one out meets a row of zeros.
  Tensor rows = zeros(batched(a, {2 * half, 2 * n}), a.dtype());
  rows.at(ellipsis, slice(0, n), slice()) = concat({a, identity_for(a, n, n)}, -1);

  using State = std::pair<Tournament, Tensor>;
  const auto proceeds = [](const State& now) {
    return now.first.has_moved & (now.second < kMaxSweeps);
  };
  // After so many rounds every row has met every other, and is back in its place.
  const auto sweep = [&](const State& now) {
    const auto round = [&](const Tensor& /*turn*/, const Tournament& before) {
      return before.next_round(n);
    };
    const Tournament start{now.first.top, now.first.bottom, zeros({}, bool_)};
    return State(fori_loop(0, 2 * half - 1, round, start), now.second + 1);
  };
  const Tournament start{block(rows, slice(0, half)), block(rows, from(half)), ones({}, bool_)};
  const Tournament end = while_loop(proceeds, sweep, State(start, zeros({}, int32))).first;
  return block(concat({end.top, end.bottom}, -2), slice(0, n), from(n));
}

}  // namespace jiffy::linalg
