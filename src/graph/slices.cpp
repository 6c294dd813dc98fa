#include "graph/slices.hpp"

#include <algorithm>

namespace jiffy::graph {

bool is_slice(const Graph& graph, NodeId id) {
  return graph.op(id) == Op::view ||
         (graph.op(id) == Op::gather && graph.rank(graph.input(id, 1)) == 0);
}

NodeId base_of(const Graph& graph, NodeId id) {
  if (is_update(graph, id)) return graph.input(id, 0);
  if (graph.op(id) != Op::result || graph.op(graph.input(id, 0)) != Op::scan) return kNoNode;
  const NodeId loop = graph.input(id, 0);
  const bool is_carry = graph.attribute(id) < Scan::decode(graph.attributes(loop)).carries;
  return is_carry ? graph.input(loop, graph.attribute(id)) : kNoNode;
}

NodeId nested_update(const Graph& graph, NodeId id) {
  if (!is_update(graph, id) || !is_update(graph, graph.inputs(id).back())) return kNoNode;
  const NodeId inner = graph.inputs(id).back();
  const NodeId slice = graph.input(inner, 0);
  if (!is_slice(graph, slice) || (graph.op(id) == Op::scatter && graph.fn(id) != Fn::copy))
    return kNoNode;
  const auto place = graph.inputs(id).first(graph.inputs(id).size() - 1);
  const bool is_same = std::ranges::equal(graph.inputs(slice), place) &&
                       std::ranges::equal(graph.attributes(slice), graph.attributes(id));
  return is_same ? inner : kNoNode;
}

}  // namespace jiffy::graph
