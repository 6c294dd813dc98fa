#pragma once

#include "jiffy/tensor/tensor.hpp"

namespace jiffy::fft {

/// The unscaled transform of [outer, length, inner] along its middle axis, in ordinary operations:
/// each stage is a product with a small matrix. `x` is real or complex, and not of a half type.
Tensor expanded_transform(const Tensor& x, bool is_backward);

}  // namespace jiffy::fft
