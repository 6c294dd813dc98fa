#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "jiffy/ops/optional_axes.hpp"
#include "jiffy/tensor/tensor.hpp"

// Products promote their operands to one dtype, which they keep, and which cannot be bool.

namespace jiffy {

namespace detail {
/// The square root of a sum of squares. Its slope at 0 is 0, as a norm's is, where `sqrt`'s would
/// make a gradient NaN.
Tensor root_of_squares(const Tensor& total);
}  // namespace detail

/// The matrix product over the last two axes, with the others broadcast. A vector on the left is
/// one row, and on the right one column; that axis is left out of the result.
Tensor matmul(const Tensor& a, const Tensor& b);

/// Sums products over the last `count` axes of `a` and the first `count` of `b`. The result has
/// the other axes of `a`, and then those of `b`.
Tensor tensordot(const Tensor& a, const Tensor& b, std::int64_t count = 2);
/// Over these axes, which pair off in order.
Tensor tensordot(const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes);

/// Dot products along an axis of each, with the other axes broadcast.
Tensor vecdot(const Tensor& a, const Tensor& b, std::int64_t axis = -1);

/// NumPy's: over the last axis of `a`, and the last but one of `b` or its only one. With a scalar,
/// it multiplies.
Tensor dot(const Tensor& a, const Tensor& b);

/// The matrix of each element of `a` times each element of `b`.
Tensor outer(const Tensor& a, const Tensor& b);

/// NumPy's Einstein summation: `einsum("...ij,...jk->...ik", a, b)`. Operands are contracted in
/// pairs, the cheapest pair first.
Tensor einsum(std::string_view subscripts, const std::vector<Tensor>& operands);
template <std::convertible_to<Tensor>... Operands>
Tensor einsum(std::string_view subscripts, const Operands&... operands) {
  return einsum(subscripts, std::vector<Tensor>{Tensor(operands)...});
}

/// The elements whose position along `axis2` is that along `axis1` plus `offset`. They make a last
/// axis, which replaces those two.
Tensor diagonal(const Tensor& x, std::int64_t offset = 0, std::int64_t axis1 = 0,
                std::int64_t axis2 = 1);
/// The sum of that diagonal.
Tensor trace(const Tensor& x, std::int64_t offset = 0, std::int64_t axis1 = 0,
             std::int64_t axis2 = 1);
/// A matrix's diagonal `k`, or the square matrix that has a vector there and zeros elsewhere.
Tensor diag(const Tensor& x, std::int64_t k = 0);

/// The `ord`-norm of the elements along the axes, taken as one vector: 0 counts those that are not
/// zero, and the infinities give the largest and the smallest magnitude. Nothing overflows or
/// underflows unless the result does, and every derivative is 0 at 0. Integers give float32.
Tensor vector_norm(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false,
                   double ord = 2);

/// NumPy's `linalg.norm`. Without `ord` it is the 2-norm of the elements, which for a matrix is
/// Frobenius's. With it, one axis gives a vector norm, and two give the largest sum of magnitudes
/// in a column (1) or in a row (infinity), or the smallest (-1, -infinity).
Tensor norm(const Tensor& x, std::optional<double> ord = {},
            const OptionalAxes& axes = std::nullopt, bool keepdims = false);

}  // namespace jiffy
