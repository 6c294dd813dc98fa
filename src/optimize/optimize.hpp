#pragma once

#include "graph/graph.hpp"

namespace jiffy::optimize {

/// Runs every pass. Parameters and outputs keep their positions. Sharing needs no pass, because a
/// graph shares nodes as they are added; nor does hoisting, because tracing leaves a loop's
/// invariants outside it.
graph::Graph optimize(const graph::Graph& graph);

}  // namespace jiffy::optimize
