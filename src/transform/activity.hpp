#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "jiffy/transform/tape.hpp"
#include "tensor/node.hpp"

namespace jiffy::detail {

/// The stretch of the tape between a `Tape`'s inputs and some outputs. A node there is *active* if
/// a derivative can follow a path to it from an input, and on from it to an output. Each has a
/// *slot*.
class Activity {
 public:
  Activity(const Tape& tape, std::span<const Tensor> outputs);

  std::size_t slot_count() const { return states_.size(); }
  /// Nothing for a node that is not active.
  std::optional<std::size_t> slot_of(const Node& node) const;
  /// The node in a slot, if it is active and no input. Otherwise null.
  Node* computed_node(std::size_t slot) const;

 private:
  enum class State : std::uint8_t { inactive, reached, active, input };

  std::optional<std::size_t> place_of(const Node& node) const;
  void reach_forwards();

  std::size_t start_;
  std::vector<State> states_;
};

inline std::size_t position_among_results(const Node& result) {
  return static_cast<std::size_t>(result.primitive.attributes[0]);
}

/// Whether a derivative stops at this node.
bool blocks_derivatives(const Node& node);

}  // namespace jiffy::detail
