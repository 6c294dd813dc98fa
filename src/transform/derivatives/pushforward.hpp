#pragma once

#include <span>
#include <vector>

#include "transform/derivatives/derivative.hpp"

// The forward-mode rule of each primitive. At least one of a node's inputs has a tangent.

namespace jiffy::detail {

/// For any node that has a value of its own.
Tensor push_forward_node(Node& node, std::span<const Tensor> tangents);

/// A new scan over these inputs, which gives each result with its tangent.
std::vector<Dual> push_forward_scan(const Node& node, std::span<const Tensor> inputs,
                                    std::span<const Tensor> tangents);

}  // namespace jiffy::detail
