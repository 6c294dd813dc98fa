#include "linalg/systems/lu.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "jiffy/ops/debug.hpp"
#include "jiffy/transform/scan.hpp"
#include "linalg/arguments.hpp"
#include "linalg/host/panels.hpp"
#include "linalg/systems/triangular.hpp"

namespace jiffy::linalg {
namespace {

/// What pivots are chosen by, as in LAPACK.
Tensor pivot_size(const Tensor& x) { return is_real(x) ? abs(x) : abs(real(x)) + abs(imag(x)); }

/// Under a zero pivot there are only zeros, which stay so.
Tensor divisor_for(const Tensor& pivot) { return where(pivot == 0, 1, pivot); }

Tensors expand_lu_panel(Arguments arguments, Dims /*settings*/) {
  const auto step = [&](const Step& k, Arguments carries) -> Tensors {
    const Tensor& a = carries[0];
    const Tensor i = as_column(positions(height(a)));
    const Tensor j = positions(width(a));
    const Tensor sizes = where(i >= k.number, pivot_size(a(ellipsis, k.index, newaxis)), -1);
    const Tensor best = astype(argmax(sizes, -2, true), int32);
    const Tensor row = sum(where(i == best, a, 0), -2, true);
    const Tensor swapped =
        where(i == k.number, row, where(i == best, a(ellipsis, k.index, newaxis, slice()), a));
    const Tensor multipliers =
        swapped(ellipsis, k.index, newaxis) / divisor_for(row(ellipsis, k.index, newaxis));
    const Tensor reduced = where(j == k.number, multipliers, swapped - multipliers * row);
    return {where((i > k.number) & (j >= k.number), reduced, swapped), squeeze(best, -1)};
  };
  const Tensors results = run_steps(width(arguments[0]), arguments, step);
  return {results[0], squeeze(results[1], -1)};
}

/// A matrix that is not wider than it is tall, to its factors and pivots, a column at a time.
constexpr Composite kLuPanel{
    .name = "lu_panel",
    .expand = expand_lu_panel,
    .push_forward = nullptr,
    .routine = routine_by_kind<host::factor_real_lu_panel, host::factor_complex_lu_panel>};

LuFactors factor_by_halves(const Tensor& a) {
  const std::int64_t m = height(a);
  const std::int64_t n = width(a);
  if (n <= std::min(m, panel_side(a))) {
    const Tensors results = apply_composite(kLuPanel, {&a, 1});
    return {results[0], results[1]};
  }
  const std::int64_t half = n > m ? m : round_up(n / 2, panel_side(a) / 4);
  const Slice first = slice(0, half);
  const LuFactors left = factor_by_halves(block(a, {}, first));
  const Tensor right = exchange_rows(block(a, {}, from(half)), left.pivots);
  const Tensor u = substitute(block(left.lu, first), Triangle::unit_lower, block(right, first));
  if (half == m) return {concat({left.lu, u}, -1), left.pivots};

  const Tensor l = block(left.lu, from(half));
  const LuFactors rest = factor_by_halves(block(right, from(half)) - matmul(l, u));
  return {matrix_of_blocks(block(left.lu, first), u, exchange_rows(l, rest.pivots), rest.lu),
          concat({left.pivots, rest.pivots + half}, -1)};
}

Tensors expand_lu(Arguments arguments, Dims /*settings*/) {
  const Tensor& a = arguments[0];
  if (std::max(height(a), width(a)) > kSmallSide) {
    const LuFactors factors = factor_by_halves(a);
    return {factors.lu, factors.pivots};
  }
  Elements rows = elements_of(a);
  const Tensors pivots = eliminate(rows, static_cast<std::size_t>(std::min(height(a), width(a))));
  return {matrix_of(rows), astype(concat(pivots, -1), int32)};
}

/// `l` and `u`.
std::pair<Tensor, Tensor> unpacked(const Tensor& packed) {
  const std::int64_t count = std::min(height(packed), width(packed));
  return {with_diagonal(tril(block(packed, {}, slice(0, count))), ones({1}, packed.dtype())),
          triu(block(packed, slice(0, count)))};
}

/// With `l` and `u` cut to squares, `l⁻¹ pᵀ da u⁻¹` is `l⁻¹ dl + du u⁻¹`, whose terms lie on either
/// side of the diagonal. The last pivot of a square matrix divides nothing in those, and may be 0.
Tensors push_lu(const Application& use, Arguments tangents) {
  const Tensor& packed = use.results[0];
  const std::int64_t count = std::min(height(packed), width(packed));
  const Slice square = slice(0, count);
  const auto [l, u] = unpacked(packed);
  const Tensor change = exchange_rows(tangents[0], use.results[1]);
  Tensor divisor = matrix_transpose(block(packed, square, square));
  if (height(packed) == count) divisor.at(ellipsis, -1, -1) = 1;
  const auto over_u = [&](const Tensor& x) {
    return matrix_transpose(substitute(divisor, Triangle::lower, matrix_transpose(x)));
  };
  const Tensor top = substitute(block(l, square), Triangle::unit_lower, block(change, square));
  const Tensor lower = tril(over_u(block(top, {}, square)), -1);
  const Tensor of_u = triu(top - matmul(lower, u));
  Tensor result = of_u;
  result.at(ellipsis, square) += matmul(block(l, square), lower);
  if (height(packed) == count) return {result};
  const Tensor below = block(change, from(count)) - matmul(block(l, from(count)), of_u);
  return {concat({result, over_u(below)}, -2)};
}

constexpr Composite kLu{.name = "lu", .expand = expand_lu, .push_forward = push_lu};

}  // namespace

LuFactors factor_lu(const Tensor& a) {
  const Tensors results = apply_composite(kLu, {&a, 1});
  return {results[0], results[1]};
}

Tensors eliminate(Elements& a, std::size_t count) {
  Tensors pivots;
  for (std::size_t k = 0; k < count; ++k) {
    // Positions are floats, so that they take the same lanes as the elements.
    Tensor largest = pivot_size(a[k][k]);
    Tensor best = full_like(largest, k);
    for (std::size_t i = k + 1; i < a.size(); ++i) {
      const Tensor size = pivot_size(a[i][k]);
      const Tensor is_better = size > largest;
      best = where(is_better, i, best);
      largest = where(is_better, size, largest);
    }
    pivots.push_back(best);
    for (std::size_t j = 0; j < a[k].size(); ++j) {
      const Tensor old = a[k][j];
      for (std::size_t i = k + 1; i < a.size(); ++i) {
        const Tensor is_best = best == i;
        a[k][j] = where(is_best, a[i][j], a[k][j]);
        a[i][j] = where(is_best, old, a[i][j]);
      }
      for (std::size_t i = k + 1; i < a.size() && j >= k; ++i)
        a[i][j] = j == k ? a[i][k] / divisor_for(a[k][k]) : a[i][j] - a[i][k] * a[k][j];
    }
  }
  return pivots;
}

Tensor exchange_rows(const Tensor& b, const Tensor& pivots, bool undoes) {
  // Each row follows the exchanges back to where it came from.
  const auto step = [](const Tensor& order, const std::pair<Tensor, Tensor>& exchange) {
    const Tensor& k = exchange.first;
    const Tensor other = as_column(exchange.second);
    return std::pair(where(order == k, other, where(order == other, k, order)), std::tuple());
  };
  const Tensor start = broadcast_to(positions(height(b)), batched(b, {height(b)}));
  const std::pair exchanges(positions(width(pivots)), moveaxis(pivots, -1, 0));
  return rows_in_order(b, scan(step, start, exchanges, {.reverse = !undoes}).first);
}

Tensor solve_factored(const LuFactors& factors, const Tensor& b, Transpose transpose) {
  const Tensor a = transposed(factors.lu, transpose);
  if (transpose == Transpose::none) {
    const Tensor y = substitute(a, Triangle::unit_lower, exchange_rows(b, factors.pivots));
    return substitute(a, Triangle::upper, y);
  }
  const Tensor y = substitute(a, Triangle::lower, b);
  return exchange_rows(substitute(a, Triangle::unit_upper, y), factors.pivots, true);
}

LuFactors lu_factor(const Tensor& a) {
  const Input input = Input::matrices("lu_factor", a);
  if (a.size() == 0)
    return {input.restore(input.a), zeros(batched(a, {std::min(height(a), width(a))}), int32)};
  const LuFactors factors = factor_lu(input.a);
  return {input.restore(factors.lu), factors.pivots};
}

Lu lu(const Tensor& a) {
  check_matrices("lu", a);
  const LuFactors factors = lu_factor(a);
  const auto [l, u] = unpacked(factors.lu);
  return {exchange_rows(identity_for(l, height(a), height(a)), factors.pivots, true), l, u};
}

Tensor lu_solve(const LuFactors& factors, const Tensor& b, const LuSolveOptions& options) {
  check_square("lu_solve", factors.lu);
  const std::int64_t n = height(factors.lu);
  const Tensor& given = factors.pivots;
  if (!is_integer(given.dtype()) || given.shape() != batched(factors.lu, {n})) {
    fail("lu_solve: factors of shape {} need integer pivots of shape {}, not {}{}; use lu_factor's",
         factors.lu.shape(), batched(factors.lu, {n}), given.dtype(), given.shape());
  }
  const Tensor wide = astype(given, int64);
  const Tensor pivots = check(astype(given, int32), (wide >= 0) & (wide < n),
                              "lu_solve: a pivot names no row of the matrix; use lu_factor's");
  return solve_system("lu_solve", factors.lu, b, [&](const Tensor& packed, const Tensor& right) {
    const LuFactors each{packed, for_each_matrix(pivots, packed)};
    return guarded(solve_factored(each, right, options.transpose), has_full_diagonal(packed),
                   options.on_failure, "lu_solve", "singular");
  });
}

}  // namespace jiffy::linalg
