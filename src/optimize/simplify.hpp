#pragma once

#include "graph/graph.hpp"
#include "optimize/rewrites.hpp"

namespace jiffy::optimize {

/// Whether the program will be able to call the host's routines.
enum class Routines : bool { refused, called };

/// Folds constants, merges views, and drops copies, custom nodes and sums of one term, in loop
/// bodies too. It expands each composite, unless that has a routine to call. The labels that copies
/// held become the graph's.
///
/// No result changes, down to NaN and the sign of zero, so the only algebra is
/// to multiply in place of dividing by a power of two. Afterwards no view is of a view, and every
/// `reduce` and `contract` sums over an axis longer than 1. Nodes that fall out of use are left for
/// `prune`.
graph::Graph simplify(const graph::Graph& graph, Routines routines, Rewrites& rewrites);

}  // namespace jiffy::optimize
