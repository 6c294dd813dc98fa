#pragma once

#include <vector>

#include "linalg/matrices.hpp"

// Reductions by Householder's reflections `I - tau v vᴴ`, with LAPACK's signs. Each takes a matrix
// that `scale_of` has scaled. A band, and the diagonal of `a = q r`, are real.

namespace jiffy::linalg {

/// A group's loop works on arrays of one shape, so longer groups waste more, but compile less.
inline constexpr std::int64_t kGroupSize = 32;

/// A unitary matrix, as a product of reflections.
struct Reflections {
  /// Some neighbouring ones, which leave the rows before `start` alone.
  struct Group {
    std::int64_t start;
    /// A row for each.
    Tensor v;
    Tensor tau;
  };

  /// The matrix times `c`.
  Tensor times(Tensor c) const;
  Tensor adjoint_times(Tensor c) const;
  /// Its first columns, if `a` was reduced by it.
  Tensor columns(const Tensor& a, std::int64_t count) const;

  std::vector<Group> groups;
};

struct Triangular {
  Reflections q;
  /// Square.
  Tensor r;
};

/// `a = q r`, for a matrix that is not wider than it is tall.
Triangular reduce_to_triangle(const Tensor& a);

/// `a = q r qᴴ`, where `r` also has the diagonal below the main one.
Triangular reduce_to_hessenberg(const Tensor& a);

/// `a = left band rightᴴ`.
struct Banded {
  Reflections left;
  Reflections right;
  /// Two rows: the diagonal, and the one above it, whose last element is 0.
  Tensor band;
};

/// Of a Hermitian matrix. The band is symmetric, and `right` is `left`.
Banded reduce_to_tridiagonal(const Tensor& a);
/// Of a square one.
Banded reduce_to_bidiagonal(const Tensor& a);

/// The upper bidiagonal matrix that a band stands for.
Tensor matrix_of_band(const Tensor& band);

}  // namespace jiffy::linalg
