#pragma once

#include <span>

#include "backend/reference/interpreter.hpp"

namespace jiffy::reference {

/// Sets the `nan_source` of a node that has just been computed. `values` are by node.
///
/// A NaN is followed rather than reported where it is made, since `where` and the library's own
/// formulas make some only to discard them.
void find_nan_source(const graph::Graph& graph, graph::NodeId id, std::span<Array> values);

}  // namespace jiffy::reference
