#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/dims.hpp"
#include "jiffy/tensor/tensor.hpp"

namespace jiffy::detail {

/// Enough for two alphabets and the axes of an ellipsis.
inline constexpr std::size_t kLabelCount = 52 + kMaxRank;

/// A name for each axis, below `kLabelCount`.
using Labels = SmallVector<std::size_t, 6>;

/// Multiplies the operands, and sums over the labels that the output lacks. The caller has checked
/// that axes of one label have one extent, or 1, and that none of an operand's labels is repeated,
/// nor of the output's.
Tensor sum_of_products(const char* operation, std::span<const Tensor> operands,
                       std::span<const Labels> labels, const Labels& output);

}  // namespace jiffy::detail
