#pragma once

#include <cstddef>
#include <vector>

#include "transform/derivatives/derivative.hpp"

// The reverse-mode rule of each primitive.

namespace jiffy::detail {

/// `total`, plus what one input of a node gets from the node's cotangent `t`. Where that is only a
/// part of the input, only that part is touched, so reading an array piece by piece stays linear.
/// For any node that has a value of its own. `total` may be wider than the input, and stays so.
Tensor pull_back_input(Node& node, std::size_t input, const Tensor& t, const Tensor& total);

/// As `pull_back_input`, for a view of a source of this shape.
Tensor pull_back_view(const graph::View& forward, const Shape& source, const Tensor& t,
                      const Tensor& total);

/// What one operand of a contraction gets from its cotangent.
Tensor pull_back_contract(Node& node, std::size_t input, const Tensor& t);

/// For an operand that is a view of sliding windows: `total`, plus what the view's *source* gets.
/// That is a transposed convolution. It has no value where the operand is something else.
Tensor pull_back_through_windows(Node& node, std::size_t input, const Tensor& t,
                                 const Tensor& total);

/// The cotangents of a scan's `wanted` inputs, given those of its first few results.
std::vector<Tensor> pull_back_scan(Node& node, const std::vector<bool>& wanted,
                                   std::vector<Tensor> results);

}  // namespace jiffy::detail
