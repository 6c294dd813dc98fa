#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "graph/graph.hpp"

// State must be left as it was if a call fails, so it is written in place only once nothing can.

namespace jiffy::schedule {

/// Whether a node may report a bad index, be interrupted, or run the host's code.
bool can_fail(const graph::Graph& graph, graph::NodeId id);

/// Whether it is a gather, a scatter or a check.
bool has_indices(const graph::Graph& graph, graph::NodeId id);

/// Such a node's indices, and what it asks of them. Of two that ask the same, only the first can
/// fail.
using Demand = std::pair<graph::NodeId, graph::Check>;
inline Demand demand_of(const graph::Graph& graph, graph::NodeId id) {
  return {graph.indices(id), graph.check(id)};
}

/// Where something could fail after an update of large state, moves ahead of the updates all that
/// does not depend on them, along with a check of each index that is known by then. `state` lists
/// parameters. The graph must be optimised, and the result must not be pruned.
graph::Graph check_before_writing(graph::Graph graph, std::span<const std::size_t> state);

}  // namespace jiffy::schedule
