#pragma once

#include "graph/graph.hpp"
#include "optimize/rewrites.hpp"

namespace jiffy::optimize {

/// Folds constants, merges views, and drops copies, custom nodes and sums of one term, in loop
/// bodies too. The labels that copies held become the graph's.
///
/// No result changes, down to NaN and the sign of zero, so the only algebra is to drop `x | 0` and
/// to multiply in place of dividing by a power of two. Afterwards no view is of a view, and every
/// `reduce` and `contract` sums over an axis longer than 1. Nodes that fall out of use are left for
/// `prune`.
graph::Graph simplify(const graph::Graph& graph, Rewrites& rewrites);

}  // namespace jiffy::optimize
