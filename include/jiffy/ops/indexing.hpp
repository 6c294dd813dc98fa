#pragma once

#include <cstdint>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

// Gathers and scatters. Negative indices count from the end, and one that is out of range is an
// error when the work runs.

namespace jiffy {

/// The slices of `x` at `indices` along an axis, which the axes of `indices` replace.
Tensor take(const Tensor& x, const Tensor& indices, std::int64_t axis = 0);

/// For each position of `indices`, the element of `x` at that index along `axis`, and at the same
/// place along the other axes. The two have the same rank, and those other axes are broadcast.
Tensor take_along_axis(const Tensor& x, const Tensor& indices, std::int64_t axis = -1);

/// How a scatter merges a value with what is there. A position that is named twice takes both
/// values, in row-major order of the indices, so with `set` the last one wins.
enum class Combine : std::uint8_t { set, add, max, min };

/// `x`, with `values` put where `take_along_axis` would read.
Tensor put_along_axis(const Tensor& x, const Tensor& indices, const Tensor& values,
                      std::int64_t axis = -1, Combine combine = Combine::set);

/// For each axis, the positions of the elements that are not zero, in row-major order. Their number
/// depends on the data, so `x` cannot be traced.
std::vector<Tensor> nonzero(const Tensor& x);

/// Adds a last axis of `classes`, which is 1 at each label and 0 elsewhere. A label may not be
/// negative.
Tensor one_hot(const Tensor& labels, std::int64_t classes, DType dtype = float32);

namespace detail {

/// Integers as int64. One that is negative, or not below `count`, is an error when the work runs.
Tensor checked_labels(const char* operation, const Tensor& labels, std::int64_t count);

}  // namespace detail
}  // namespace jiffy
