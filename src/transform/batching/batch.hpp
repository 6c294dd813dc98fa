#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "jiffy/tensor/tensor.hpp"

// The rule of each primitive under `vmap`. The batch is always the first axis, since moving it is a
// view and the compiler chooses layouts for itself.

namespace jiffy::detail {

/// One value for each *lane* of a batch, or a single one that they share.
struct Lanes {
  Tensor tensor;
  bool is_batched = false;

  /// With an axis of lanes, whether it had one or not.
  Tensor batched(std::int64_t size) const;
};

/// A bool scalar as it is; but under `vmap`, whether it holds in any lane, which all lanes share.
/// It is recorded as a maximum over no axis, which the optimiser drops.
Tensor in_any_lane(const Tensor& flag);
/// Whether that recorded the node.
bool is_in_any_lane(const graph::Graph& graph, graph::NodeId id);

/// As `replay`, on every lane of a batch of this size at once.
std::vector<Lanes> replay_batched(const graph::Graph& graph, std::span<const Lanes> inputs,
                                  std::int64_t size);

// These give the results of a node that has a body, and that has a batched input or parts lanes.
std::vector<Lanes> batch_scan(const graph::Graph& graph, graph::NodeId id,
                              std::span<const Lanes> inputs, std::int64_t size);
std::vector<Lanes> batch_custom(const graph::Graph& graph, graph::NodeId id,
                                std::span<const Lanes> inputs, std::int64_t size);
std::vector<Lanes> batch_composite(const graph::Graph& graph, graph::NodeId id,
                                   std::span<const Lanes> inputs, std::int64_t size);

}  // namespace jiffy::detail
