#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.hpp"

// The paths from the inputs of a node that has a body to its results. Knowing them first, a
// transform traces each body once, where trial and error would double the work at each depth.

namespace jiffy::detail {

/// What goes along a path: a derivative, or a difference between the lanes of a batch.
enum class Flow : std::uint8_t { derivative, lanes };

/// Whether a derivative stops at a node of this dtype and function.
bool blocks_derivatives(DType dtype, graph::Fn fn);

/// Whether lanes differ in a node's results, even if they agree on its inputs.
bool parts_lanes(const graph::Graph& graph, graph::NodeId id);

/// For each result, whether a path leads to it from an input that is `reached`, or for lanes, from
/// a node that parts them.
std::vector<bool> reached_results(Flow flow, const graph::Primitive& primitive,
                                  std::vector<bool> reached);

/// For each input, whether a derivative can go from it to a result that is `needed`. Either list
/// may stop after its last true entry, but a scan's inputs are all there.
std::vector<bool> needed_inputs(const graph::Primitive& primitive, std::vector<bool> needed);

/// For each of a graph's parameters, whether it becomes the key of a random draw.
std::vector<bool> random_keys(const graph::Graph& graph);

}  // namespace jiffy::detail
