#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "jiffy/base/options.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {

/// Turns linked nodes into a flat graph. Its user holds `lock_edges` for as long as it lives.
class Linearizer {
 public:
  /// Finds the nodes that the roots depend on, without passing any that is not `interior`.
  Linearizer(std::span<const Tensor> roots, const std::function<bool(const Node&)>& interior);

  /// The interior nodes, in the order that they were recorded. That is the order their author
  /// chose, which keeps few values alive and reads state before it is replaced.
  const std::vector<Node*>& nodes() const { return nodes_; }
  bool is_interior(const Node& node) const { return node.mark < nodes_.size(); }
  /// Counts the interior nodes, and those at which the search stopped.
  std::size_t met_count() const { return nodes_.size() + boundary_.size(); }
  /// A number below that count for each. An interior node's is its place in `nodes`.
  static std::size_t index_of(const Node& node) { return node.mark; }

  /// A graph without outputs. Its parameters are `inputs`, and then the other nodes that were met.
  Recording build(std::span<const Tensor> inputs, bool compile_literals_in, const Options& options);
  /// Where a node that was met is in that graph.
  graph::NodeId id_of(const Node& node) const { return ids_[node.mark]; }

 private:
  std::uint64_t epoch_;
  std::vector<Node*> nodes_;
  std::vector<Node*> boundary_;
  std::vector<graph::NodeId> ids_;
};

}  // namespace jiffy::detail
