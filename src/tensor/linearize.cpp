#include "tensor/linearize.hpp"

#include <algorithm>

namespace jiffy::detail {
namespace {

/// A node with results is no value that a graph could take in. Once it has run, they stand alone.
void collect_if_source_has_run(Node& node) {
  if (node.is_ready() || node.primitive.op != graph::Op::result) return;
  const Node& source = *node.inputs[0];
  if (!source.is_ready()) return;
  node.make_ready(source.results[static_cast<std::size_t>(node.primitive.attributes[0])]);
}

}  // namespace

Linearizer::Linearizer(std::span<const Tensor> roots,
                       const std::function<bool(const Node&)>& interior) {
  static std::uint64_t last_epoch = 0;
  epoch_ = ++last_epoch;
  // With their keys beside them, sorting does not wander over the nodes.
  std::vector<std::pair<std::uint64_t, Node*>> found;
  const auto meet = [&](Node& node) {
    if (std::exchange(node.epoch, epoch_) == epoch_) return;
    collect_if_source_has_run(node);
    if (interior(node)) {
      found.emplace_back(node.sequence, &node);
    } else {
      boundary_.push_back(&node);
    }
  };
  for (const Tensor& root : roots) meet(node_of(root));
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is walked.
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (Node* input : found[next].second->inputs) meet(*input);
  }
  std::ranges::sort(found, {}, [](const auto& entry) { return entry.first; });
  nodes_.reserve(found.size());
  for (const auto& entry : found) nodes_.push_back(entry.second);
  std::uint32_t mark = 0;
  for (Node* node : nodes_) node->mark = mark++;
  for (Node* node : boundary_) node->mark = mark++;
}

Recording Linearizer::build(std::span<const Tensor> inputs, bool compile_literals_in,
                            const Options& options) {
  ids_.assign(met_count(), graph::kNoNode);
  Recording recording{graph::Graph(ids_.size() + inputs.size(), options.optimize.value_or(true)),
                      {}};
  graph::Graph& graph = recording.graph;
  for (const Tensor& input : inputs) {
    const Node& node = node_of(input);
    const graph::NodeId id = graph.add_parameter(node.shape, node.dtype);
    if (node.epoch == epoch_) ids_[node.mark] = id;
  }
  for (Node* node : boundary_) {
    graph::NodeId& id = ids_[node->mark];
    if (id != graph::kNoNode) continue;
    if (compile_literals_in && node->is_literal()) {
      id = graph.add_constant(node->value.literal, node->shape, node->dtype);
    } else {
      id = graph.add_parameter(node->shape, node->dtype);
      recording.captured.push_back(handle_to(*node));
    }
  }
  for (const Node* node : nodes_) {
    graph::NodeIds operands;
    for (const Node* input : node->inputs) operands.push_back(id_of(*input));
    ids_[node->mark] = graph.add(node->primitive, operands, node->shape, node->dtype);
  }
  return recording;
}

}  // namespace jiffy::detail
