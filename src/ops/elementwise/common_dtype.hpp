#pragma once

#include <span>

#include "tensor/promote.hpp"

namespace jiffy::detail {

/// The dtype that one or more operands promote to and settle on, whatever their order.
DType common_dtype(const char* operation, std::span<const Type> types);
DType common_dtype(const char* operation, std::span<const Tensor> tensors);

}  // namespace jiffy::detail
