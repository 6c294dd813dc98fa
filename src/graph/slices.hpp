#pragma once

#include "graph/graph.hpp"

// Reading and replacing parts of arrays.

namespace jiffy::graph {

/// Whether the node is a part of its first input, and can lie in that one's memory.
bool is_slice(const Graph& graph, NodeId id);

/// Whether the node is its first input with a part changed.
inline bool is_update(const Graph& graph, NodeId id) {
  return graph.op(id) == Op::update || graph.op(id) == Op::scatter;
}

/// The value that a node starts from and changes: an update's base, or the first value of a carry
/// whose last it is. Otherwise `kNoNode`.
NodeId base_of(const Graph& graph, NodeId id);

/// If the node replaces a slice of its base by an update of that same slice, that update. This is
/// how `x[i, j] = v` is recorded. Otherwise `kNoNode`.
NodeId nested_update(const Graph& graph, NodeId id);

}  // namespace jiffy::graph
