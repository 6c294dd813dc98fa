#pragma once

#include <cstdint>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy {

/// The same elements in row-major order. One extent may be -1, and is then inferred. It is a view,
/// unless the elements lie so that no strides describe the new shape.
Tensor reshape(const Tensor& x, const Shape& shape);

// These are always views.
Tensor broadcast_to(const Tensor& x, const Shape& shape);
/// Axis `i` of the result is axis `axes[i]` of `x`.
Tensor permute_dims(const Tensor& x, const Axes& axes);
/// Reverses the order of the axes.
Tensor transpose(const Tensor& x);
/// Swaps the last two axes.
Tensor matrix_transpose(const Tensor& x);
/// Inserts axes of extent 1, at these positions of the result.
Tensor expand_dims(const Tensor& x, const Axes& axes);
Tensor squeeze(const Tensor& x, const Axes& axes);
Tensor flip(const Tensor& x, const Axes& axes);

/// Joins tensors along an axis that they have.
Tensor concat(const std::vector<Tensor>& tensors, std::int64_t axis = 0);
/// Joins tensors of one shape along a new axis.
Tensor stack(const std::vector<Tensor>& tensors, std::int64_t axis = 0);

}  // namespace jiffy
