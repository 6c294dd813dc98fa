#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "graph/transcript.hpp"
#include "tensor/node.hpp"

namespace jiffy::detail {

/// Puts linked nodes in a flat list. Its user holds `lock_edges` for as long as it lives.
class Linearizer {
 public:
  /// Finds the nodes that the roots depend on, without passing any that is not `interior`.
  Linearizer(std::span<const Tensor> roots, const std::function<bool(const Node&)>& interior);

  /// The interior nodes, in the order that they were recorded. That is the order their author
  /// chose, which keeps few values alive and reads state before it is replaced.
  std::span<Node* const> nodes() const { return std::span(met_).subspan(boundary_count_); }
  /// Those at which the search stopped.
  std::span<Node* const> boundary() const { return std::span(met_).first(boundary_count_); }
  bool is_interior(const Node& node) const { return node.mark >= boundary_count_; }
  std::size_t met_count() const { return met_.size(); }
  bool has_met(const Node& node) const { return node.epoch == epoch_; }
  /// A node's place among all that were met, the boundary first.
  static graph::NodeId index_of(const Node& node) { return node.mark; }

  /// Without outputs, and numbered by `index_of`. The boundary must be ready.
  graph::Transcript transcript() const;

 private:
  std::uint64_t epoch_;
  SmallVector<Node*, 128> met_;
  std::size_t boundary_count_;
};

}  // namespace jiffy::detail
