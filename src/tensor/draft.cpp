#include "tensor/draft.hpp"

#include <array>
#include <utility>

#include "base/options.hpp"
#include "tensor/complex.hpp"

namespace jiffy::detail {
namespace {

using graph::NodeId;

bool has_one_reference(const Tensor& tensor) {
  return node_of(tensor).references.load(std::memory_order_acquire) == 1;
}

/// What was set aside may have come to nothing. It must then not run, and nor must its captures.
Recording without_unused(const Recording& whole, bool shares_arithmetic) {
  const graph::Graph& from = whole.graph;
  const std::size_t inputs = from.parameters().size() - whole.captured.size();
  std::vector<bool> used(from.size());
  for (const NodeId id : from.outputs) used[id] = true;
  for (const NodeId id : from.effects()) used[id] = true;
  for (NodeId id = from.size(); id-- > 0;) {
    if (!used[id]) continue;
    for (const NodeId input : from.inputs(id)) used[input] = true;
  }

  Recording part{graph::Graph(from.size(), shares_arithmetic), {}};
  std::vector<NodeId> renamed(from.size());
  for (const NodeId id : from.parameters()) {
    const std::size_t position = from.attribute(id);
    if (position >= inputs && !used[id]) continue;
    if (position >= inputs) part.captured.push_back(whole.captured[position - inputs]);
    renamed[id] = part.graph.add_parameter(from.shape(id), from.dtype(id));
  }
  for (NodeId id = 0; id < from.size(); ++id) {
    if (!used[id] || from.op(id) == graph::Op::parameter) continue;
    graph::NodeIds operands;
    for (const NodeId input : from.inputs(id)) operands.push_back(renamed[input]);
    renamed[id] = part.graph.add(from.primitive(id), operands, from.shape(id), from.dtype(id));
  }
  for (const NodeId id : from.outputs) part.graph.outputs.push_back(renamed[id]);
  return part;
}

}  // namespace

NodeId add_literal(graph::Graph& graph, const Node& literal) {
  if (!is_complex(literal.dtype))
    return graph.add_constant(literal.value.literal, literal.shape, literal.dtype);
  const auto part = [&](std::size_t which) {
    return graph.add_constant(literal_part(literal, which), literal.shape,
                              real_dtype(literal.dtype));
  };
  return graph.add({.op = graph::Op::map, .fn = graph::Fn::complex}, std::array{part(0), part(1)},
                   literal.shape, literal.dtype);
}

void Draft::set_aside(std::vector<Tensor> nodes) {
  std::vector<Tensor> roots;
  roots.reserve(nodes.size());
  // Latest first, since one that nothing uses frees its inputs.
  for (; !nodes.empty(); nodes.pop_back()) {
    if (!has_one_reference(nodes.back())) roots.push_back(std::move(nodes.back()));
  }

  const auto lock = lock_edges();
  const Linearizer work = find_new_work(roots);
  // Sharing waits for the finished graph, which counts it.
  const std::vector<NodeId> ids = write(work, false);
  const auto remember = [&](Node& node) {
    node.drafted = true;
    written_.emplace(&node, Written{handle_to(node), ids[Linearizer::index_of(node)]});
  };
  for (Node* node : work.boundary()) {
    if (!is_written(*node) && !(compiles_literals_in_ && node->is_literal())) remember(*node);
  }
  for (Node* node : work.nodes()) nodes.push_back(handle_to(*node));
  roots.clear();
  for (; !nodes.empty(); nodes.pop_back()) {
    if (has_one_reference(nodes.back())) continue;
    Node& node = node_of(nodes.back());
    remember(node);
    // An inner trace looks through a view, and any walk looks at a result's source.
    const graph::Op op = node.primitive.op;
    if (node.trace == trace_ && op != graph::Op::view && op != graph::Op::result)
      node.drop_inputs();
  }
}

Recording Draft::finish(std::span<const Tensor> effects, std::span<const Tensor> outputs) && {
  const bool is_whole = !recording_;
  const bool shares_arithmetic = default_options().optimize.value_or(true);
  std::vector<Tensor> roots(effects.begin(), effects.end());
  roots.insert(roots.end(), outputs.begin(), outputs.end());
  {
    const auto lock = lock_edges();
    const std::vector<NodeId> ids = write(find_new_work(roots), shares_arithmetic);
    for (const Tensor& output : outputs)
      recording_->graph.outputs.push_back(ids[Linearizer::index_of(node_of(output))]);
  }
  return is_whole ? std::move(*recording_) : without_unused(*recording_, shares_arithmetic);
}

bool Draft::is_new_work(const Node& node) const {
  if (node.is_ready() || is_written(node)) return false;
  if (node.trace == trace_) return node.primitive.op != graph::Op::parameter;
  // A view costs nothing inside, and outside it could make a small capture look large.
  return node.constant || node.primitive.op == graph::Op::view;
}

Linearizer Draft::find_new_work(std::span<const Tensor> roots) const {
  return {roots, [this](const Node& node) { return is_new_work(node); }};
}

std::vector<NodeId> Draft::write(const Linearizer& work, bool shares_arithmetic) {
  if (!recording_) {
    recording_ = {graph::Graph(work.met_count() + inputs_.size(), shares_arithmetic), {}};
    for (const Tensor& input : inputs_)
      recording_->graph.add_parameter(input.shape(), input.dtype());
  }
  graph::Graph& graph = recording_->graph;
  std::vector<NodeId> ids(work.met_count(), graph::kNoNode);
  for (std::size_t at = 0; at < inputs_.size(); ++at) {
    const Node& input = node_of(inputs_[at]);
    if (work.has_met(input)) ids[Linearizer::index_of(input)] = graph.parameters()[at];
  }
  for (Node* node : work.boundary()) {
    NodeId& id = ids[Linearizer::index_of(*node)];
    if (id == graph::kNoNode) id = write_source(*node);
  }
  for (const Node* node : work.nodes()) {
    graph::NodeIds operands;
    for (const Node* input : node->inputs) operands.push_back(ids[Linearizer::index_of(*input)]);
    ids[Linearizer::index_of(*node)] =
        graph.add(node->primitive, operands, node->shape, node->dtype);
  }
  return ids;
}

NodeId Draft::write_source(Node& node) {
  if (is_written(node)) return written_.at(&node).id;
  if (compiles_literals_in_ && node.is_literal()) return add_literal(recording_->graph, node);
  recording_->captured.push_back(handle_to(node));
  return recording_->graph.add_parameter(node.shape, node.dtype);
}

}  // namespace jiffy::detail
