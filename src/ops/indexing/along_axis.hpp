#pragma once

#include <cstddef>
#include <cstdint>

#include "jiffy/tensor/tensor.hpp"

// Positions along one axis. Nothing here checks its arguments.

namespace jiffy::detail {

/// `count` of the positions along an axis, from `start`. A step of 0 repeats one.
Tensor range_along(const Tensor& x, std::size_t axis, std::int64_t start, std::int64_t count,
                   std::int64_t step = 1);

/// One position along an axis, which is dropped.
Tensor position_along(const Tensor& x, std::size_t axis, std::int64_t position);

/// A vector, laid along one axis of a result of this rank. The other extents are 1.
Tensor laid_along(const Tensor& vector, std::size_t axis, std::size_t rank);

/// 0, 1, 2 and so on, in int32 where that also holds `count`, as it is the faster.
Tensor narrow_iota(std::int64_t count);

}  // namespace jiffy::detail
