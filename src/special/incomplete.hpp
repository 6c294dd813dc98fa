#pragma once

#include "jiffy/tensor/tensor.hpp"

namespace jiffy::special {

/// The derivatives in `x` of `gammainc` and of `betainc`.
Tensor gamma_density(const Tensor& a, const Tensor& x);
Tensor beta_density(const Tensor& a, const Tensor& b, const Tensor& x);

}  // namespace jiffy::special
