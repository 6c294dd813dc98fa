#pragma once

#include <span>
#include <vector>

#include "jiffy/tensor/loop.hpp"
#include "transform/derivatives/derivative.hpp"

// The node that ties values to a user's rule: see `graph::Op::custom`.

namespace jiffy::detail {

/// Records one, and returns its results. `backward` takes those, and then their cotangents. What it
/// captures becomes the residuals.
std::vector<Tensor> record_custom(std::span<const Tensor> values, std::span<const Tensor> arguments,
                                  std::span<const Tensor> sealed, const LeafFunction& backward);

/// As for a scan.
std::vector<Tensor> pull_back_custom(Node& node, const std::vector<bool>& wanted,
                                     std::vector<Tensor> results);
std::vector<Dual> push_forward_custom(Node& node, std::span<const Tensor> tangents);

/// Whether it is, or holds, a rule in which a cotangent decides when a `while_loop` ends. Forward
/// mode runs a rule on zeros, where such a loop would stop too soon.
bool needs_reverse_mode(const graph::Primitive& primitive);

}  // namespace jiffy::detail
