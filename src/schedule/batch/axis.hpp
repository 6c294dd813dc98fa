#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.hpp"

// Finds the axis along which most of a graph's work can be cut into independent pieces. In a
// training step that is the batch, wherever transposes and reshapes have put it.

namespace jiffy::schedule {

/// In place of an axis: every piece of the work needs all of the value.
inline constexpr std::uint8_t kWhole = 255;

/// One of a node's loops. They are its own axes, and then those that it sums over.
struct NodeLoop {
  std::int64_t extent = 1;
  /// The axis of each input that moves with it.
  std::array<std::uint8_t, 3> axes = {kWhole, kWhole, kWhole};
  /// Whether a part of the loop needs only the same part of those axes.
  bool can_be_cut = true;
};

/// There are none for a view, a constant, or a node that must run whole.
SmallVector<NodeLoop, 8> loops_of(const graph::Graph& graph, graph::NodeId id);

/// A value, and the axis along which a piece of work takes its part.
struct Source {
  graph::NodeId node;
  std::uint8_t axis;

  bool operator==(const Source&) const = default;
};

/// What lies behind an input, if it is a view that leaves the axis as it is or only repeats along
/// it.
Source behind_view(const graph::Graph& graph, Source input);

struct BatchAxis {
  /// It divides each extent along the axis, which is longer where a reshape has merged it.
  std::int64_t size = 0;
  /// By node: its loop over the batch, or `kWhole`.
  std::vector<std::uint8_t> loops;
};

/// The axis that the most of these bytes, by node, lie along.
BatchAxis find_batch_axis(const graph::Graph& graph, std::span<const std::int64_t> bytes);

}  // namespace jiffy::schedule
