#pragma once

#include "graph/graph.hpp"

namespace jiffy::optimize {

/// Drops the nodes that no output depends on, and a scan's unused carries, ys, xs and invariants.
/// The rest keep their order, and the graph keeps all its parameters.
graph::Graph prune(const graph::Graph& graph);

}  // namespace jiffy::optimize
