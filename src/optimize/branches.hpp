#pragma once

#include "graph/graph.hpp"

namespace jiffy::optimize {

/// Lets a `cond` change an array where it lies, in loop bodies too.
///
/// Its branches are two scans with opposite guards, and the second's carries start as the first's
/// results. Exactly one of them replaces each carry, so the first value does not matter. Where a
/// branch passes on an array, or updates one, that array becomes the first value, and the branches
/// read the carry in its place. The graph must be pruned, and so is the result.
graph::Graph carry_through_branches(graph::Graph graph);

}  // namespace jiffy::optimize
