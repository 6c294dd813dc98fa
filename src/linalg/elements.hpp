#pragma once

#include <vector>

#include "linalg/matrices.hpp"

namespace jiffy::linalg {

/// A small matrix as its rows, each a list of its elements: a number for each matrix of the batch.
/// Work on those is elementwise, so a batch fills the lanes, and one matrix stays in registers.
using Elements = std::vector<Tensors>;

Elements elements_of(const Tensor& a);
/// The lower triangle of `hermitian_part(a)`. Row `i` has `i + 1` elements.
Elements hermitian_elements_of(const Tensor& a);
/// Likewise for a right side, whose rows stay whole if they fill the lanes better than the batch.
Elements right_side_of(const Tensor& b);

inline Tensors cross_product(const Tensors& p, const Tensors& q) {
  return {p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]};
}

/// The matrix whose rows are these parts, joined.
Tensor matrix_of(const Elements& rows);

}  // namespace jiffy::linalg
