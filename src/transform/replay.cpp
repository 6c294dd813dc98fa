#include "transform/replay.hpp"

#include "tensor/record.hpp"

namespace jiffy::detail {

std::vector<Tensor> replay(const graph::Graph& graph, std::span<const Tensor> inputs) {
  std::vector<Tensor> values;
  values.reserve(graph.size());
  std::vector<Tensor> operands;
  for (graph::NodeId id = 0; id < graph.size(); ++id) {
    operands.clear();
    for (const graph::NodeId input : graph.inputs(id)) operands.push_back(values[input]);
    values.push_back(graph.op(id) == graph::Op::parameter ? inputs[graph.attribute(id)]
                                                          : replay_node(graph, id, operands));
  }
  std::vector<Tensor> outputs;
  outputs.reserve(graph.outputs.size());
  for (const graph::NodeId output : graph.outputs) outputs.push_back(values[output]);
  return outputs;
}

Tensor replay_node(const graph::Graph& graph, graph::NodeId id, std::span<const Tensor> operands) {
  const Shape shape(graph.shape(id));
  if (graph.op(id) == graph::Op::constant) {
    return make_literal(graph.attribute(id), shape, graph.dtype(id));
  }
  return record(graph.primitive(id), operands, shape, graph.dtype(id));
}

std::vector<Tensor> joined(std::span<const Tensor> first, std::span<const Tensor> second) {
  std::vector<Tensor> both(first.begin(), first.end());
  both.insert(both.end(), second.begin(), second.end());
  return both;
}

}  // namespace jiffy::detail
