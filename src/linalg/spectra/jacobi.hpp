#pragma once

#include "linalg/matrices.hpp"

// Jacobi's methods, for real matrices that `scale_of` has scaled. They need no shifts or deflation,
// so every matrix of a batch, and every thread of a GPU, does the same work.

namespace jiffy::linalg {

/// The largest matrix for `diagonalize_elements`.
inline constexpr std::int64_t kJacobiSide = 4;

/// `eigh`, in elementwise work. It scales the matrix itself, and leaves the vectors' signs alone.
Eigenpairs diagonalize_elements(const Tensor& a);

/// An orthogonal matrix whose product with a square `a` has orthogonal rows.
Tensor orthogonalizer_of(const Tensor& a);

}  // namespace jiffy::linalg
