#include "transform/derivatives/activity.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "transform/paths.hpp"

namespace jiffy::detail {
namespace {

/// The inputs that a derivative may follow.
std::span<Node* const> differentiable_inputs(const Node& node) {
  const std::span<Node* const> inputs = node.inputs;
  if (node.primitive.op != graph::Op::custom) return inputs;
  const auto custom = graph::Custom::decode(node.primitive.attributes);
  return inputs.subspan(custom.values, custom.arguments + custom.sealed);
}

}  // namespace

bool blocks_derivatives(const Node& node) {
  return blocks_derivatives(node.dtype, node.primitive.fn);
}

Activity::Activity(const Tape& tape, std::span<const Tensor> outputs) : start_(tape.start()) {
  std::size_t end = start_;
  for (const Tensor& output : outputs) {
    Trace::check_not_leaked(node_of(output));
    const std::size_t position = NodeTape::position_of(node_of(output));
    if (position != Node::kNotTaped) end = std::max(end, position + 1);
  }
  states_.resize(end - start_, State::inactive);
  for (const Tape::Input& input : tape.inputs()) {
    const std::size_t place = place_of(node_of(input.tensor));
    if (place != kNoSlot && input.varies) states_[place] = State::input;
  }
  reach_forwards();

  const auto activate = [&](const Node& node) {
    const std::size_t place = place_of(node);
    if (place != kNoSlot && states_[place] == State::reached) states_[place] = State::active;
  };
  for (const Tensor& output : outputs) activate(node_of(output));
  for (std::size_t slot = states_.size(); slot-- > 0;) {
    if (const Node* node = computed_node(slot)) {
      for (const Node* input : differentiable_inputs(*node)) activate(*input);
    }
  }
}

void Activity::reach_forwards() {
  const auto is_reached = [&](const Node* node) {
    const std::size_t place = place_of(*node);
    return place != kNoSlot && states_[place] != State::inactive;
  };
  std::unordered_map<const Node*, std::vector<bool>> results;
  for (std::size_t slot = 0; slot < states_.size(); ++slot) {
    const Node& node = node_at(slot);
    if (states_[slot] != State::inactive || blocks_derivatives(node) ||
        std::ranges::none_of(differentiable_inputs(node), is_reached)) {
      continue;
    }
    if (has_body(node.primitive.op)) {
      std::vector<bool> inputs;
      for (const Node* input : node.inputs) inputs.push_back(is_reached(input));
      results[&node] = reached_results(Flow::derivative, node.primitive, std::move(inputs));
    }
    if (node.primitive.op != graph::Op::result ||
        results[node.inputs[0]][position_among_results(node)]) {
      states_[slot] = State::reached;
    }
  }
}

}  // namespace jiffy::detail
