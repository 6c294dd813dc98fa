#pragma once

#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "jiffy/tensor/loop.hpp"

namespace jiffy::detail {

/// Whether a gradient does better to store a node of a loop's body than to compute it again.
bool is_worth_keeping(const graph::Graph& body, graph::NodeId id, std::size_t carries);

/// Records any kind of loop, as `scan_leaves` does. It fills in the counts of `loop` itself.
/// `operation` names it in errors.
///
/// Where a gradient may follow, a loop of several steps also stacks the carries that each step
/// began with, and the values that are worth keeping: each of those nodes is among the body's ys.
/// What no gradient takes is pruned.
std::vector<Tensor> record_loop(const char* operation, graph::Scan loop, const LeafFunction& body,
                                std::span<const Tensor> carries, std::span<const Tensor> xs = {});

}  // namespace jiffy::detail
