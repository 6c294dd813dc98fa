#pragma once

#include "linalg/spectra/householder.hpp"

namespace jiffy::linalg {

/// `a = u diag(s) vᴴ`, with a pair of vectors for each singular value, in any phase.
struct SingularTriplets {
  /// Of a matrix that is not empty, and has a dtype to work in.
  explicit SingularTriplets(const Tensor& a, bool is_full = false);

  Tensor u;
  Tensor s;
  Tensor v;
};

/// `a = scale q left band rightᴴ`, for a matrix that is not wider than it is tall.
struct Bidiagonal : Banded {
  explicit Bidiagonal(const Tensor& a);

  /// The band's singular values; and then, if wanted, its left and right vectors as columns.
  Tensors decompose_band(bool has_vectors) const;

  Tensor scale;
  Reflections q;
};

}  // namespace jiffy::linalg
