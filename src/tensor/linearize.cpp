#include "tensor/linearize.hpp"

#include <algorithm>

namespace jiffy::detail {

void Linearizer::collect_if_source_has_run(Node& result) {
  if (!result.is_ready() && result.inputs[0]->is_ready())
    result.make_ready(Value(result.value_in_source()));
}

void Linearizer::put_in_order(std::span<Found> found) {
  boundary_count_ = met_.size();
  // They were found from the last, so a long run at the front is often in order already.
  const auto is_later = [](const Found& a, const Found& b) { return a.sequence > b.sequence; };
  const auto middle = std::ranges::is_sorted_until(found, is_later);
  if (middle != found.end()) std::sort(middle, found.end(), is_later);
  Node** place = met_.extend(found.size()) + found.size();
  for (auto a = found.begin(), b = middle; a != middle || b != found.end();)
    *--place = (b == found.end() || (a != middle && is_later(*a, *b)) ? a++ : b++)->node;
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
