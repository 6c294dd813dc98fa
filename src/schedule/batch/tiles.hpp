#pragma once

#include <span>

#include "graph/graph.hpp"
#include "schedule/call.hpp"

namespace jiffy::schedule {

/// Rewrites the work over a large batch as loops over its tiles, so that activations stay in the
/// cache from one kernel to the next, and threads can share it. The graph must be optimised, and
/// stays so.
graph::Graph tile_batches(graph::Graph graph, std::span<const Location> parameters,
                          const Target& target, const Policy& policy);

}  // namespace jiffy::schedule
