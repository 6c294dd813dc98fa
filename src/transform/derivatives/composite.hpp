#pragma once

#include <span>
#include <vector>

#include "transform/derivatives/derivative.hpp"

// Applies a composite's rules. Both take and give what those of a scan do.

namespace jiffy::detail {

std::vector<Tensor> pull_back_composite(Node& node, const std::vector<bool>& wanted,
                                        std::vector<Tensor> results);
std::vector<Dual> push_forward_composite(Node& node, std::span<const Tensor> inputs,
                                         std::span<const Tensor> tangents);

}  // namespace jiffy::detail
