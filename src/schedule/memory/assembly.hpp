#pragma once

#include <cstddef>
#include <functional>
#include <unordered_map>
#include <vector>

#include "graph/graph.hpp"
#include "schedule/fusion/trees.hpp"

namespace jiffy::schedule {

/// The arrays that a chain of updates builds on a fixed base, from parts that do not meet: that is
/// joining, padding, and the gradient of slices. Their parts can be made in any order, and in their
/// places.
struct Assemblies {
  struct Part {
    /// The first update of its chain, and its own.
    graph::NodeId first;
    graph::NodeId update;
  };

  /// A base is fixed if it is a constant, or a parameter that `is_read_only`.
  Assemblies(const graph::Graph& graph, const std::vector<Role>& roles,
             const std::function<bool(std::size_t)>& is_read_only);

  /// By the first update: whether the parts leave nothing of the base.
  std::unordered_map<graph::NodeId, bool> is_covered;
  /// By value, for those that a kernel makes only for the sake of their update.
  std::unordered_map<graph::NodeId, Part> parts;
};

}  // namespace jiffy::schedule
