#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/tensor/fields.hpp"

// Functions of matrices. Where `jiffy` has one of the same name, call these by their full names.

namespace jiffy::linalg {

// NOLINTBEGIN(misc-unused-using-decls): they are for users.
using jiffy::matmul;
using jiffy::matrix_transpose;
using jiffy::tensordot;
using jiffy::vecdot;
using jiffy::vector_norm;
// NOLINTEND(misc-unused-using-decls)

/// Its derivatives are right at a singular matrix too.
Tensor det(const Tensor& a);

struct Slogdet {
  /// Of magnitude 1, or 0 for a singular matrix.
  Tensor sign;
  Tensor logabsdet;
  JIFFY_FIELDS(sign, logabsdet);
};

/// The determinant as `sign * exp(logabsdet)`, which does not overflow.
Slogdet slogdet(const Tensor& a);

/// The matrix exponential.
Tensor expm(const Tensor& a);

/// A negative power is one of the inverse. Integers stay integers in the others.
Tensor matrix_power(const Tensor& a, std::int64_t exponent);

/// A number, "fro" or "nuc".
using NormOrder = std::variant<double, std::string>;

/// "fro" is the 2-norm of the elements, and "nuc" the sum of the singular values. 2 is the largest
/// of those, 1 the largest sum of magnitudes in a column, and infinity that in a row. A negative
/// order gives the smallest instead.
Tensor matrix_norm(const Tensor& a, const NormOrder& ord = "fro", bool keepdims = false);

/// NumPy's: `vector_norm` over one axis, and `matrix_norm` over two. Without `ord` it is the 2-norm
/// of the elements.
Tensor norm(const Tensor& x, const std::optional<NormOrder>& ord = {},
            const OptionalAxes& axes = std::nullopt, bool keepdims = false);

/// The cross product of vectors of three elements. The other axes are broadcast.
Tensor cross(const Tensor& a, const Tensor& b, std::int64_t axis = -1);

/// Of two vectors.
Tensor outer(const Tensor& a, const Tensor& b);

/// Of the last two axes.
Tensor diagonal(const Tensor& a, std::int64_t offset = 0);
Tensor trace(const Tensor& a, std::int64_t offset = 0, std::optional<DType> dtype = {});

}  // namespace jiffy::linalg
