#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "schedule/batch/axis.hpp"
#include "schedule/batch/cut.hpp"
#include "schedule/call.hpp"

namespace jiffy::schedule {

/// Nodes that can run on one piece of the batch at a time. It ends where something needs a sum over
/// the batch, as an optimiser or a batch norm does.
struct Region {
  std::vector<graph::NodeId> members;
  /// What they read from outside. Those that are cut come first.
  std::vector<Source> inputs;
  /// The members that are needed outside: those that sum over the batch, and those that lie along
  /// it.
  std::vector<graph::NodeId> sums;
  std::vector<graph::NodeId> rows;
  BatchCut cut;
};

struct BatchRegions {
  BatchAxis batch;
  /// By node. A node needs only those of its own phase and earlier ones; and of a region's phase,
  /// only the members need the other members.
  std::vector<std::size_t> phases;
  /// By phase. One that is not worth cutting has no members.
  std::vector<Region> regions;
  /// By node, as the whole graph would have them.
  std::vector<std::uint8_t> innermost_axes;
};

/// The regions whose values would not stay in the cache, if each kernel ran over the whole batch.
/// A small graph has none.
BatchRegions find_regions(const graph::Graph& graph, std::span<const Location> parameters,
                          const Target& target, const Policy& policy);

}  // namespace jiffy::schedule
