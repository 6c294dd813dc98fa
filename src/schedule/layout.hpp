#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "schedule/call.hpp"

namespace jiffy::schedule {

/// For each node, the axis to store innermost, where a vector's lanes will want to run.
///
/// Axes that elementwise work, views, reshapes and reductions tie together form a class, and should
/// be innermost together or not at all. Contractions tie only their windows, since they can change
/// layout as they go. Arrays whose layout is fixed vote for their innermost axis's class.
/// Contractions and reductions vote for their last axis's or, if that is too short to fill the
/// lanes well, for a longer one's. So a narrow network has its batch innermost, forwards and
/// backwards.
std::vector<std::uint8_t> choose_innermost_axes(const graph::Graph& graph,
                                                std::span<const Location> parameters,
                                                const Target& target);

/// Row-major, but for one axis moved innermost.
Strides strides_with_innermost(Dims shape, std::size_t innermost);

}  // namespace jiffy::schedule
