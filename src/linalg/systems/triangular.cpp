#include "linalg/systems/triangular.hpp"

#include <algorithm>

#include "linalg/arguments.hpp"
#include "linalg/host/panels.hpp"

namespace jiffy::linalg {
namespace {

bool is_lower(Triangle triangle) {
  return triangle == Triangle::lower || triangle == Triangle::unit_lower;
}
bool is_unit(Triangle triangle) { return triangle >= Triangle::unit_lower; }

Tensors expand_forward_substitution(Arguments arguments, Dims /*settings*/) {
  const auto step = [&](const Step& k, Arguments rest) -> Tensors {
    const Tensor column = arguments[0](ellipsis, k.index);
    const Tensor row = rest[0](ellipsis, k.index, slice()) / column(ellipsis, k.index, newaxis);
    return {rest[0] - as_column(column) * as_row(row), row};
  };
  return {run_steps(height(arguments[0]), arguments.last(1), step)[1]};
}

/// (lower triangle, right side) to the solution, a row at a time.
constexpr Composite kForwardSubstitution{.name = "forward_substitution",
                                         .expand = expand_forward_substitution,
                                         .push_forward = nullptr,
                                         .routine = routine_by_kind<host::substitute_forward>};

Tensor substitute_by_rows(const Tensor& a, Triangle triangle, const Tensor& b) {
  const Tensor matrix = is_unit(triangle) ? with_diagonal(a, ones({1}, a.dtype())) : a;
  if (is_lower(triangle)) return apply_composite(kForwardSubstitution, {{matrix, b}})[0];
  return flip(substitute_by_rows(flip(matrix, {-2, -1}), Triangle::lower, flip(b, -2)), -2);
}

Tensor substitute_by_blocks(const Tensor& a, Triangle triangle, const Tensor& b) {
  const std::int64_t n = height(a);
  if (n <= panel_side(a)) return substitute_by_rows(a, triangle, b);
  Tensor x = zeros_like(b);
  for (std::int64_t done = 0; done < n; done += panel_side(a)) {
    const std::int64_t next = std::min(done + panel_side(a), n);
    const Slice known = is_lower(triangle) ? slice(0, done) : from(n - done);
    const Slice rows = is_lower(triangle) ? slice(done, next) : slice(n - next, n - done);
    Tensor rest = block(b, rows);
    if (done > 0) rest -= matmul(block(a, rows, known), block(x, known));
    x.at(ellipsis, rows, slice()) = substitute_by_rows(block(a, rows, rows), triangle, rest);
  }
  return x;
}

Tensors expand_substitution(Arguments arguments, Dims settings) {
  const auto triangle = static_cast<Triangle>(settings[0]);
  const Tensor& a = arguments[0];
  const Tensor& b = arguments[1];
  if (height(a) > kSmallSide) return {substitute_by_blocks(a, triangle, b)};
  return {matrix_of(substitute(elements_of(a), triangle, right_side_of(b)))};
}

Tensor part_that_is_read(const Tensor& a, Triangle triangle) {
  const int gap = is_unit(triangle) ? 1 : 0;
  return is_lower(triangle) ? tril(a, -gap) : triu(a, gap);
}

/// That of the transpose.
Triangle mirrored(Triangle triangle) {
  return static_cast<Triangle>(static_cast<int>(triangle) ^ 1);
}

Tensors push_substitution(const Application& use, Arguments tangents) {
  const auto triangle = static_cast<Triangle>(use.settings[0]);
  const Tensor of_a = tangents[0].has_value() ? part_that_is_read(tangents[0], triangle) : Tensor();
  const Tensor change = change_of_right_side(of_a, tangents[1], use.results[0]);
  return {substitute(use.arguments[0], triangle, change)};
}

Tensors pull_substitution(const Application& use, Arguments cotangents,
                          const std::vector<bool>& wanted) {
  const auto triangle = static_cast<Triangle>(use.settings[0]);
  const Tensor of_b = substitute(adjoint(use.arguments[0]), mirrored(triangle), cotangents[0]);
  if (!wanted[0]) return {{}, of_b};
  return {part_that_is_read(-matmul(of_b, adjoint(use.results[0])), triangle), of_b};
}

constexpr Composite kSubstitution{.name = "solve_triangular",
                                  .expand = expand_substitution,
                                  .push_forward = push_substitution,
                                  .pull_back = pull_substitution,
                                  .batch = batch_as_columns<kSubstitution>};

}  // namespace

Tensor substitute(const Tensor& a, Triangle triangle, const Tensor& b) {
  return apply_composite(kSubstitution, {{a, b}}, Shape{static_cast<int>(triangle)})[0];
}

Elements substitute(const Elements& a, Triangle triangle, Elements b) {
  const auto row = [&](std::size_t turn) {
    return is_lower(triangle) ? turn : a.size() - 1 - turn;
  };
  for (std::size_t turn = 0; turn < a.size(); ++turn) {
    const std::size_t i = row(turn);
    for (std::size_t part = 0; part < b[i].size(); ++part) {
      for (std::size_t k = 0; k < turn; ++k) b[i][part] -= a[i][row(k)] * b[row(k)][part];
      if (!is_unit(triangle)) b[i][part] /= a[i][i];
    }
  }
  return b;
}

Tensor has_full_diagonal(const Tensor& a) { return all(main_diagonal(a) != 0, -1, true); }

Tensor change_of_right_side(const Tensor& of_a, const Tensor& of_b, const Tensor& x) {
  if (!of_a.has_value()) return of_b;
  return of_b.has_value() ? of_b - matmul(of_a, x) : -matmul(of_a, x);
}

Tensor transposed(const Tensor& a, Transpose transpose) {
  if (transpose == Transpose::none) return a;
  return transpose == Transpose::plain ? matrix_transpose(a) : adjoint(a);
}

Tensor solve_triangular(const Tensor& a, const Tensor& b, const TriangularOptions& options) {
  check_square("solve_triangular", a);
  Triangle triangle = options.unit_diagonal ? Triangle::unit_lower : Triangle::lower;
  if (options.lower != (options.transpose == Transpose::none)) triangle = mirrored(triangle);
  return solve_system("solve_triangular", a, b, [&](const Tensor& matrix, const Tensor& right) {
    Tensor x = substitute(transposed(matrix, options.transpose), triangle, right);
    if (options.unit_diagonal) return x;
    return guarded(x, has_full_diagonal(matrix), options.on_failure, "solve_triangular",
                   "singular, with a zero on its diagonal");
  });
}

}  // namespace jiffy::linalg
