#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tensor/node.hpp"

// The reverse-mode rule of each primitive. A cotangent that is zero everywhere has no value: it is
// never a tensor of zeros, because `0 * x` may not be simplified away.

namespace jiffy::detail {

/// The sum of two cotangents.
Tensor plus(const Tensor& a, const Tensor& b);

/// `total`, plus what one input of a node gets from the node's cotangent `t`. Where that is only a
/// part of the input, only that part is touched, so reading an array piece by piece stays linear.
/// For any node but a scan or a result.
Tensor pull_back_input(Node& node, std::size_t input, const Tensor& t, const Tensor& total);

/// The cotangents of a scan's `wanted` inputs, given its results'.
std::vector<Tensor> pull_back_scan(Node& node, const std::vector<bool>& wanted,
                                   std::span<const Tensor> results);

}  // namespace jiffy::detail
