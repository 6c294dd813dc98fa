#pragma once

#include <span>
#include <utility>
#include <vector>

#include "graph/graph.hpp"

namespace jiffy::graph {

/// Copies a graph's nodes into a new one, in any order that keeps each after its inputs and the
/// parameters as they were.
class Rebuilder {
 public:
  explicit Rebuilder(const Graph& source)
      : out(source.successor()), renamed(source.size(), kNoNode), source_(source) {}

  NodeId copy(NodeId id) { return copy(id, source_.primitive(id), source_.inputs(id)); }
  /// With another primitive, and other nodes of the source for its inputs.
  NodeId copy(NodeId id, const Primitive& primitive, std::span<const NodeId> inputs) {
    const Dims shape = source_.shape(id);
    if (primitive.op == Op::parameter)
      return renamed[id] = out.add_parameter(shape, source_.dtype(id));
    NodeIds copied;
    for (const NodeId input : inputs) copied.push_back(renamed[input]);
    return renamed[id] = out.add(primitive, copied, shape, source_.dtype(id));
  }

  Graph finish() && {
    for (const NodeId output : source_.outputs) out.outputs.push_back(renamed[output]);
    out.inherit_labels(source_, renamed);
    return std::move(out);
  }

  Graph out;
  /// For each of the source's nodes, what stands for it in `out`.
  std::vector<NodeId> renamed;

 private:
  const Graph& source_;
};

/// By node: how many inputs and outputs it is.
inline std::vector<int> count_uses(const Graph& graph) {
  std::vector<int> uses(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId input : graph.inputs(id)) ++uses[input];
  }
  for (const NodeId output : graph.outputs) ++uses[output];
  return uses;
}

}  // namespace jiffy::graph
