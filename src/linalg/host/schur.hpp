#pragma once

#include "linalg/host/workspace.hpp"

// The eigenvalue problem of a general matrix, in double precision.

namespace jiffy::linalg::host {

/// Takes a matrix's magnitudes, and gives a row of powers of two. With its columns multiplied by
/// those and its rows divided, the matrix has the same eigenvalues, and each row is about as long
/// as its column. Otherwise large elements would swamp small eigenvalues.
void find_balance(Arrays arguments, Arrays results);

/// Takes a real or a complex Hessenberg matrix, whose largest element is near 1. Gives its complex
/// eigenvalues in order; and if they are wanted, complex `x` and unitary `z`, such that the rows of
/// `x z` are its eigenvectors.
void diagonalize_real_hessenberg(Arrays arguments, Arrays results);
void diagonalize_complex_hessenberg(Arrays arguments, Arrays results);

}  // namespace jiffy::linalg::host
