#include "tensor/linearize.hpp"

#include <algorithm>

namespace jiffy::detail {
namespace {

/// A node with results is no value that a graph could take in. Once it has run, they stand alone.
void collect_if_source_has_run(Node& node) {
  if (node.primitive.op == graph::Op::result && !node.is_ready() && node.inputs[0]->is_ready())
    node.make_ready(node.value_in_source());
}

}  // namespace

Linearizer::Linearizer(std::span<const Tensor> roots,
                       const std::function<bool(const Node&)>& interior) {
  static std::uint64_t last_epoch = 0;
  epoch_ = ++last_epoch;
  // With their keys beside them, sorting does not wander over the nodes.
  struct Found {
    std::uint64_t sequence;
    Node* node;
  };
  SmallVector<Found, 128> found;
  const auto meet = [&](Node& node) {
    node.epoch = epoch_;
    collect_if_source_has_run(node);
    if (interior(node)) {
      found.push_back({node.sequence, &node});
    } else {
      met_.push_back(&node);
    }
  };
  for (const Tensor& root : roots) {
    if (!has_met(node_of(root))) meet(node_of(root));
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is walked.
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (Node* input : found[next].node->inputs) {
      if (!has_met(*input)) meet(*input);
    }
  }
  boundary_count_ = met_.size();
  std::ranges::sort(found, {}, &Found::sequence);
  std::ranges::transform(found, met_.extend(found.size()), &Found::node);
  for (std::uint32_t mark = 0; Node * node : met_) node->mark = mark++;
}

graph::Transcript Linearizer::transcript() const {
  graph::Transcript transcript(met_count());
  for (const Node* node : boundary())
    transcript.add_parameter(node->shape, node->value.strides, node->dtype);
  const auto number_of = [](const Node* input) { return index_of(*input); };
  for (const Node* node : nodes())
    transcript.add(node->primitive, node->inputs, number_of, node->shape, node->dtype);
  return transcript;
}

}  // namespace jiffy::detail
