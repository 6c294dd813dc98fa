// A matrix's diagonals, and the triangles on either side of one.

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "ops/indexing/along_axis.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// Which diagonal each element of a matrix is on: its column less its row.
Tensor diagonal_numbers(std::int64_t rows, std::int64_t columns) {
  return detail::narrow_iota(columns) - detail::laid_along(detail::narrow_iota(rows), 0, 2);
}

/// Diagonals beyond the corners are all alike, and the nearest one fits the numbers' dtype.
std::int64_t nearest_diagonal(std::int64_t k, std::int64_t rows, std::int64_t columns) {
  return std::clamp(k, -rows, columns);
}

Tensor triangle(const char* operation, const Tensor& x, std::int64_t k,
                Tensor (*keeps)(const Tensor&, const Tensor&)) {
  if (x.ndim() < 2) fail("{}: shape {} has fewer than two axes", operation, x.shape());
  const std::int64_t rows = x.shape(-2);
  const std::int64_t columns = x.shape(-1);
  return where(keeps(diagonal_numbers(rows, columns), nearest_diagonal(k, rows, columns)), x,
               zeros({}, x.dtype()));
}

/// Where a diagonal lies in a flattened matrix.
struct FlatDiagonal {
  FlatDiagonal(std::int64_t rows, std::int64_t columns, std::int64_t k)
      : start(k >= 0 ? k : -k * columns),
        count(k >= 0 ? std::min(rows, columns - k) : std::min(rows + k, columns)),
        step(columns + 1) {}

  std::int64_t start;
  std::int64_t count;
  std::int64_t step;
};

Tensor take_diagonal(const char* operation, const Tensor& x, std::int64_t offset,
                     std::int64_t axis1, std::int64_t axis2) {
  const std::size_t rank = x.shape().size();
  if (rank < 2) fail("{}: shape {} has fewer than two axes", operation, x.shape());
  normalize_axes(operation, {axis1, axis2}, rank);
  std::size_t first = normalize_axis(operation, axis1, rank);
  std::size_t second = normalize_axis(operation, axis2, rank);
  std::int64_t k = nearest_diagonal(offset, x.shape()[first], x.shape()[second]);
  // In their own order, neighbouring axes flatten without a copy.
  if (first > second) {
    std::swap(first, second);
    k = -k;
  }
  const FlatDiagonal line(x.shape()[first], x.shape()[second], k);
  const Tensor flat =
      flatten(detail::move_axes(x, second, first + 1), static_cast<std::int64_t>(first),
              static_cast<std::int64_t>(first + 1));
  return detail::move_axes(detail::range_along(flat, first, line.start, line.count, line.step),
                           first, rank - 2);
}

}  // namespace

Tensor eye(std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t k, DType dtype) {
  const std::int64_t width = columns.value_or(rows);
  check_shape("eye", {rows, width});
  return detail::convert(diagonal_numbers(rows, width) == nearest_diagonal(k, rows, width), dtype);
}
Tensor eye(std::int64_t rows, DType dtype) { return eye(rows, rows, 0, dtype); }

Tensor tril(const Tensor& x, std::int64_t k) { return triangle("tril", x, k, less_equal); }
Tensor triu(const Tensor& x, std::int64_t k) { return triangle("triu", x, k, greater_equal); }

Tensor diagonal(const Tensor& x, std::int64_t offset, std::int64_t axis1, std::int64_t axis2) {
  return take_diagonal("diagonal", x, offset, axis1, axis2);
}

Tensor trace(const Tensor& x, std::int64_t offset, std::int64_t axis1, std::int64_t axis2) {
  return sum(take_diagonal("trace", x, offset, axis1, axis2), -1);
}

Tensor diag(const Tensor& x, std::int64_t k) {
  if (x.ndim() == 2) return take_diagonal("diag", x, k, 0, 1);
  if (x.ndim() != 1) {
    fail("diag: shape {} is neither a vector nor a matrix; use diagonal for a stack", x.shape());
  }
  if (k < -INT32_MAX || k > INT32_MAX) fail("diag: no matrix is large enough for diagonal {}", k);
  const std::int64_t side = x.size() + std::max(k, -k);
  check_shape("diag", {side, side});
  const FlatDiagonal line(side, side, k);
  graph::View part{{line.start}, {}};
  part.add_axis(line.count, 0, line.step);
  return detail::reshape(detail::fill(zeros({side * side}, x.dtype()), part, x), {side, side});
}

}  // namespace jiffy
