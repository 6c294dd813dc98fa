#pragma once

#include <string>

#include "graph/graph.hpp"

namespace jiffy::graph {

/// What a node does, in a word: "exp", "sum", "contract".
std::string operation_name(Op op, Fn fn);

/// The label that a copy in a traced graph holds, or "" for any other node.
std::string label_held_by(const Graph& graph, NodeId id);

/// A line for each node, with bodies indented under their scans.
std::string to_text(const Graph& graph);

/// In Graphviz's DOT language, with a box round each body and the backward pass shaded.
std::string to_graphviz(const Graph& graph);

/// One element, as a number.
std::string to_text(Bits value, DType dtype);

}  // namespace jiffy::graph
