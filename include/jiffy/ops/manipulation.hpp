#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include "jiffy/ops/optional_axes.hpp"
#include "jiffy/tensor/tensor.hpp"

namespace jiffy {

/// The same elements in row-major order. One extent may be -1, and is then inferred. It is a view,
/// unless the elements lie so that no strides describe the new shape.
Tensor reshape(const Tensor& x, const Shape& shape);
/// Reshapes the axes from `start` to `end`, inclusive, into one. A scalar becomes a vector.
Tensor flatten(const Tensor& x, std::int64_t start = 0, std::int64_t end = -1);

/// The shape that they all broadcast to.
Shape broadcast_shapes(const std::vector<Shape>& shapes);

// These are always views.
Tensor broadcast_to(const Tensor& x, const Shape& shape);
/// Each in the shape that they all broadcast to, and in its own dtype.
std::vector<Tensor> broadcast_arrays(const std::vector<Tensor>& tensors);
/// Axis `i` of the result is axis `axes[i]` of `x`.
Tensor permute_dims(const Tensor& x, const Axes& axes);
/// Puts these axes at those positions. The others keep their order.
Tensor moveaxis(const Tensor& x, const Axes& source, const Axes& destination);
Tensor swapaxes(const Tensor& x, std::int64_t axis1, std::int64_t axis2);
/// Reverses the order of the axes.
Tensor transpose(const Tensor& x);
/// Swaps the last two axes.
Tensor matrix_transpose(const Tensor& x);
/// Inserts axes of extent 1, at these positions of the result.
Tensor expand_dims(const Tensor& x, const Axes& axes);
Tensor squeeze(const Tensor& x, const Axes& axes);
/// Reverses the elements along these axes, or along every axis.
Tensor flip(const Tensor& x, const OptionalAxes& axes = std::nullopt);
/// The slices along an axis, which they lack.
std::vector<Tensor> unstack(const Tensor& x, std::int64_t axis = 0);
/// This many equal parts.
std::vector<Tensor> split(const Tensor& x, std::int64_t sections, std::int64_t axis = 0);
/// The parts before, between and after these positions, which are read as a slice's ends are.
std::vector<Tensor> split(const Tensor& x, const std::vector<std::int64_t>& cuts,
                          std::int64_t axis = 0);
/// So that `{2}` is a position, and not a number of parts.
inline std::vector<Tensor> split(const Tensor& x, std::initializer_list<std::int64_t> cuts,
                                 std::int64_t axis = 0) {
  return split(x, std::vector(cuts), axis);
}

/// Joins tensors along an axis that they have. For `std::nullopt`, each is flattened first.
Tensor concat(const std::vector<Tensor>& tensors, std::optional<std::int64_t> axis = 0);
/// Joins tensors of one shape along a new axis.
Tensor stack(const std::vector<Tensor>& tensors, std::int64_t axis = 0);

/// Moves elements towards the end of each axis, and those that pass it to the start. There is one
/// shift, or one for each axis. Without axes, the elements move in row-major order.
Tensor roll(const Tensor& x, const Axes& shifts, const OptionalAxes& axes = std::nullopt);

/// Copies of `x`, so many along each axis. The shorter of the two shapes gains leading ones.
Tensor tile(const Tensor& x, const Shape& repetitions);

/// Repeats each slice along an axis, or each element of the flattened tensor. `repeats` is one
/// count, or one for each. It decides the result's shape, so it is read, and cannot be traced.
Tensor repeat(const Tensor& x, const Tensor& repeats, std::optional<std::int64_t> axis = {});

}  // namespace jiffy
