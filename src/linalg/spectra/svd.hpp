#pragma once

#include "linalg/matrices.hpp"

namespace jiffy::linalg {

/// `a = u diag(s) vᴴ`, with a pair of vectors for each singular value, in any phase.
struct SingularTriplets {
  /// Of a matrix that is not empty, and has a dtype to work in.
  explicit SingularTriplets(const Tensor& a, bool is_full = false);

  Tensor u;
  Tensor s;
  Tensor v;
};

}  // namespace jiffy::linalg
