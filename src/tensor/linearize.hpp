#pragma once

#include <cstdint>
#include <span>

#include "graph/transcript.hpp"
#include "tensor/node.hpp"

namespace jiffy::detail {

/// Puts linked nodes in a flat list. Its user holds `lock_edges` for as long as it lives.
class Linearizer {
 public:
  /// Finds the nodes that the roots depend on, without passing any that is not `interior`.
  template <class Roots, class Interior>
  Linearizer(const Roots& roots, const Interior& interior) {
    SmallVector<Found, 128> found;
    const auto meet = [&](Node& node) {
      if (has_met(node)) return;
      node.epoch = epoch_;
      if (node.primitive.op == graph::Op::result) collect_if_source_has_run(node);
      interior(node) ? found.push_back({node.sequence, &node}) : met_.push_back(&node);
    };
    for (const auto& root : roots) meet(node_of(root));
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is walked.
    for (std::size_t next = 0; next < found.size(); ++next) {
      for (Node* input : found[next].node->inputs) meet(*input);
    }
    put_in_order(found);
  }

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
  void transcribe(graph::Transcript& transcript) const;

 private:
  /// With their keys beside them, sorting does not wander over the nodes.
  struct Found {
    std::uint64_t sequence;
    Node* node;
  };

  /// A node with results is no value that a graph could take in. Once it has run, they stand alone.
  static void collect_if_source_has_run(Node& result);
  void put_in_order(std::span<Found> found);

  static constinit inline std::uint64_t last_epoch = 0;

  std::uint64_t epoch_ = ++last_epoch;
  SmallVector<Node*, 128> met_;
  std::size_t boundary_count_ = 0;
};

}  // namespace jiffy::detail
