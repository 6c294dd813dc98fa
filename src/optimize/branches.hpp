#pragma once

#include "graph/graph.hpp"

namespace jiffy::optimize {

/// Lets a choice between branches change an array where it lies, in loop bodies too.
///
/// The branches are scans of which exactly one runs, and each one's carries start as the results of
/// the one before, so the very first values do not matter. Where a branch passes on an array, or
/// updates one, that array becomes the first value, and the branches read the carry in its place.
/// The graph must be pruned, and so is the result.
graph::Graph carry_through_branches(graph::Graph graph);

}  // namespace jiffy::optimize
