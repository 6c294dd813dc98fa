#pragma once

#include <span>

#include "schedule/call.hpp"
#include "schedule/fusion/fusion.hpp"

namespace jiffy::schedule {

/// The kernel that computes a fused group, not yet tiled. `locations` is by node, and must hold the
/// group's leaves and stored members. A contraction's `dot` comes straight after its operands.
Call call_of(const graph::Graph& graph, const Fusion& fusion, const Group& group,
             std::span<const Location> locations);

}  // namespace jiffy::schedule
