#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "jiffy/linalg/linalg.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/reduction.hpp"
#include "tensor/composite.hpp"

// What the algorithms are written in. A matrix is the last two axes of a tensor, and a vector the
// last one. A number for each matrix is a vector of one element, so that it broadcasts.

namespace jiffy::linalg {

using Tensors = std::vector<Tensor>;
using Arguments = std::span<const Tensor>;
using detail::Application;
using detail::apply_composite;
using detail::Composite;

/// Up to this many rows, an algorithm is written out with no loop.
inline constexpr std::int64_t kSmallSide = 8;

inline std::int64_t height(const Tensor& a) { return a.shape(-2); }
inline std::int64_t width(const Tensor& a) { return a.shape(-1); }
inline bool is_real(const Tensor& x) { return !is_complex(x.dtype()); }

/// The batch axes of `a`, and then these.
Shape batched(const Tensor& a, const Shape& tail = {});

inline Tensor adjoint(const Tensor& a) { return conj(matrix_transpose(a)); }
inline Tensor as_column(const Tensor& x) { return expand_dims(x, -1); }
inline Tensor as_row(const Tensor& x) { return expand_dims(x, -2); }
inline Tensor squared_magnitude(const Tensor& x) {
  return is_real(x) ? square(x) : square(real(x)) + square(imag(x));
}

/// `(a + b) / 2`, which is exact where they are equal.
inline Tensor halfway(const Tensor& a, const Tensor& b) { return a + (b - a) * 0.5; }
inline Tensor hermitian_part(const Tensor& a) { return halfway(a, adjoint(a)); }

/// `1 / x`, but 0 for 0.
Tensor reciprocal_or_zero(const Tensor& x);

/// The positions from `first` on.
inline Slice from(std::int64_t first) { return slice(first, {}); }
inline Tensor block(const Tensor& a, const Slice& rows, const Slice& columns = {}) {
  return a(ellipsis, rows, columns);
}
inline Tensor main_diagonal(const Tensor& a) { return linalg::diagonal(a); }

/// 0, 1, 2 and so on, in int32.
Tensor positions(std::int64_t count);
/// An identity matrix for each matrix of `a`, in its dtype.
Tensor identity_for(const Tensor& a, std::int64_t rows, std::int64_t columns);
/// `a`, with this vector on its diagonal.
Tensor with_diagonal(const Tensor& a, const Tensor& values);
/// The matrix `[[a, b], [c, d]]`.
Tensor matrix_of_blocks(const Tensor& a, const Tensor& b, const Tensor& c, const Tensor& d);
/// Row `i` of the result is row `order[i]` of `a`. They have the same batch.
Tensor rows_in_order(const Tensor& a, const Tensor& order);

/// The largest power of two that a magnitude reaches, within the range where its reciprocal is
/// normal; 1 for 0, and NaN if it is not finite. Dividing by it keeps squares in range, exactly.
Tensor scale_for(const Tensor& magnitude);
/// That for the largest element of each matrix, as a 1 × 1 matrix. It has no derivative.
Tensor scale_of(const Tensor& a);

/// `Composite::routine`, for one that has these for real and for complex matrices.
template <graph::Routine ForReal, graph::Routine ForComplex = nullptr>
graph::Routine routine_by_kind(Arguments arguments, Dims /*settings*/) {
  return is_real(arguments[0]) ? ForReal : ForComplex;
}

/// The most rows or columns of a blocked algorithm that are worked on between two products.
inline std::int64_t panel_side(const Tensor& a) { return is_real(a) ? 64 : 32; }

/// The number of a step, as a value and as an index.
struct Step {
  Tensor number;
  Index index;
};

/// A loop of `count` steps, which is written out if it is short. A step returns the next carries,
/// and then vectors. The result is the last carries, and then matrices with those for their rows.
Tensors run_steps(std::int64_t count, Arguments carries,
                  const std::function<Tensors(const Step&, Arguments)>& step);

}  // namespace jiffy::linalg
