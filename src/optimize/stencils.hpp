#pragma once

#include "graph/graph.hpp"

namespace jiffy::optimize {

/// Lets elementwise work read rolled, padded and shifted arrays where their elements lie, in loop
/// bodies too.
///
/// Such an array is a chain of updates that copies slices onto a constant. Work that reads several
/// is cut along all their seams, into a large interior and thin edges. Within each piece they are
/// plain views, so nothing needs the chains. The graph must be simplified and pruned, and so is the
/// result.
graph::Graph cut_stencils(graph::Graph graph);

}  // namespace jiffy::optimize
