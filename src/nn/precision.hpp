#pragma once

#include "jiffy/ops/elementwise.hpp"

// A function of several steps computes in `precise` values, and rounds once, at its end.

namespace jiffy::nn {

/// `x`, in float32 unless it is float64.
inline Tensor precise(const Tensor& x) {
  if (is_complex(x.dtype())) {
    throw Error("activations, normalisation, dropout and attention are not defined for " +
                    to_string(x.dtype()) + "; take real, imag or abs of it first",
                Error::Kind::type);
  }
  return x.dtype() == float64 ? x : astype(x, float32);
}

/// `x`, in the dtype in which a result of `dtype` is computed.
inline Tensor precise_for(DType dtype, const Tensor& x) {
  return astype(x, dtype == float64 ? float64 : float32);
}

inline bool is_half_precision(DType dtype) { return dtype == float16 || dtype == bfloat16; }

/// A result in the dtype of its input, if that is a half type and nothing else made it float64.
inline Tensor rounded_to(DType dtype, const Tensor& result) {
  return is_half_precision(dtype) && result.dtype() == float32 ? astype(result, dtype) : result;
}

}  // namespace jiffy::nn
