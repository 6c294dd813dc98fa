#pragma once

#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "jiffy/tensor/tensor.hpp"

namespace jiffy::detail {

/// Records a graph's nodes on these inputs, and returns its outputs. That is how a transform
/// reaches into a body: the nodes pass by the open tapes and traces as if the user's code had made
/// them.
std::vector<Tensor> replay(const graph::Graph& graph, std::span<const Tensor> inputs);

/// The same, where the last few outputs are `known`. What uses them takes those values.
std::vector<Tensor> replay(const graph::Graph& graph, std::span<const Tensor> inputs,
                           std::span<const Tensor> known);

/// The same, without effects. A derivative runs a loop's body again, which must not print again.
std::vector<Tensor> replay_quietly(const graph::Graph& graph, std::span<const Tensor> inputs);

/// Records one node, which is not a parameter.
Tensor replay_node(const graph::Graph& graph, graph::NodeId id, std::span<const Tensor> operands);

/// One list after another.
std::vector<Tensor> joined(std::span<const Tensor> first, std::span<const Tensor> second);

}  // namespace jiffy::detail
