#pragma once

#include "jiffy/ops/creation.hpp"

namespace jiffy::train {

/// Whether two handles hold the very same value, which shows that a function left one alone.
inline bool is_same_tensor(const Tensor& a, const Tensor& b) { return &a.shape() == &b.shape(); }

/// Whether it is a plain floating-point number, which is held as float64 but has no dtype yet.
inline bool is_plain_fraction(const Tensor& x) { return zeros_like(x).dtype() != x.dtype(); }

inline bool is_half(DType dtype) { return dtype == float16 || dtype == bfloat16; }

/// The dtype in which values of this one are kept, summed and updated.
inline DType master_dtype(DType dtype) { return is_half(dtype) ? float32 : dtype; }

}  // namespace jiffy::train
