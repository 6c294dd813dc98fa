#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "graph/graph.hpp"

namespace jiffy::graph {

/// A run of `length` operations that comes `count` times in a row.
struct Repetition {
  std::size_t length = 0;
  std::size_t count = 0;
};

/// A hash of a node's operation, dtype and shape.
std::uint64_t kind_of(const Graph& graph, NodeId id);

/// The shortest run of words that repeats all through their middle half.
Repetition repetition_in(std::span<const std::uint64_t> words);

/// Finds an unrolled loop that makes up at least the middle half of a graph, or of a body. The
/// operations need agree only in kind, dtype and shape. Without one, the count is 0.
Repetition find_repetition(const Graph& graph);

}  // namespace jiffy::graph
