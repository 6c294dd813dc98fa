#include "transform/derivatives/twins.hpp"

#include <numeric>
#include <unordered_map>

#include "base/bits.hpp"

namespace jiffy::detail {
namespace {

/// Twins' cotangents are added in their own dtype, which must be no coarser than that of the sum
/// that their inputs would have had, and leave room for it.
bool adds_precisely(const Node& node) {
  if (is_half(node.dtype)) return false;
  const bool converts =
      node.primitive.op == graph::Op::map && node.primitive.fn == graph::Fn::convert;
  return !converts || size_of(node.dtype) >= size_of(node.inputs[0]->dtype);
}

/// A copy stands in for a derivative's input, or holds a label, and so is like no other node.
bool may_have_twin(const Node& node) {
  const graph::Op op = node.primitive.op;
  const bool is_copy = op == graph::Op::map && node.primitive.fn == graph::Fn::copy;
  return !is_copy && !has_body(op) && op != graph::Op::result && adds_precisely(node);
}

}  // namespace

std::vector<std::size_t> first_twins(const Activity& activity) {
  // A graph gives equal nodes one id.
  graph::Graph graph(activity.slot_count());
  std::unordered_map<const Node*, graph::NodeId> ids;
  const auto id_of = [&](const Node& node) {
    if (node.is_literal()) return add_literal(graph, node);
    const auto [known, is_new] = ids.try_emplace(&node);
    if (is_new) known->second = graph.add_parameter(node.shape, node.dtype);
    return known->second;
  };

  std::vector<std::size_t> twins(activity.slot_count());
  std::iota(twins.begin(), twins.end(), 0);
  std::unordered_map<graph::NodeId, std::size_t> first_slots;
  for (std::size_t slot = 0; slot < twins.size(); ++slot) {
    const Node& node = activity.node_at(slot);
    if (!may_have_twin(node)) continue;
    graph::NodeIds inputs;
    for (const Node* input : node.inputs) inputs.push_back(id_of(*input));
    const graph::NodeId id = ids[&node] = graph.add(node.primitive, inputs, node.shape, node.dtype);
    if (activity.computed_node(slot) != nullptr)
      twins[slot] = first_slots.try_emplace(id, slot).first->second;
  }
  return twins;
}

}  // namespace jiffy::detail
