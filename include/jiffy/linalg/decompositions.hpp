#pragma once

#include <cstdint>

#include "jiffy/tensor/fields.hpp"
#include "jiffy/tensor/tensor.hpp"

// Orthogonal and spectral decompositions. A matrix that is not finite gives NaN.
//
// Each eigenvector and right singular vector has length 1, and its largest element is real and
// positive; of two that are nearly as large, the first. A vector that the matrix does not
// determine, such as one of a repeated eigenvalue, has NaN for its derivative, which does no harm
// unless that vector is used.

namespace jiffy::linalg {

/// For `m` rows and `n` columns, `q` has `min(m, n)` columns, or all `m`.
enum class QrMode : std::uint8_t { reduced, complete };

struct Qr {
  Tensor q;
  Tensor r;
  JIFFY_FIELDS(q, r);
};

/// `a = q r`: orthonormal columns, and an upper triangle with a real diagonal.
Qr qr(const Tensor& a, QrMode mode = QrMode::reduced);

struct Eigenpairs {
  Tensor eigenvalues;
  /// One in each column.
  Tensor eigenvectors;
  JIFFY_FIELDS(eigenvalues, eigenvectors);
};

/// Of `(a + aᴴ) / 2`. The eigenvalues are real, and ascend.
Eigenpairs eigh(const Tensor& a);
Tensor eigvalsh(const Tensor& a);

/// Of any square matrix. The results are complex, in order of the eigenvalues' real parts and then
/// of their imaginary parts. These two do not run on a GPU, or in exported C.
Eigenpairs eig(const Tensor& a);
Tensor eigvals(const Tensor& a);

struct SvdOptions {
  /// Makes `u` and `vh` square. Otherwise they have a vector for each singular value.
  bool full_matrices = true;
};

struct Svd {
  Tensor u;
  Tensor s;
  Tensor vh;
  JIFFY_FIELDS(u, s, vh);
};

/// `a = u diag(s) vh`. The singular values descend.
Svd svd(const Tensor& a, const SvdOptions& options = {});
Tensor svdvals(const Tensor& a);

}  // namespace jiffy::linalg
