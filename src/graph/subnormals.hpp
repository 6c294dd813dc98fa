#pragma once

#include "graph/graph.hpp"

namespace jiffy::graph {

/// Whether a traced graph must run without flushing subnormals. A CPU has one switch for both
/// widths, and only float32's are worth flushing. So they are kept if it has float64 arithmetic
/// that is not auxiliary, or no float32 arithmetic.
bool keeps_subnormals(const Graph& graph);

}  // namespace jiffy::graph
