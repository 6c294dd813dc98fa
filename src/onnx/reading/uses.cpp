#include "onnx/reading/uses.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

/// An input's roles, from its letter and from those of the node's outputs.
Roles roles_for(char letter, Roles outputs) {
  if (letter == 'C' || letter == 'T') return kAsSetting;
  if (letter == 'D') return kAsDecision;
  if (letter == 'S') return kAsStatistic;
  if (letter == 'M' || (outputs & kTrainedRoles) == 0) return outputs;
  if (letter == 'H') return kAsFirstState;
  return letter == 'W' ? kAsWeight : kAsData;
}

class UseFinder {
 public:
  explicit UseFinder(std::size_t values) : roles_(values), is_product_(values) {}

  /// Returns the values of outer graphs that are first met in this one.
  std::vector<std::size_t> visit(Graph& graph, Roles outputs) {
    for (const Node& node : graph.nodes) {
      if (node.op->name == "MatMul" && !node.outputs.empty())
        is_product_[node.outputs[0].index] = true;
    }
    std::vector<std::size_t> met;
    for (Operand& output : graph.outputs) note(output, outputs, met);
    for (Node& node : graph.nodes | std::views::reverse) {
      for (const std::size_t value : visit(node))
        (value < graph.first ? met : node.last_reads).push_back(value);
    }
    // A node's operands and bodies lie outside it, so they stay where `uses_` has them.
    std::erase_if(graph.nodes, [](const Node& node) { return node.op == nullptr; });
    std::erase_if(met, [&](std::size_t value) { return value >= graph.first; });
    return met;
  }

  std::vector<Use> take_uses() && { return std::move(uses_); }

 private:
  void note(Operand& operand, Roles roles, std::vector<std::size_t>& met) {
    if (operand.origin == Operand::Origin::constant) uses_.push_back({&operand, roles});
    if (operand.origin != Operand::Origin::computed) return;
    if (roles_[operand.index] == 0) met.push_back(operand.index);
    // Only a setting that is stored as such can have been merged with a weight by chance.
    roles_[operand.index] |= (roles & kAsSetting) != 0 ? (roles ^ kAsSetting) | kAsDecision : roles;
  }

  /// Returns the values that it is the last to read.
  std::vector<std::size_t> visit(Node& node) {
    Roles outputs = 0;
    for (Operand& output : node.outputs) {
      outputs |= roles_[output.index];
      if (roles_[output.index] == 0) output = {};
    }
    std::vector<std::size_t> met;
    if (outputs == 0) {
      node.op = nullptr;
      return met;
    }
    const bool adds_bias = node.op->name == "Add" && std::ranges::any_of(node.inputs, [&](auto x) {
                             return x.origin == Operand::Origin::computed && is_product_[x.index];
                           });
    for (std::size_t at = 0; at < node.inputs.size(); ++at) {
      const Roles roles = roles_for(node.op->role_of(at), outputs);
      note(node.inputs[at], adds_bias && roles == kAsData ? roles | kAsBias : roles, met);
    }
    for (Graph& body : node.bodies) {
      const std::vector<std::size_t> outer = visit(body, node.op->name == "If" ? outputs : kAsData);
      met.insert(met.end(), outer.begin(), outer.end());
    }
    return met;
  }

  std::vector<Roles> roles_;
  std::vector<bool> is_product_;
  std::vector<Use> uses_;
};

}  // namespace

std::vector<Use> find_uses(Graph& graph) {
  UseFinder finder(graph.end);
  finder.visit(graph, kAsData);
  return std::move(finder).take_uses();
}

}  // namespace jiffy::onnx
