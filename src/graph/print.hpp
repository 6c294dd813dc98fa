#pragma once

#include <string>

#include "graph/graph.hpp"

namespace jiffy::graph {

/// A line for each node, with bodies indented under their scans.
std::string to_text(const Graph& graph);

/// One element, as a number.
std::string to_text(Bits value, DType dtype);

}  // namespace jiffy::graph
