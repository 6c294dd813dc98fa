#pragma once

#include "jiffy/tensor/tensor.hpp"

namespace jiffy {

/// The matrix product over the last two axes, with the others broadcast. A vector on the left is
/// one row, and on the right one column; that axis is left out of the result.
Tensor matmul(const Tensor& a, const Tensor& b);

}  // namespace jiffy
