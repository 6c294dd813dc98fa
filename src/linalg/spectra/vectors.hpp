#pragma once

#include "linalg/matrices.hpp"

// What the decompositions share in how they choose their vectors, and differentiate them.

namespace jiffy::linalg {

/// A row of numbers of magnitude 1, which make each column's largest element real and positive.
Tensor phases_for(const Tensor& columns);

/// A tangent of columns, with NaN in those that the matrix does not determine. In reverse, such a
/// column gives NaN only if its cotangent is not zero, so one that is not used does no harm.
Tensor undefined_in(const Tensor& tangent, const Tensor& is_undetermined);

struct Gaps {
  explicit Gaps(const Tensor& values);

  /// `1 / (values[j] - values[i])`, or 0 where they are equal.
  Tensor inverses;
  /// For each value.
  Tensor is_repeated;
};

/// The tangent of a unitary matrix, given that of its first columns. The others follow by as little
/// as they can, which is the only way if there is just one, and it is real.
Tensor completed_tangent(const Tensor& whole, const Tensor& of_first);

}  // namespace jiffy::linalg
