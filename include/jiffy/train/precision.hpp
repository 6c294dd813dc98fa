#pragma once

#include <optional>

#include "jiffy/base/dtype.hpp"

namespace jiffy::train {

/// The dtypes of training: each is float16, bfloat16, float32 or float64.
struct Precision {
  /// Of the forward pass: the trainable weights and floating-point examples are cast to it. With
  /// none, nothing is cast.
  std::optional<DType> values = {};
  /// Of the backward pass. With none, it is that of the values.
  std::optional<DType> gradients = {};
};

}  // namespace jiffy::train
