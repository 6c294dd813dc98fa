#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/graph.hpp"

namespace jiffy::schedule {

/// Union-find over the axes of a graph's nodes.
class AxisClasses {
 public:
  explicit AxisClasses(std::size_t nodes) { first_.reserve(nodes); }

  /// Nodes are added in order.
  void add_node(std::size_t axes) {
    first_.push_back(size());
    for (std::size_t axis = 0; axis < axes; ++axis) parents_.push_back(size());
  }

  /// Every class is below this.
  std::uint32_t size() const { return static_cast<std::uint32_t>(parents_.size()); }

  std::uint32_t of(graph::NodeId id, std::size_t axis) {
    auto at = static_cast<std::uint32_t>(first_[id] + axis);
    while (parents_[at] != at) at = parents_[at] = parents_[parents_[at]];
    return at;
  }

  void merge(std::uint32_t from, std::uint32_t into) { parents_[from] = into; }

 private:
  std::vector<std::uint32_t> first_;
  std::vector<std::uint32_t> parents_;
};

}  // namespace jiffy::schedule
