#pragma once

#include <string>
#include <unordered_map>

#include "schedule/fusion/fusion.hpp"
#include "schedule/program.hpp"

namespace jiffy::schedule {

/// Says which of a graph's values each of its groups computes.
class Origins {
 public:
  Origins(const graph::Graph& graph, const Fusion& fusion);

  Origin of(const Group& group) const;

 private:
  /// Adds a node and whatever is inlined into it.
  void add(graph::NodeId id, bool stored, Origin& origin) const;

  const graph::Graph& graph_;
  const Fusion& fusion_;
  /// Those of a scan's results are under the scan.
  std::unordered_multimap<graph::NodeId, std::string> labels_;
};

}  // namespace jiffy::schedule
