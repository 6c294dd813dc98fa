#include "linalg/elements.hpp"

#include "ops/indexing/along_axis.hpp"

namespace jiffy::linalg {
namespace {

/// Each row, in parts of this length.
Elements parts_of(const Tensor& a, std::int64_t length) {
  const std::size_t last = a.shape().size() - 2;
  Elements rows;
  for (const Tensor& row : unstack(a, -2)) {
    Tensors& parts = rows.emplace_back();
    for (std::int64_t start = 0; start < width(a); start += length)
      parts.push_back(detail::range_along(row, last, start, length));
  }
  return rows;
}

}  // namespace

Elements elements_of(const Tensor& a) { return parts_of(a, 1); }

Elements hermitian_elements_of(const Tensor& a) {
  const Elements all = elements_of(a);
  Elements lower(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) lower[i].push_back(halfway(all[i][j], conj(all[j][i])));
    lower[i].push_back(real(all[i][i]));
  }
  return lower;
}

Elements right_side_of(const Tensor& b) {
  const bool splits = width(b) < kSmallSide && element_count(batched(b)) > width(b);
  return parts_of(b, splits ? 1 : width(b));
}

Tensor matrix_of(const Elements& rows) {
  Tensors parts;
  for (const Tensors& row : rows) parts.insert(parts.end(), row.begin(), row.end());
  const Tensor flat = concat(parts, -1);
  Shape shape = flat.shape();
  shape.back() = std::ssize(rows);
  shape.push_back(width(flat) / std::ssize(rows));
  return jiffy::reshape(flat, shape);
}

}  // namespace jiffy::linalg
