#pragma once

#include <functional>

#include "graph/graph.hpp"
#include "optimize/simplify.hpp"

namespace jiffy::optimize {

/// Told each pass's name and result, as it ends.
using PassObserver = std::function<void(const char*, const graph::Graph&)>;

/// Runs every pass. Parameters and outputs keep their positions. Sharing needs no pass, because a
/// graph shares nodes as they are added; nor does hoisting, because tracing leaves a loop's
/// invariants outside it.
graph::Graph optimize(const graph::Graph& graph, Routines routines, Rewrites& rewrites,
                      const PassObserver& observer);
graph::Graph optimize(const graph::Graph& graph);

}  // namespace jiffy::optimize
