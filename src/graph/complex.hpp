#pragma once

#include "graph/graph.hpp"

// A traced graph may hold complex values, but only to move them, to add them in a scatter, to make
// them from their parts or to take them apart. All other arithmetic is recorded on the parts.

namespace jiffy::graph {

/// Whether a node of the graph, or of any body in it, is complex.
bool has_complex(const Graph& graph);

/// The same computation on real values alone. Inside it, a complex value is two arrays. Its
/// parameters and outputs, and a routine's, stay interleaved: each gets a last axis of extent 2.
Computation in_real_parts(const Computation& computation);

}  // namespace jiffy::graph
