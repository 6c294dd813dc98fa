#pragma once

#include "graph/fn.hpp"
#include "tensor/complex.hpp"

namespace jiffy::detail {

/// An analytic function of `z`, or of `z` and `b`, in real operations on the parts. Nothing
/// overflows unless the result does. Infinities, NaNs and signed zeros give what C's Annex G and
/// the array API say. It is not for derivatives to go through.
Parts complex_formula(graph::Fn fn, const Parts& z, const Parts& b);

Parts times_i(const Parts& z);

/// An even power of two that takes the larger part away from both ends of the dtype's range. It is
/// 1 for all but the largest and the smallest.
Tensor safe_scale(const Parts& z);

}  // namespace jiffy::detail
