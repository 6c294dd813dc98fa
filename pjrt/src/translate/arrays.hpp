#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "translate/call.hpp"

// What several rules share.

namespace jiffy::pjrt {

/// The integer dtypes as wide as this one.
DType unsigned_like(DType dtype);
DType signed_like(DType dtype);

/// Signed integers in IEEE 754's total order of these floats. Other dtypes are left as they are.
Tensor in_total_order(const Tensor& x);

/// XLA's `convert`, which drops an imaginary part.
Tensor converted(const Tensor& x, DType dtype);

/// The dtype in which to sum the products of two tensors, for a result of this one.
DType product_dtype(const Tensor& a, const Tensor& b, DType result);

/// The value of a `constant`. If its elements are all alike, it is a `known_value`.
Tensor constant_of(const Call& call);

/// The positions along one axis of a shape, repeated along the others.
Tensor positions_along(const Shape& shape, std::int64_t axis, DType dtype);

/// The part of `x` in a range of one axis.
Tensor sliced(const Tensor& x, std::int64_t axis, const Slice& range);

/// What `pad` does to one axis. A negative amount at an end cuts it.
struct Padding {
  std::int64_t before = 0;
  std::int64_t after = 0;
  std::int64_t between = 0;
};
Tensor padded(const Tensor& x, const Tensor& value, std::span<const Padding> axes);

bool contains(std::span<const std::int64_t> list, std::int64_t item);
/// The axes below `rank` that are not listed.
Integers other_axes(std::int64_t rank, std::span<const std::int64_t> listed);
/// Axis `i` of `x` becomes axis `places[i]`.
Tensor with_axes_at(const Tensor& x, const Integers& places);

Tensors joined(std::span<const Tensor> first, std::span<const Tensor> second);

/// A region that is one commutative operation on its two arguments, or that returns the second.
enum class Combiner : std::uint8_t { add, multiply, maximum, minimum, second };
std::optional<Combiner> combiner_of(const Call& call, const Region& region);
/// The number that a combiner other than `second` leaves any other as it is with.
Tensor identity_of(Combiner combiner, DType dtype);
Tensor combined(Combiner combiner, const Tensor& a, const Tensor& b);

/// Reduces some axes of tensors of one shape by the call's first region, from initial scalars.
Tensors reduced(const Call& call, std::span<const Tensor> inputs, std::span<const Tensor> initial,
                const Integers& axes);

}  // namespace jiffy::pjrt
