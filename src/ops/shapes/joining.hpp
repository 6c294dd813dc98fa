#pragma once

#include <cstddef>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy::detail {

/// `concat` of one or more parts, along an axis that the first has. Errors name `operation`.
Tensor join(const char* operation, const std::vector<Tensor>& parts, std::size_t axis);

}  // namespace jiffy::detail
