#pragma once

#include <cstdint>

#include "graph/primitive.hpp"
#include "jiffy/tensor/tensor.hpp"

// What the functions that take tensors of positions share.

namespace jiffy::detail {

/// As int64. Throws unless they are integers.
Tensor as_indices(const char* operation, const Tensor& indices);

/// One of some int64 indices, which is a bad one if there is any.
Tensor suspect_among(const Tensor& indices, const graph::Check& check);

/// They are counted from the front, and a bad one is moved into range. That shows the optimiser
/// that no lookup by them can fail.
Tensor clamped_indices(const Tensor& indices, const graph::Check& check);

/// int64 indices, counted from the front of an axis. The work fails if one is out of range, which a
/// gather could no longer tell once several axes' indices are merged.
Tensor checked_indices(const Tensor& indices, std::int64_t extent,
                       const graph::Lookup& lookup = {});

/// Whether a loop is being traced that does not change these many indices. They are then worth
/// checking apart from their lookup, since most of that work leaves the loop.
bool is_same_each_turn(const Tensor& indices);

/// The row-major positions at which `x` is not zero, along one axis. It reads `x`.
Tensor flat_positions(const char* operation, const Tensor& x);

/// `value` in the dtype of `target`, to be stored there. Throws if that could lose digits.
Tensor storable(const char* operation, const Tensor& value, const Tensor& target);
/// `value` broadcast to the shape of the part that it is stored in. As in NumPy, it may have
/// further leading axes of extent 1.
Tensor spread_over(const char* operation, const Tensor& value, const Shape& part);

}  // namespace jiffy::detail
