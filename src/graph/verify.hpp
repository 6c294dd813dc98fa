#pragma once

#include "graph/graph.hpp"

namespace jiffy::graph {

/// Checks every node against its primitive's shape and dtype rule. A failure is an internal error.
void verify(const Graph& graph);

}  // namespace jiffy::graph
