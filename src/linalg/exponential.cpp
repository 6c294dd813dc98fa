#include <cmath>

#include "jiffy/transform/control_flow.hpp"
#include "linalg/arguments.hpp"

// Scaling and squaring, with the Padé approximants and bounds of Higham (2005).

namespace jiffy::linalg {
namespace {

/// How often each matrix must be halved for its approximant to be exact. The norm may be replaced
/// by the fourth and fifth roots of those of two powers (Al-Mohy and Higham, 2009), which are far
/// smaller for a matrix such as `[[1, 1e8], [0, -1]]`. These are powers of the magnitudes, so they
/// bound the rounding errors too.
Tensor halvings_for(const Tensor& a, double bound) {
  const Tensor scale = scale_of(a);
  const Tensor sizes = abs(a) * (1 / scale);
  Tensor sums = ones(batched(a, {height(a), 1}), sizes.dtype());
  Tensor logarithm = 0.0;
  Tensor largest;
  for (int power = 1; power <= 5; ++power) {
    sums = sum(sizes * matrix_transpose(sums), -1, true);
    const Tensor growth = maximum(max(sums, -2, true), finfo(sums.dtype()).smallest_normal);
    sums /= growth;
    logarithm += log2(growth);
    if (power >= 4) largest = power == 4 ? logarithm / 4 : maximum(largest, logarithm / 5);
  }
  // However fast the powers fall, the sixth must not overflow on the way.
  const Tensor least = -std::log2(finfo(sums.dtype()).max) / 8;
  const Tensor count = ceil(log2(scale) + maximum(largest - std::log2(bound), least));
  return where(count > 0, count, 0);
}

/// The approximant, less the identity.
Tensor pade_minus_identity(const Tensor& a, int degree) {
  std::vector<double> c{1};
  for (int k = 1; k <= degree; ++k)
    c.push_back(c.back() * (degree - k + 1) / (k * (2 * degree - k + 1)));
  const Tensor a2 = matmul(a, a);
  const Tensor a4 = matmul(a2, a2);
  const Tensor a6 = matmul(a4, a2);
  const auto terms_after = [&](std::size_t k) {
    return c[k + 2] * a2 + c[k + 4] * a4 + c[k + 6] * a6;
  };
  const auto every_other_term = [&](std::size_t k) {
    const Tensor low = c[k] * eye(height(a), a.dtype()) + terms_after(k);
    return degree > 7 ? low + matmul(a6, terms_after(k + 6)) : low;
  };
  const Tensor odd = matmul(a, every_other_term(1));
  return solve(every_other_term(0) - odd, 2 * odd, {OnFailure::nan});
}

/// A matrix as the sum of `rest` and a diagonal of ones and zeros. An element near 1 thus keeps the
/// digits that squaring will magnify, and one near 0 keeps its own.
struct NearIdentity {
  NearIdentity squared() const {
    const Tensor leaves = where(abs(main_diagonal(rest) + units) < 0.5, units, 0);
    const Tensor kept = units - leaves;
    const Tensor y = rest + diagonal_matrix(leaves);
    return {kept, matmul(y, y) + (as_row(kept) + as_column(kept)) * y};
  }

  Tensor diagonal_matrix(const Tensor& values) const {
    return with_diagonal(zeros_like(rest), values);
  }

  Tensor units;
  Tensor rest;
  JIFFY_FIELDS(units, rest);
};

Tensors expand_expm(Arguments arguments, Dims /*settings*/) {
  const Tensor& a = arguments[0];
  if (a.size() == 0) return {a};
  const DType dtype = real_dtype(a.dtype());
  const bool is_wide = dtype == float64;
  const Tensor halvings = halvings_for(a, is_wide ? 5.371920351148152 : 3.925724783138660);
  const NearIdentity start{ones(batched(a, {height(a)}), dtype),
                           pade_minus_identity(a * pow(2, -halvings), is_wide ? 13 : 7)};
  const auto step = [&](const Tensor& turn, const NearIdentity& x) -> NearIdentity {
    const Tensor is_due = turn < halvings;
    const NearIdentity next = x.squared();
    return {where(squeeze(is_due, -1), next.units, x.units), where(is_due, next.rest, x.rest)};
  };
  const NearIdentity end = fori_loop(0, astype(max(halvings), int64), step, start);
  return {end.rest + end.diagonal_matrix(end.units)};
}

/// It is a corner of the exponential of `[[a, change], [0, a]]`.
Tensor change_of_expm(const Tensor& a, const Tensor& change) {
  const Tensor scale = scale_of(change);
  const Tensor both = matrix_of_blocks(a, change / scale, zeros_like(a), a);
  return block(expm(both), slice(0, height(a)), from(height(a))) * scale;
}

constexpr Composite kExpm{
    .name = "expm",
    .expand = expand_expm,
    .push_forward = [](const Application& use, Arguments tangents) -> Tensors {
      return {change_of_expm(use.arguments[0], tangents[0])};
    },
    .pull_back = [](const Application& use, Arguments cotangents,
                    const std::vector<bool>& /*wanted*/) -> Tensors {
      return {change_of_expm(adjoint(use.arguments[0]), cotangents[0])};
    }};

}  // namespace

Tensor expm(const Tensor& a) {
  const Input input = Input::square("expm", a);
  return input.restore(apply_composite(kExpm, {&input.a, 1})[0]);
}

}  // namespace jiffy::linalg
