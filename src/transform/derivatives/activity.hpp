#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "jiffy/transform/tape.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {

/// The stretch of the tape between a `Tape`'s inputs and some outputs. A node there is *active* if
/// a derivative can follow a path to it from an input, and on from it to an output. Each has a
/// *slot*.
class Activity {
 public:
  Activity(const Tape& tape, std::span<const Tensor> outputs);

  std::size_t slot_count() const { return states_.size(); }
  /// `kNoSlot` for a node that is not active.
  std::size_t slot_of(const Node& node) const {
    const std::size_t place = place_of(node);
    return place != kNoSlot && states_[place] >= State::active ? place : kNoSlot;
  }
  /// Whether or not it is active.
  Node& node_at(std::size_t slot) const { return NodeTape::at(start_ + slot); }
  /// The node in a slot, if it is active and no input. Otherwise null.
  Node* computed_node(std::size_t slot) const {
    return states_[slot] == State::active ? &node_at(slot) : nullptr;
  }

  static constexpr std::size_t kNoSlot = SIZE_MAX;

 private:
  enum class State : std::uint8_t { inactive, reached, active, input };

  std::size_t place_of(const Node& node) const {
    // A position before the start wraps around.
    const std::size_t place = node.tape_position.load(std::memory_order_relaxed) - start_;
    return place < states_.size() && &node_at(place) == &node ? place : kNoSlot;
  }
  void reach_forwards();

  std::size_t start_;
  SmallVector<State, 128> states_;
};

inline std::size_t position_among_results(const Node& result) {
  return static_cast<std::size_t>(result.primitive.attributes[0]);
}

/// Whether a derivative stops at this node.
bool blocks_derivatives(const Node& node);

}  // namespace jiffy::detail
