#include "transform/replay.hpp"

#include "tensor/record.hpp"

namespace jiffy::detail {
namespace {

graph::Graph without_effects(const graph::Graph& graph) {
  graph::Graph quiet = graph.successor();
  std::vector<graph::NodeId> renamed(graph.size());
  for (graph::NodeId id = 0; id < graph.size(); ++id) {
    graph::Primitive primitive = graph.primitive(id);
    if (primitive.op == graph::Op::observe) continue;
    if (primitive.has_effects()) {
      primitive.body = std::make_shared<const graph::Graph>(without_effects(*primitive.body));
    }
    graph::NodeIds inputs;
    for (const graph::NodeId input : graph.inputs(id)) inputs.push_back(renamed[input]);
    renamed[id] = primitive.op == graph::Op::parameter
                      ? quiet.add_parameter(graph.shape(id), graph.dtype(id))
                      : quiet.add(primitive, inputs, graph.shape(id), graph.dtype(id));
  }
  for (const graph::NodeId output : graph.outputs) quiet.outputs.push_back(renamed[output]);
  return quiet;
}

}  // namespace

std::vector<Tensor> replay(const graph::Graph& graph, std::span<const Tensor> inputs) {
  return replay(graph, inputs, {});
}

std::vector<Tensor> replay(const graph::Graph& graph, std::span<const Tensor> inputs,
                           std::span<const Tensor> known) {
  std::vector<Tensor> values(graph.size());
  for (std::size_t at = 0; const graph::NodeId id : std::span(graph.outputs).last(known.size()))
    values[id] = known[at++];
  std::vector<Tensor> operands;
  for (graph::NodeId id = 0; id < graph.size(); ++id) {
    if (values[id].has_value()) continue;
    operands.clear();
    for (const graph::NodeId input : graph.inputs(id)) operands.push_back(values[input]);
    values[id] = graph.op(id) == graph::Op::parameter ? inputs[graph.attribute(id)]
                                                      : replay_node(graph, id, operands);
  }
  std::vector<Tensor> outputs;
  outputs.reserve(graph.outputs.size());
  for (const graph::NodeId output : graph.outputs) outputs.push_back(values[output]);
  return outputs;
}

std::vector<Tensor> replay_quietly(const graph::Graph& graph, std::span<const Tensor> inputs) {
  return graph.has_effects() ? replay(without_effects(graph), inputs) : replay(graph, inputs);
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
