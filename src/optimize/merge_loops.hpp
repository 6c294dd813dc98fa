#pragma once

#include "graph/graph.hpp"

namespace jiffy::optimize {

/// Takes the results of a `while_loop` from a later one that has the same carries and then some
/// more, as the loop does that its gradient keeps checkpoints in. It looks in loop bodies too.
///
/// The graph must be simplified, and not yet pruned, which would move the carries.
graph::Graph merge_loops(graph::Graph graph);

}  // namespace jiffy::optimize
