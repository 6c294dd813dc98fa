#pragma once

#include "linalg/host/workspace.hpp"

// The implicit QR algorithm, on the band of a matrix whose largest element is near 1. The results
// are the values, and then any matrices of vectors that are wanted, with one vector in each row.

namespace jiffy::linalg::host {

/// The eigenvalues of a symmetric tridiagonal matrix, ascending; and its eigenvectors.
void diagonalize_tridiagonal(Arrays arguments, Arrays results);

/// The singular values of an upper bidiagonal matrix, descending; and its left and right vectors.
void diagonalize_bidiagonal(Arrays arguments, Arrays results);

}  // namespace jiffy::linalg::host
