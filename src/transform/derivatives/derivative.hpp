#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/primitive.hpp"
#include "tensor/node.hpp"

// What forward and reverse mode share. A derivative that is zero everywhere has no value: it is
// never a tensor of zeros, because `0 * x` may not be simplified away. Within a sweep none is weak.

namespace jiffy::detail {

/// A value and its tangent.
struct Dual {
  Tensor value;
  Tensor tangent;
};

Tensor plus(const Tensor& a, const Tensor& b);
/// The dtype in which so many derivatives of this one can be added one by one, and not drift.
DType sum_dtype(DType dtype, std::int64_t terms);
/// The derivative of `like`, with a value.
Tensor or_zeros(const Tensor& derivative, const Tensor& like);

/// A derivative of `like` on its way to the user: it has a value, and is weak if that is.
Tensor presented(const Tensor& derivative, const Tensor& like);
/// A derivative of `like` that the user gave. Throws unless it has that shape and dtype.
Tensor accepted(const char* what, const Tensor& given, const Tensor& like);

/// Repeats a reduction's result along the axes that it dropped.
Tensor spread(const Tensor& reduced, AxisSet axes, const Shape& shape);

/// For a node that sorts values, the positions that it takes them from.
Tensor sorted_from(Node& node);

/// Who set the result of a reduction or a scatter by `maximum` or `minimum`. They share its
/// derivative equally. A NaN is the extreme wherever there is one.
struct Winners {
  explicit Winners(Node& node);

  /// Which elements of the first input did, and of a scatter's slices.
  Tensor first;
  Tensor slices;
  /// How many did, for each element of the result.
  Tensor count;
};

}  // namespace jiffy::detail
