#pragma once

#include "graph/graph.hpp"

namespace jiffy::optimize {

/// Drops the nodes that no output or effect depends on, and a scan's unused carries, ys, xs and
/// invariants. The rest keep their order, and the graph keeps all its parameters.
graph::Graph prune(const graph::Graph& graph);

}  // namespace jiffy::optimize
