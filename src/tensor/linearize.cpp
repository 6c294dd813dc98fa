#include "tensor/linearize.hpp"

#include <algorithm>

namespace jiffy::detail {

void Linearizer::collect_if_source_has_run(Node& result) {
  if (!result.is_ready() && result.inputs[0]->is_ready())
    result.make_ready(Value(result.value_in_source()));
}

void Linearizer::put_in_order(std::span<Found> found) {
  boundary_count_ = met_.size();
  // They were found from the last, so this leaves little to do.
  std::ranges::reverse(found);
  if (!std::ranges::is_sorted(found, {}, &Found::sequence))
    std::ranges::sort(found, {}, &Found::sequence);
  std::ranges::transform(found, met_.extend(found.size()), &Found::node);
  for (std::uint32_t mark = 0; Node * node : met_) node->mark = mark++;
}

void Linearizer::transcribe(graph::Transcript& transcript) const {
  for (const Node* node : boundary())
    transcript.add_parameter(node->shape, node->value.strides, node->dtype);
  const auto number_of = [](const Node* input) { return index_of(*input); };
  for (const Node* node : nodes())
    transcript.add(node->primitive, node->inputs, number_of, node->shape, node->dtype);
}

}  // namespace jiffy::detail
