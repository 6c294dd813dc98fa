#include "onnx/reading/rewrites.hpp"

#include <unordered_map>

#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {

void restore_log_sum_exp(Graph& graph) {
  std::unordered_map<std::size_t, const Node*> sources;
  const auto source_of = [&](const Node& node, std::string_view name) -> const Node* {
    const auto found = sources.find(node.inputs[0].index);
    const bool is_known =
        node.inputs[0].origin == Operand::Origin::computed && found != sources.end();
    return is_known && found->second->op->name == name ? found->second : nullptr;
  };
  for (Node& node : graph.nodes) {
    for (Graph& body : node.bodies) restore_log_sum_exp(body);
    const std::string_view name = node.op->name;
    if ((name == "Exp" || name == "ReduceSum") && node.outputs.size() == 1 && node.bodies.empty())
      sources.emplace(node.outputs[0].index, &node);
    const Node* const total = name == "Log" ? source_of(node, "ReduceSum") : nullptr;
    const Node* const powers = total != nullptr ? source_of(*total, "Exp") : nullptr;
    if (powers == nullptr) continue;
    node.op = find_operator("ReduceLogSumExp");
    node.attributes = total->attributes;
    node.inputs = total->inputs;
    node.inputs[0] = powers->inputs[0];
  }
}

}  // namespace jiffy::onnx
