#pragma once

#include "jiffy/tensor/fields.hpp"
#include "jiffy/tensor/tensor.hpp"

// The QR factorisation as LAPACK packs it, in which `q` is a product of reflections
// `I - tau v vᴴ`. A least-squares solver can apply those without forming `q`.

namespace jiffy::linalg {

struct QrFactors {
  /// `r`, with each `v` below its diagonal. The first element of a `v` is 1, and is not stored.
  Tensor qr;
  Tensor tau;
  JIFFY_FIELDS(qr, tau);
};

QrFactors qr_factor(const Tensor& a);

/// The square `q`, or its conjugate transpose, times matrices with the same batch.
Tensor qr_multiply(const QrFactors& factors, const Tensor& c, bool is_adjoint = false);

}  // namespace jiffy::linalg
